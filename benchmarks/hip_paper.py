"""The comparisons of Boukala's paper, cross-validated, and the bundled models on the test films.

The peer, an active appearance model, runs in an environment of its own: see aam_peer.py.
"""

import subprocess
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import uv
from harness import data_folder, table

import osteoline
from osteoline.core.errors import AnatomyNotFoundError
from osteoline.core.geometry import lengths
from osteoline.core.locate.context_locator import ContextLocator
from osteoline.core.outline.appearance import PatchEvidence, PointProfileEvidence
from osteoline.core.outline.articulated_search import Refinement
from osteoline.core.outline.densities import ContourClasses
from osteoline.core.outline.polygon import distances
from osteoline.core.outline.profiles import ProfileModel
from osteoline.core.record import Landmark
from osteoline.core.shape.articulated import ProjectingModel
from osteoline.core.shape.search import Targets
from osteoline.core.shape.skeleton import Skeleton
from osteoline.core.view import View
from osteoline.io.model.folder import load_model
from osteoline.training.hip import paper as hip_paper
from osteoline.training.hip.data import HipData, Pelvis
from osteoline.training.scoring import outline_errors

HERE = Path(__file__).parent
MODEL = load_model("hip")
ANATOMY = MODEL.anatomy
POINTS = 2 * hip_paper.SIDE_POINTS
SPACING_MM = 0.32
FOLDS = 5
SAME_PATIENT = {
    **{"018": "001", "031": "007", "044": "007", "055": "051"},
    **{"054": "006", "068": "006", "085": "038", "079": "061"},
}
SEEN_PATIENT = ("008", "025")
# The pelvis and femurs then cover about the paper's 30,000 pixels.
AAM_PICTURE, AAM_STEP = (300, 280), 0.9
START = "Global start"
CONTEXTS = "Shape contexts"
PAPER_UPDATE = "Shape contexts, with the paper's own shape update"
BEST = "Shape contexts, best of three starts"
PAPER_AAM = "AAM on grey values"
ICA = "ICA patches"


def patient(example):
    return SAME_PATIENT.get(example.case, example.case)


def misses(example, view, points):
    """Millimetres between corresponding points."""
    truth = example.view.to_pixels(example.points[:POINTS])
    return lengths(view.to_pixels(points[:POINTS]) - truth) * SPACING_MM


def scored(skeleton, example, view, points):
    """The RMS distance between corresponding points, and the mean distance across the contours."""
    truth = np.split(example.view.to_pixels(example.points[:POINTS]), 2)
    found = np.split(view.to_pixels(points[:POINTS]), 2)
    across = [
        distances(skeleton.split(wanted)[name], curve, skeleton.contours[name].closed)
        for wanted, half in zip(truth, found, strict=True)
        for name, curve in skeleton.split(half).items()
    ]
    rms = np.sqrt(np.mean(misses(example, view, points) ** 2))
    return rms, np.concatenate(across).mean() * SPACING_MM


def spread(errors):
    return f"{np.mean(errors):.2f} ± {np.std(errors, ddof=1):.2f}"


def fitted(skeleton, points):
    """The instance of the model that lies nearest to the points."""
    targets = Targets.plain(points, np.ones(points.shape), 5, "box")
    return targets.pull(skeleton.model, skeleton.model.projected(points))


def reconstruction(examples):
    errors, modes = defaultdict(list), defaultdict(list)
    for example in examples[::2]:
        shapes = np.array([one.points for one in examples if patient(one) != patient(example)])
        plain, jointed = (hip_paper.learn_skeleton(shapes, ANATOMY, on) for on in (False, True))
        count = len(jointed.model.shape.modes)
        cut = replace(plain.model.shape, modes=plain.model.shape.modes[:count])
        fewer = replace(plain, model=replace(plain.model, shape=cut))
        for name, skeleton, fit in (
            ("Plain", plain, fitted(plain, example.points)),
            ("Plain, with as many modes as the articulated", fewer, fitted(fewer, example.points)),
            ("Articulated", jointed, fitted(jointed, example.points)),
            (
                "Articulated, by the paper's own update",
                jointed,
                jointed.model.projected(example.points),
            ),
        ):
            errors[name].append(misses(example, example.view, fit.points).mean())
            modes[name].append(len(skeleton.model.shape.modes))
    rows = [[name, round(np.median(modes[name])), spread(one)] for name, one in errors.items()]
    table("Hip paper: reconstruction", ["Shape model", "Modes", "Mean distance (mm)"], rows)


def appearance_models(training, starts):
    """For each kind of active appearance model, the points it finds from each (view, fit)."""
    middle = (np.array(AAM_PICTURE) - 1) / 2
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "given.npz"), Path(folder, "found.npz")
        np.savez(
            source,
            pictures=[one.view.crop(AAM_PICTURE, AAM_STEP) for one in training],
            shapes=[one.points / AAM_STEP + middle for one in training],
            unseen=[view.crop(AAM_PICTURE, AAM_STEP) for view, _ in starts],
            starts=[fit.points / AAM_STEP + middle for _, fit in starts],
        )
        peer = [uv.find_uv_bin(), "run", "--quiet", "--script", HERE / "aam_peer.py"]
        subprocess.run([*peer, source, target], check=True)
        with np.load(target) as found:
            return {f"AAM on {name}": (one - middle) * AAM_STEP for name, one in found.items()}


