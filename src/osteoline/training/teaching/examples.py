"""The labelled parts that a model is taught from, and the checks that their files must pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from osteoline.core.annotation.suggestion import USABLE_NAME
from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import MIRROR, Array, arc_positions, lengths
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Part, as_array
from osteoline.core.stages.setup import film_view
from osteoline.core.view import Pyramid, View
from osteoline.io.analysis_file import SUFFIX, image_of, load
from osteoline.io.radiographs.reading import read
from osteoline.training.dataset import Case
from osteoline.training.teaching.masks import mask_cases

LEAST_CASES = 5
FOLDS = 5

_NO_IMAGE = Pyramid(np.zeros((1, 1)))

T = TypeVar("T")


@dataclass(eq=False)
class Example:
    """One labelled part. Its points are in pixels, and its image is read when it is needed."""

    case: Case
    part: Part
    """The reliable labels; training adds the side and the end landmarks where they are missing."""
    found: Part | None = None
    """What the bundled model locates there."""
    shapes: dict[str, Array] = field(default_factory=dict)
    """Each bone's corresponding points, followed by its anchors."""
    fold: int = 0

    @property
    def file(self) -> Path:
        return self.case.source or self.case.image

    @property
    def plane(self) -> View:
        """The film's square units, without its pixels."""
        rows, columns = self.case.labels.image.spacing_mm or (1, 1)
        return View(_NO_IMAGE, np.diag([columns / rows, 1.0]))

    def as_left(self, film: View) -> View:
        sided = film.through(MIRROR) if self.part.side == "right" else film
        return replace(sided, inverted=self.part.inverted)

    def film(self, radiograph: Radiograph) -> View:
        return film_view(radiograph, self.case.labels)

    def fault(self, problem: str) -> OsteolineError:
        return OsteolineError(f"{self.file}: {problem}")


def labelled_cases(folder: Path, bones: list[str], notes: list[str]) -> list[Case]:
    """A dataset's analysis files, and the masks of the images that have none."""
    if not folder.is_dir():
        raise OsteolineError(f"{folder}: no such folder")
    found, lost = [], []
    for path in sorted(folder.rglob(f"[!.]*{SUFFIX}")):
        labels = load(path)
        try:
            found.append(Case(image_of(labels, path), labels, path))
        except OsteolineError as error:
            lost.append(error)
    described = {case.image.resolve() for case in found}
    found += [case for case in mask_cases(folder, bones) if case.image.resolve() not in described]
    if not found:
        raise lost[0] if lost else OsteolineError(f"{folder}: no {SUFFIX} files or masks found")
    if lost:
        notes.append(f"{len(lost)} left out for lack of an image; the first is {lost[0]}.")
    return found


def anatomy_name(cases: list[Case]) -> str | None:
    """The anatomy that all analysis files name; None for masks alone."""
    named = [case for case in cases if str(case.source).endswith(SUFFIX)]
    if not named:
        return None
    [(name, _)] = Counter(case.labels.anatomy for case in named).most_common(1)
    for case in named:
        if case.labels.anatomy != name:
            raise OsteolineError(
                f"{case.source}: it is of a {case.labels.anatomy}, but the others are of a {name}"
            )
    return name


def examples_of(case: Case) -> Iterator[Example]:
    """The case's parts with their reliable labels, checked against the image."""
    radiograph, image = read(case.image), case.labels.image.model_copy()
    size = radiograph.pixels.shape
    if not image.may_be(size):
        raise OsteolineError(
            f"{case.source}: it is for an image of {image.shape} pixels,"
            f" but {case.image.name} has {size}"
        )
    if not image.spacing_mm:
        image.spacing_mm, image.spacing_source = radiograph.spacing_mm, radiograph.spacing_source
    image.shape, image.sha256 = (size[0], size[1]), radiograph.sha256
    parts = [
        Part(
            side=part.side,
            inverted=part.inverted,
            landmarks={
                name: mark
                for name, mark in part.landmarks.items()
                if mark.reliable or not radiograph.view.covers(np.array(mark.point))
            },
            bones={
                n: b.model_copy(update={"steps": {}}) for n, b in part.bones.items() if b.reliable
            },
        )
        for part in case.labels.parts
    ]
    case = replace(case, labels=Analysis(anatomy=case.labels.anatomy, image=image, parts=parts))
    for part in parts:
        example = Example(case, part.model_copy(update={"landmarks": dict(part.landmarks)}))
        _check(example, size)
        if part.bones or part.landmarks:
            yield example


def _check(example: Example, size: tuple[int, ...]) -> None:
    for name in (*example.part.bones, *example.part.landmarks):
        if not USABLE_NAME.fullmatch(name):
            raise example.fault(f"{name!r} is no usable name; use letters, digits and underscores")
    for name, bone in example.part.bones.items():
        outline = as_array(bone.outline)
        if len(np.unique(outline, axis=0)) < 4 or lengths(np.ptp(outline, axis=0)) < 10:
            raise example.fault(f"the outline of {name} is too small or has under four points")
        if np.all((outline > -1) & (outline < size), axis=1).mean() < 0.3:
            raise example.fault(f"most of the outline of {name} lies off the image")
        if arc_positions(outline)[-1] > 8 * lengths(np.ptp(outline, axis=0)):
            raise example.fault(f"the points of {name} do not follow its outline in order")


def images(examples: Sequence[Example]) -> int:
    """How many different images the examples come from."""
    return len({example.case.labels.image.sha256 for example in examples})


def require_enough(examples: Sequence[Example], what: str) -> None:
    if (count := images(examples)) < LEAST_CASES:
        files = ", ".join(list(dict.fromkeys(str(one.file) for one in examples))[:LEAST_CASES])
        raise OsteolineError(
            f"training needs {what} on at least {LEAST_CASES} different images,"
            f" but found {count}: {files}"
        )


def refuse_outlier(examples: list[Example], sizes: Array, least: float, problem: str) -> None:
    if sizes.max() > max(least, 4 * np.median(sizes)):
        raise examples[sizes.argmax()].fault(problem)


def gaps(cases: list[Case], examples: list[Example]) -> Iterator[str]:
    """A note on each bone or landmark that nearly all files have, naming one that lacks it."""
    held: dict[Path | None, set[str]] = {case.source: set() for case in cases}
    for example in examples:
        held[example.case.source] |= {*example.part.bones, *example.part.landmarks}
    counts = Counter(name for names in held.values() for name in sorted(names))
    usual = {name for name, count in counts.items() if count >= 0.75 * len(held)}
    if lacking := [(file, usual - names) for file, names in held.items() if usual - names]:
        file, names = lacking[0]
        yield (
            f"Labels that most files have are missing or flagged in {len(lacking)} of them,"
            f" such as {min(names)} in {file}."
        )


def assign_folds(examples: list[Example]) -> None:
    """Spread each bone over the folds. Copies share a fold, and neighbouring files mostly do."""
    counts = Counter(name for example in examples for name in example.part.bones)
    strata: dict[str, list[str | None]] = defaultdict(list)
    for digest, example in {e.case.labels.image.sha256: e for e in examples}.items():
        strata[min(example.part.bones, key=lambda name: counts[name], default="")].append(digest)
    folds = {
        digest: (index * FOLDS // len(stratum) + turn) % FOLDS
        for turn, stratum in enumerate(strata.values())
        for index, digest in enumerate(stratum)
    }
    for example in examples:
        example.fold = folds[example.case.labels.image.sha256]


def evenly(items: Sequence[T], most: int) -> list[T]:
    """All the items, or `most` of them from all over the list."""
    return [
        items[i] for i in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    ]
