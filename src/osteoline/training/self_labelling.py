"""Model-made labels for unlabelled hands. They are reviewed before they are trained on.

`python -m osteoline.training.self_labelling DATA FOLDER... -o PACK.jsonl.gz [--outlines]`
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from osteoline.core.errors import OsteolineError
from osteoline.core.geometry import Array, lengths, smooth
from osteoline.core.locate.frames import upright
from osteoline.core.outline.outliner import learned_snakes
from osteoline.core.outline.strip import Strip
from osteoline.core.radiograph import Radiograph
from osteoline.core.record import Analysis, Landmark, Part, as_points
from osteoline.core.stages.locate import FilmLocator, locate
from osteoline.core.stages.outline import outline
from osteoline.core.stages.setup import film_view, working_view
from osteoline.io.analysis_file import SUFFIX, load
from osteoline.io.model.folder import Model, load_model
from osteoline.io.model.methods import heatmap_locator
from osteoline.io.radiographs.reading import is_radiograph_file, read
from osteoline.training import augment
from osteoline.training.dataset import Case, write_pack

ORIGIN = "model-labelled by Osteoline"

_LOOKS = 4
_LEAST_CONFIDENCE = 0.6
_FARTHEST_FROM_KEYPOINT_MM = 3.5


def label_landmarks(
    radiograph: Radiograph, model: Model, keypoints: Part | None = None
) -> Analysis:
    """Landmarks averaged over several looks.

    One is unreliable if the model doubts it, or if rough `keypoints` contradict it.
    """
    anatomy, locator, rng = model.anatomy, heatmap_locator(model), np.random.default_rng(0)
    analysis = locate(radiograph, None, model.anatomy, FilmLocator.framed(model.finder, locator))
    analysis.origin = ORIGIN
    for part in analysis.parts:
        view = working_view(film_view(radiograph, analysis), part, anatomy)
        assert view
        view, _ = upright(view, view.from_pixels(part.landmark_array(anatomy.names)), anatomy)
        # A sheared frame stays sheared, so each look sees a slightly different hand.
        frames = [view.through(augment.random_affine(rng, 0, 0, 0.04)) for _ in range(_LOOKS)]
        found, chances = zip(*map(locator, frames), strict=True)
        points = np.mean(
            [frame.to_pixels(p) for frame, p in zip(frames, found, strict=True)], axis=0
        )
        trusted = (np.mean(chances, axis=0) > _LEAST_CONFIDENCE) & view.covers(
            view.from_pixels(points)
        )
        if keypoints:
            apart = lengths(points - keypoints.landmark_array(anatomy.names)) / view.pixels_per_unit
            trusted &= ~(apart > _FARTHEST_FROM_KEYPOINT_MM)
        part.landmarks = {
            name: Landmark(point=point, reliable=bool(good))
            for name, point, good in zip(anatomy.names, as_points(points), trusted, strict=True)
        }
    return analysis


def label_outlines(radiograph: Radiograph, landmarks: Analysis, model: Model) -> Analysis:
    """Outlines of intact bones, compact: without steps, and to a tenth of a pixel."""
    outliner = replace(model.outliner("learned"), refine=_snakes_without_kinks)
    analysis = outline(radiograph, landmarks, model.anatomy, outliner)
    analysis.origin, analysis.image.sha256 = ORIGIN, None
    for part in analysis.parts:
        for bone in part.bones.values():
            bone.steps, bone.outline = {}, as_points(np.round(bone.outline, 1))
    return analysis


def _snakes_without_kinks(strips: dict[str, Strip], chances: dict[str, Array]) -> dict[str, Array]:
    """In an intact bone a sharp notch is a slip, so there the stiff snake is taken."""
    paths = learned_snakes(strips, chances)
    for stiff, _, loose in paths.values():
        kink = np.clip(4 * smooth((np.abs(loose - stiff) > 0.5).astype(float), 3, True), 0, 1)
        loose += kink * (stiff - loose)
    return paths


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that the pack names its images from")
    parser.add_argument("folders", nargs="+", help="folders of hand films within it")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="PACK")
    parser.add_argument("--outlines", action="store_true", help="outline the bones too")
    options, model, labelled = parser.parse_args(arguments), load_model(), []
    if options.output.exists():
        parser.error(f"{options.output} exists, and may hold reviewed labels")
    for folder in options.folders:
        for image in filter(is_radiograph_file, sorted((options.data / folder).glob("*.*"))):
            rough = image.with_suffix(SUFFIX)
            try:
                radiograph = read(image)
                keypoints = load(rough).parts[0] if rough.exists() else None
                labels = label_landmarks(radiograph, model, keypoints)
                if options.outlines:
                    labels = label_outlines(radiograph, labels, model)
            except OsteolineError as error:
                print(f"{image} is left out: {error}", file=sys.stderr)
            else:
                labelled.append(Case(image, labels))
    write_pack(options.output, options.data, labelled)


if __name__ == "__main__":
    main()
