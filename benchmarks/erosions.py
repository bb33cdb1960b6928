"""Erosion detection through the whole pipeline: real joints, planted lesions and whole hands."""

from collections import defaultdict

import numpy as np
from harness import data_folder, table

import osteoline
from osteoline import Analysis, Part
from osteoline.core.erosion.stretch import REVIEW
from osteoline.core.record import Joint
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.erosion import lesion_kinds as kinds
from osteoline.training.erosion.scoring import ErosionTally, auroc, auroc_interval
from osteoline.training.hand.data import HandData
from osteoline.training.scoring import start_of
from osteoline.training.trials.lesions import with_lesion

data, anatomy, rng = data_folder(__doc__), load_model().anatomy, np.random.default_rng(0)
graded, joints = HandData(data, None), cases(data / "mcp_joints" / "test")
clean = [case for case in joints if graded.grades(case) == (0, 0)]


def joint_of(case):
    return next(name for name in case.labels.parts[0].landmarks if name.startswith("MCP"))


def state(joint):
    return (
        "review" if joint.erosion_extent is None else "marked" if joint.erosion_extent else "clean"
    )


def ranked(found):
    return np.array([1.0 if state(one) == "review" else one.erosion_probability for one in found])


def real_joints():
    found = {"texture": {}, "features": {}}
    for case in joints:
        film = case.read()
        outlined = osteoline.fit_outlines(film, start_of(case.labels))
        for classifier, results in found.items():
            [part] = osteoline.classify_erosions(film, outlined, classifier=classifier).parts
            results[case.name] = part.joints[joint_of(case)]
    first = [case for case in joints if case.name.endswith("a")]
    groups = {
        "Clean, every visit": clean,
        "Clean": [case for case in first if graded.grades(case) == (0, 0)],
        "Doubtful": [case for case in first if graded.grades(case) == (1, 1)],
        "Eroded": [case for case in first if graded.grades(case) == (2, 2)],
    }
    rows = []
    for classifier, results in found.items():
        negatives = ranked(results[case.name] for case in groups["Clean"])
        for name, group in groups.items():
            own, area = [results[case.name] for case in group], ""
            if not name.startswith("Clean"):
                low, high = auroc_interval(ranked(own), negatives)
                area = f"{auroc(ranked(own), negatives):.3f} ({low:.2f} to {high:.2f})"
            marked, review = (
                sum(state(j) == wanted for j in own) for wanted in ("marked", "review")
            )
            share = f"{marked} ({marked / len(own):.1%})"
            rows.append([f"`{classifier}`", name, len(own), share, review, area])
    headings = ["Classifier", "Model-labelled as", "Images", "Marked", "To review", "AUROC (95%)"]
    table("Erosions on real joints", headings, rows)
    visits(found["texture"])


def visits(results):
    series = defaultdict(list)
    for name, joint in results.items():
        series[name[:5]].append(state(joint) != "clean")
    pairs = np.array([(a, b) for s in series.values() for i, a in enumerate(s) for b in s[:i]])
    agreed, share = np.mean(pairs[:, 0] == pairs[:, 1]), pairs.mean()
    kappa = 1 - (1 - agreed) / (2 * share * (1 - share))
    row = [len(pairs), f"{agreed:.1%}", f"{kappa:.2f}"]
    table("Erosions across visits", ["Pairs of visits", "Agree on clean or not", "Kappa"], [row])


def planted_row(name, radius_mm, trials):
    tally = ErosionTally()
    for found, lesion in trials:
        truth = Part(erosions=[lesion], joints={lesion.joint: Joint(erosion_probability=1)})
        tally.add(found, Analysis(parts=[truth]))
    review = np.mean([state(joint) == "review" for joint in tally.joints])
    errors = np.abs(tally.depth_errors)
    figures = [f"{np.mean(tally.lesions_found):.1%}", f"{review:.1%}", f"{errors.mean():.2f}"]
    return [name, f"{radius_mm:g}", len(tally.joints), *figures, f"{np.mean(errors <= 0.3):.0%}"]


def in_crops(kind, radius_mm, chosen):
    for case in chosen:
        [part] = case.labels.parts
        film, lesion = with_lesion(case.read(), part, joint_of(case), anatomy, kind, radius_mm, rng)
        yield osteoline.analyze(film, start=start_of(case.labels)), lesion


