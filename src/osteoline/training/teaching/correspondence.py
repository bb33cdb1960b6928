"""Finding the same points on every outline of a bone, and the outlines that do not belong."""

from dataclasses import dataclass, replace

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import (
    MIRROR,
    Array,
    arc_positions,
    fit_similarity,
    lengths,
    oriented,
    resample,
)
from osteoline.core.outline.polygon import distances
from osteoline.core.record import Landmark, as_array, as_points
from osteoline.core.shape.model import ShapeModel
from osteoline.core.stages.setup import working_view
from osteoline.core.view import View
from osteoline.training.shape_training import (
    bends,
    blended,
    elastic_model,
    laid_on,
    model_of,
    spread_points,
)
from osteoline.training.teaching.alignment import RADIUS, Curve, overlay, own_ends
from osteoline.training.teaching.ends import chosen_ends
from osteoline.training.teaching.examples import Example, evenly, refuse_outlier

_WAVES = ((1.5, 25), (0.8, 10), (0.4, 3.5))
_MIRROR_COST = 1.6
_UNLIKE = "is unlike the others; check its name, its side and its landmarks"


@dataclass(frozen=True)
class TaughtBone:
    name: str
    ends: list[str]
    examples: list[Example]
    prior: ShapeModel
    """What is believed of the shape without the examples."""
    prior_cases: float
    most_share: float = 1.0

    def model(self, examples: list[Example]) -> ShapeModel:
        shapes = np.array([self.shape(example) for example in examples])
        share = self.most_share * len(shapes) / (len(shapes) + self.prior_cases)
        return blended(shapes, self.prior, share)

    def shape(self, example: Example) -> Array:
        return example.as_left(example.plane).from_pixels(example.shapes[self.name])


def known_bone(name: str, examples: list[Example], base: Anatomy, model: ShapeModel) -> TaughtBone:
    """A bone of the bundled model takes that model's points."""
    spec, misses, drawn = base.bones[name], [], []
    size = base.span(name) / lengths(model.mean[-1] - model.mean[-2])
    moves = np.concatenate([size * model.modes, bends(size * model.mean, _WAVES[1:]) / 2])
    loose = replace(model_of(size * model.mean, moves), closed=model.closed, anchors=model.anchors)
    for example in examples:
        view, bone = working_view(example.plane, example.part, base), example.part.bones[name]
        if view is None or not set(spec.ends) <= set(example.part.landmarks):
            raise example.fault(f"{name} needs its landmarks {' and '.join(spec.ends)}")
        outline = oriented(view.from_pixels(as_array(bone.outline)))
        anchors = view.from_pixels(example.part.landmark_array(spec.anchors))
        # An open contour's area need not tell which side the bone is on.
        ways = [outline] if model.closed or bone.closed else [outline, outline[::-1]]
        shapes = [laid_on(loose, way, bone.closed, anchors) for way in ways]
        miss, shape = min(
            ((_miss(outline, s[: -model.anchors], model.closed), s) for s in shapes),
            key=lambda pair: pair[0],
        )
        example.shapes[name] = view.to_pixels(shape)
        misses.append(miss)
        drawn.append(np.mean(distances(shape, outline, bone.closed) < 1))
    refuse_outlier(examples, np.array(misses), 1.0, f"its outline of {name} {_UNLIKE}")
    return TaughtBone(name, spec.ends, examples, model, 15, float(np.mean(drawn)))


