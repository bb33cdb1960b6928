"""Erosions that are new, grown or unchanged, planted in real repeat visits."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
from harness import data_folder, table
from visits import ANATOMY, again, joint_name, repeat_visits, share

import osteoline
from osteoline.core.geometry import lengths
from osteoline.io.analysis_file import SUFFIX
from osteoline.training.erosion.lesion_kinds import bite
from osteoline.training.erosion.planting import random_lesion
from osteoline.training.trials.lesions import with_lesion

NEAR_MM = 2.5


def eroded(case, radius_mm, seed, kind=bite):
    """The visit with a lesion on its reference outline, analyzed again, and the lesion's label."""
    film, analysis = case
    [reference] = osteoline.load(film.path.with_suffix(SUFFIX)).parts
    film = replace(film, spacing_mm=analysis.image.spacing_mm, spacing_source="estimated")
    rng = np.random.default_rng(seed)
    film, label = with_lesion(film, reference, joint_name(case), ANATOMY, kind, radius_mm, rng)
    return again(replace(film, pixels=film.pixels.round()), analysis), label


def statuses_at(first, second, point):
    part = osteoline.compare(first, second).parts[0]
    reach = NEAR_MM / second[1].image.spacing_mm[0]
    return {e.status for e in part.erosions if lengths(np.subtract(e.points[1], point)) < reach}


def new(first, second, radius_mm, seed):
    later, label = eroded(second, radius_mm, seed)
    return "new" in statuses_at(first, later, label.point)


def old(first, second, radius_mm, seed):
    """The statuses of a lesion of 1 mm, which is at the same place with this radius later."""
    lesions = []

    def round_bite(rng, end, _):
        index = int(rng.choice(end.bare))
        lesions.append(random_lesion(rng, end.bone.outline, index, 1 / end.bone.pixel_mm))
        return lesions[-1]

    earlier, label = eroded(first, 1, seed, round_bite)
    maps = osteoline.compare(first, second).parts[0].joints[label.joint].alignments.get(label.bone)
    if not maps:
        return set()
    start, stop = (np.vstack([affine, (0, 0, 1)]) for affine in maps)
    centre = (stop @ np.linalg.solve(start, [*lesions[-1].centre, 1]))[:2]
    moved = replace(lesions[-1], centre=centre, radius=lesions[-1].radius * radius_mm)
    # Should the moved lesion miss the bone, each further try makes it a little larger.
    tries = (replace(moved, radius=moved.radius * 1.1**count) for count in range(99))
    later, label = eroded(second, radius_mm, seed, lambda *_: next(tries))
    return statuses_at(earlier, later, label.point)


def main(series, clean):
    series = [visits for key, visits in series.items() if key in clean]
    pairs = list(enumerate(pair for visits in series for pair in pairwise(visits)))
    found = [
        osteoline.compare(*pair).parts[0].joints[joint_name(pair[0])].erosion_status
        for visits in series
        for pair in combinations(visits, 2)
    ]
    rows = [
        ["New, radius 1 mm, reported as new", share(new(*p, 1, n) for n, p in pairs), "90%"],
        ["New, radius 2 mm, reported as new", share(new(*p, 2, n) for n, p in pairs[::2]), ""],
        [
            "Radius 1 to 1.8 mm, reported as grown",
            share("grown" in old(*pair, 1.8, n) for n, pair in pairs[::2]),
            "",
        ],
        [
            "Radius 1 mm at both visits, reported as changed",
            share(bool(old(*pair, 1, n) - {"unchanged"}) for n, pair in pairs[::2]),
            "",
        ],
        ["Clean, reported as changed", share(s not in (None, "unchanged") for s in found), "5%"],
        ["Clean, not compared", share(status is None for status in found), ""],
    ]
    table("Erosions between visits", ["Pairs of real visits", "Measured", "Target"], rows)


if __name__ == "__main__":
    main(*repeat_visits(data_folder(__doc__)))
