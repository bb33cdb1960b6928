"""Tables 3.1 to 3.4 of Langs 2003, with models trained on `metacarpals/train` alone."""

from dataclasses import replace

import numpy as np
from harness import data_folder, table

from osteoline.core.geometry import lengths, oriented
from osteoline.core.outline.gvf import gvf_snakes
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.core.outline.outliner import paper_search
from osteoline.core.outline.polygon import distances
from osteoline.core.outline.strip import Strip
from osteoline.core.shape import modes
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.shape_training import learn_bone
from osteoline.training.specimens import Specimen

data, anatomy = data_folder(__doc__) / "metacarpals", load_model().anatomy


def bones(split):
    """Specimens that keep their 64 corresponding points, in the label files' millimetres."""
    found = []
    for case in cases(data / split):
        part = case.labels.parts[0]
        outline, ends = (
            oriented(np.array(part.bones["MC4"].outline)),
            part.landmark_array(["CMC4", "MCP4"]),
        )
        spacing = case.labels.image.spacing_mm[0]
        found.append(
            Specimen("MC4", case.name, case.read().pixels, spacing, outline, True, ends, False)
        )
    return found


def shape_of(bone):
    return np.concatenate([bone.outline, bone.ends]) * bone.pixel_mm


def errors(training, rule, limit="ellipsoid", tangent=True):
    """The number of modes, and by method and place the distances to the true outlines."""
    model, profiles = learn_bone(training, np.array(list(map(shape_of, training))), rule, tangent)
    search = paper_search({"MC4": model}, {"MC4": profiles}, limit)
    found = {}
    for bone in tests:
        truth = shape_of(bone)
        strip = Strip.around(
            bone.view(), EDGE_LAYOUT, search(bone.view(), {"MC4": truth[-2:]})["MC4"].points
        )
        between = replace(
            strip, knots=(strip.knots + np.append(strip.knots[1:], len(strip.curve))) / 2
        )
        for method, curve in (
            ("ASM", strip.curve),
            ("snakes", strip.points(gvf_snakes(strip, profiles)[-1])),
        ):
            for place, points in (
                ("at", strip.at_knots(curve)),
                ("between", between.at_knots(curve)),
            ):
                found.setdefault((method, place), []).extend(distances(points, truth[:-2], True))
    return len(model.modes), {key: np.array(values) for key, values in found.items()}


train, tests, standard = bones("train"), bones("test"), modes.by_variance(0.98)
rows = []
for count in (30, 15):
    found = errors(train[:count], standard)[1]
    for (method, place), values in sorted(found.items(), key=lambda item: item[0][::-1]):
        corridors = [f"{np.mean(values <= limit):.1%}" for limit in (0.25, 0.085, 0.043, 0.008)]
        caught = float(values[found["ASM", place] < 0.85].mean())
        rows.append(
            [
                count,
                place,
                method,
                float(values.mean()),
                float(np.median(values)),
                *corridors,
                caught,
            ]
        )
corridor_headings = [
    "Within 0.25 mm",
    "0.085",
    "0.043",
    "0.008",
    "Mean where the ASM is within 0.85 mm",
]
table(
    "Error across the contour",
    ["Training bones", "Landmarks", "Method", "Mean mm", "Median", *corridor_headings],
    rows,
)

size = np.mean([np.linalg.norm(lengths(s - s.mean(axis=0))) for s in map(shape_of, train)])
variants = {
    "98% of the variance": {"rule": standard},
    "Above noise of 0.5 mm": {"rule": modes.by_noise(0.5 / size)},
    "Rebuilds to 0.25 mm": {"rule": modes.by_reconstruction(0.25 / size)},
    "Rebuilds unseen bones to 0.7 mm": {
        "rule": modes.by_reconstruction(0.7 / size, leave_one_out=True)
    },
    "Broken stick": {"rule": modes.by_broken_stick},
    "98%, box limit": {"rule": standard, "limit": "box"},
    "98%, no tangent projection": {"rule": standard, "tangent": False},
}
rows = []
for name, options in variants.items():
    count, found = errors(train, **options)
    rows.append(
        [name, count, float(found["ASM", "at"].mean()), float(found["snakes", "at"].mean())]
    )
table("Choices, with 30 training bones", ["Choice", "Modes", "ASM mean mm", "Snakes mean mm"], rows)