def new_bone(name: str, examples: list[Example], may_mirror: bool) -> TaughtBone:
    """One outline is bent onto all the others, and is then replaced by their mean."""
    closed = bool(np.mean([example.part.bones[name].closed for example in examples]) > 1 / 3)
    pattern = _typical(name, [e for e in examples if e.part.bones[name].closed == closed])
    reference = _curve(name, pattern, pattern.as_left(pattern.plane))
    reference = reference.moved(np.eye(2) * RADIUS / reference.radius)
    views = [_overlaid(name, example, pattern, reference, may_mirror) for example in examples]
    shape = spread_points(reference.points, own_ends(reference), closed)
    for turn in range(3):
        # The early rounds only shape the reference, for which a sample is enough.
        chosen = evenly(range(len(examples)), len(examples) if turn == 2 else 30)
        model, shapes, curves = elastic_model(shape, closed, _WAVES), [], []
        for index in chosen:
            view, curve = views[index], _curve(name, examples[index], views[index])
            laid = laid_on(model, curve.points, curve.closed, shape[-2:])[:-2]
            examples[index].shapes[name] = view.to_pixels(laid)
            views[index] = view = view.through(*fit_similarity(shape[:-2], laid))
            shapes.append(view.from_pixels(examples[index].shapes[name]))
            curves.append(_curve(name, examples[index], view))
        mean = np.mean(shapes, axis=0)
        if not closed and not turn:
            # An open shape reaches as far as the longer outlines do.
            spans = [np.inf if one.closed else arc_positions(one.points)[-1] for one in curves]
            mean = curves[np.argsort(spans)[3 * np.isfinite(spans).sum() // 4]].points
        if turn < 2:
            shape = spread_points(mean, own_ends(Curve(mean, closed)), closed)
    strange = [
        _miss(curve.points, one, closed) + lengths(one - mean).mean()
        for curve, one in zip(curves, shapes, strict=True)
    ]
    refuse_outlier(examples, np.array(strange), 2.0, f"its outline of {name} {_UNLIKE}")
    ends, places = chosen_ends(name, examples, views, shape[-2:])
    for example, view in zip(examples, views, strict=True):
        for end, place in zip(ends, as_points(view.to_pixels(places)), strict=True):
            example.part.landmarks.setdefault(end, Landmark(point=place))
        example.shapes[name] = np.vstack([example.shapes[name], example.part.landmark_array(ends)])
    return TaughtBone(
        name, ends, examples, elastic_model(np.vstack([mean, places]), closed, _WAVES), 4
    )


def _curve(name: str, example: Example, view: View) -> Curve:
    bone = example.part.bones[name]
    return Curve(oriented(view.from_pixels(as_array(bone.outline))), bone.closed)


def _typical(name: str, examples: list[Example]) -> Example:
    """Of a few examples, with a known side if any has one, the one that the others fit best."""
    few = evenly([example for example in examples if example.part.side] or examples, 9)
    curves = [_curve(name, example, example.as_left(example.plane)) for example in few]
    return few[np.argmin([np.median([overlay(a, b)[0] for a in curves]) for b in curves])]


def _overlaid(
    name: str, example: Example, pattern: Example, reference: Curve, may_mirror: bool
) -> View:
    """The view in which the example's outline lies over the reference. May settle its side."""
    views = [example.as_left(example.plane)]
    if may_mirror and not example.part.side:
        views.append(example.plane.through(MIRROR))
    shared = [mark for mark in pattern.part.landmarks if mark in example.part.landmarks]
    target = pattern.as_left(pattern.plane).from_pixels(pattern.part.landmark_array(shared))
    options = []
    for view, cost in zip(views, (1, _MIRROR_COST), strict=False):
        turn = 0.0
        if len(shared) > 1:
            matrix, _ = fit_similarity(
                view.from_pixels(example.part.landmark_array(shared)), target
            )
            turn = np.arctan2(matrix[1, 0], matrix[0, 0])
        misfit, matrix, offset = overlay(_curve(name, example, view), reference, turn)
        back = np.linalg.inv(matrix)
        options.append((cost * misfit, view.through(back, -back @ offset)))
    best = min(options, key=lambda option: option[0])[1]
    if best.mirrored:
        example.part.side = "right"
    return best


def _miss(outline: Array, shape: Array, closed: bool) -> float:
    """How far the worse part of the outline lies from the shape that was bent onto it."""
    step = arc_positions(outline)[-1] / 60
    return float(
        np.percentile(
            distances(resample(outline, step, False), shape, closed), 75 if closed else 60
        )
    )