def searches(training, unseen, models, errors):
    """Add each method's (RMS, across) errors on each unseen film, by (search, refinement)."""
    skeleton = models["skeleton"]
    locator = ContextLocator(skeleton, models["contexts"])
    projected = replace(skeleton, model=ProjectingModel(**vars(skeleton.model)))
    projecting = replace(locator, skeleton=projected)
    evidence = {ICA: PatchEvidence(models["patches"])} | {
        f"Profiles of {kind.replace('_', ' ')}": PointProfileEvidence(model, kind)
        for kind, model in models["point_profiles"].items()
    }
    films = [View(example.view.pyramid) for example in unseen]
    starts = [locator.starts(film)[0] for film in films]
    starts = [skeleton.upright(start.view, start.fit) for start in starts]
    peers = appearance_models(training, starts)
    for index, (example, film, (view, fit)) in enumerate(zip(unseen, films, starts, strict=True)):
        best = locator.best(film)
        errors["refused"].append(not locator.is_credible(best))
        placements = {
            PAPER_UPDATE: projecting.searched(view, fit),
            CONTEXTS: locator.searched(view, fit),
            BEST: best,
        }
        found = {START: (view, fit.points)}
        found |= {name: (one.view, one.fit.points) for name, one in placements.items()}
        found |= {name: (view, points[index]) for name, points in peers.items()}
        for name, (frame, points) in found.items():
            errors[name, None].append(scored(skeleton, example, frame, points))
            for kind, one in evidence.items() if name in (BEST, PAPER_AAM) else ():
                refined = Refinement(skeleton, one, ANATOMY.names).outline(frame, points[POINTS:])
                errors[name, kind].append(scored(skeleton, example, frame, refined))


def report(title, errors):
    refused = errors.pop("refused")
    errors = {key: np.transpose(one) for key, one in errors.items()}
    rows = [
        [search, spread(rms), f"{np.median(rms):.2f}", f"{rms.max():.2f}", spread(across)]
        for (search, refinement), (rms, across) in errors.items()
        if refinement is None
    ]
    rows.append(["Films that the locator refuses", f"{sum(refused)} of {len(refused)}", "", "", ""])
    table(f"{title}: search", ["Method", "RMS (mm)", "Median", "Worst", "Across (mm)"], rows)
    rows = [
        [
            search,
            kind or "None",
            spread(rms),
            spread(across),
            sum(across < errors[search, None][1]) if kind else "",
        ]
        for (search, kind), (rms, across) in errors.items()
        if search in (BEST, PAPER_AAM)
    ]
    headings = ["After", "Refinement", "RMS (mm)", "Across (mm)", "Films improved across"]
    table(f"{title}: refinement", headings, rows)


def cross_validation(examples):
    patients = sorted(set(map(patient, examples)))
    errors = defaultdict(list)
    for fold in range(FOLDS):
        held = patients[fold::FOLDS]
        training = [one for one in examples if patient(one) not in held]
        unseen = [one for one in examples[::2] if patient(one) in held]
        searches(training, unseen, hip_paper.learn_all(training, ANATOMY), errors)
    report("Hip paper, cross-validated", errors)


def on_test_films(data, training):
    cases = data.merged("test", "pelvis_test.jsonl.gz")
    unlabelled = Landmark.model_construct(point=(np.nan, np.nan), reliable=False)
    pelvises = []
    for case in cases:
        part = case.labels.parts[0]
        part.landmarks = dict.fromkeys(ANATOMY.names, unlabelled) | part.landmarks
        pelvises += [Pelvis.of(case, case.read().view, ANATOMY, way) for way in (False, True)]
    kinds = {
        "skeleton": Skeleton,
        "contexts": list[ContourClasses],
        "patches": ContourClasses,
        "point_profiles": dict[str, ProfileModel],
    }
    models = {name: MODEL.arrays(name, kind) for name, kind in kinds.items()}
    errors = defaultdict(list)
    searches(training, hip_paper.examples(pelvises, ANATOMY)[::2], models, errors)
    whole = np.array(errors[BEST, ICA])[:, 0]
    new = whole[[case.name not in SEEN_PATIENT for case in cases]]
    rows = [
        ["All", len(whole), spread(whole)],
        ["Of other patients than in training", len(new), spread(new)],
    ]
    table("Hip paper: the whole method", ["Test films", "Count", "RMS error (mm)"], rows)
    report("Hip paper, test films", errors)
    outlines(cases)


def outlines(cases):
    errors, flagged = defaultdict(list), defaultdict(int)
    for case in cases:
        try:
            methods = {"locator": "shape_context", "outliner": "ica"}
            found = osteoline.analyze(case.read(), anatomy="hip", **methods).parts[0].bones
        except AnatomyNotFoundError:
            found = {}
        for name, truth in case.labels.parts[0].bones.items():
            if not truth.reliable:
                continue
            kind = name[:-2].capitalize()
            flagged[kind] += name not in found or not found[name].reliable
            if name in found:
                errors[kind].append(
                    outline_errors(found[name], truth, np.full(2, SPACING_MM)).mean()
                )
    rows = [
        [
            kind,
            "BoneFinder" if kind == "Femur" else "Model labels",
            len(one),
            flagged[kind],
            f"{np.mean(one):.2f}",
            f"{max(one):.2f}",
        ]
        for kind, one in errors.items()
    ]
    headings = [
        "Contour",
        "Agreement with",
        "Count",
        "Flagged or missing",
        "Mean (mm)",
        "Worst contour (mm)",
    ]
    table("Hip paper: outlines", headings, rows)


def main():
    data = HipData(data_folder(__doc__), HERE.parent / "labels")
    examples = hip_paper.examples(data.pelvises(ANATOMY), ANATOMY)
    reconstruction(examples)
    cross_validation(examples)
    on_test_films(data, examples)


if __name__ == "__main__":
    main()