def in_hands(hands, prefixes, radius_mm):
    for film, analysis in hands:
        [part] = analysis.parts
        names = [
            n for n, j in part.joints.items() if n.startswith(prefixes) and state(j) == "clean"
        ]
        lesions = []
        for name in names:
            film, lesion = with_lesion(film, part, name, anatomy, kinds.bite, radius_mm, rng)
            lesions.append(lesion)
        found = osteoline.analyze(film)
        yield from ((found, lesion) for lesion in lesions)


def planted(hands):
    plan = [
        ("Marginal bite", kinds.bite, 0.5, clean[::3]),
        ("Marginal bite", kinds.bite, 1, clean * 2),
        ("Marginal bite", kinds.bite, 1.5, clean * 2),
        ("Marginal bite", kinds.bite, 4, clean[::3]),
        ("Remodelled notch", kinds.remodelled, 1.5, clean[::3]),
        ("Lost cortical line", kinds.lost_cortex, 1.5, clean[::3]),
        ("Subchondral lucency", kinds.subchondral, 1.5, clean[::3]),
        ("Seen face on", kinds.face_on, 1.5, clean[::3]),
        ("Surface destroyed", kinds.destruction, 2, clean[::3]),
    ]
    rows = [planted_row(name, r, in_crops(kind, r, chosen)) for name, kind, r, chosen in plan]
    for name, prefixes in (("PIP and IP", ("PIP", "IP")), ("DIP", ("DIP",))):
        rows.append(planted_row(f"Bite at {name}, whole hands", 1, in_hands(hands, prefixes, 1)))
    headings = [
        "Lesion",
        "Radius mm",
        "Planted",
        "Found",
        "To review",
        "Depth error mm",
        "Within 0.3 mm",
    ]
    table("Planted erosions", headings, rows)


def count(analyses):
    parts = [part for analysis in analyses for part in analysis.parts]
    review = sum((j.reason or "").startswith(REVIEW) for p in parts for j in p.joints.values())
    return len(parts), sum(len(part.erosions) for part in parts), review


def whole_hands():
    """Returns the unseen adults' and adolescents' hands, with their analyses."""
    unseen = [path for path in graded.intact_hand_validation if "hand_landmarks" not in path.parts]
    groups = {
        "Adults, held out": [path for path in unseen if path.parent.name != "adolescent"],
        "All of `hands/adult`, 8 of them trained on": sorted((data / "hands" / "adult").iterdir()),
        "Adolescents, held out": [path for path in unseen if path.parent.name == "adolescent"],
        "`hand_landmarks/test`": [case.image for case in cases(data / "hand_landmarks" / "test")],
        "`hand_keypoints/test`, children": [
            c.image for c in cases(data / "hand_keypoints" / "test")
        ],
    }
    rows, kept = [], []
    for name, paths in groups.items():
        analyses = [osteoline.analyze(osteoline.read(path)) for path in paths]
        hands, marks, review = count(analyses)
        rows.append([name, hands, f"{marks / hands:.2f}", f"{review / hands:.2f}"])
        kept += [
            (osteoline.read(path, analysis.image.spacing_mm), analysis)
            for path, analysis in zip(paths, analyses, strict=True)
            if "held out" in name and len(analysis.parts) == 1
        ]
    table(
        "Hands without known RA",
        ["Films", "Hands", "Marks a hand", "Joints to review a hand"],
        rows,
    )
    return kept


def ra_films():
    rows = []
    for path in sorted((data / "hands" / "ra").iterdir()):
        analysis = osteoline.analyze(osteoline.read(path))
        area = sum(osteoline.totals(part).area_mm2 for part in analysis.parts)
        states = [
            " / ".join(state(part.joints[name]) for part in analysis.parts)
            for name in ("MCP2", "MCP3")
        ]
        rows.append([f"`{path.stem}`", *count([analysis]), f"{area:.1f}", *states])
    headings = ["Film", "Hands", "Marks", "Joints to review", "Area mm²", "MCP2", "MCP3"]
    table("Films of RA", headings, rows)


real_joints()
ra_films()
planted(whole_hands())
