"""The accuracy of the supported annotation, and of the models that `osteoline train` builds."""

import tempfile
from pathlib import Path

import numpy as np
from harness import data_folder, table

import osteoline
from osteoline.core.annotation.suggestion import Annotation
from osteoline.core.geometry import resample, unit
from osteoline.core.record import Bone, as_points
from osteoline.io.model.folder import load_model
from osteoline.io.model.methods import edge_evidence
from osteoline.training.dataset import cases, unpack
from osteoline.training.scoring import outline_errors, score
from osteoline.training.teaching.lesson import train

LABELS = Path(__file__).parent.parent / "labels"


def clicks_on(part, spacing, rng):
    """The tip and the two widest points of each end, missed by 0.3 mm (SD)."""
    outline, clicks = resample(np.array(part.bones["MC4"].outline), 1, True), []
    axis = unit(np.subtract(*part.landmark_array(["MCP4", "CMC4"])))
    for way in (axis, -axis):
        along = outline @ way
        end = outline[along > along.max() - 0.2 * np.ptp(along)]
        across = end @ (way[1], -way[0])
        clicks += [end[across.argmin()], outline[along.argmax()], end[across.argmax()]]
    return clicks + rng.normal(0, 0.3 / spacing, (6, 2))


def annotation_row(title, data, evidence):
    rng, errors = np.random.default_rng(0), []
    for case in cases(data / "metacarpals" / "test"):
        [part], spacing = case.labels.parts, np.array(case.labels.image.spacing_mm)
        found = Annotation.suggest(case.read().view, clicks_on(part, spacing, rng), True, evidence)
        bone = Bone(outline=as_points(found.pixels))
        errors.append(outline_errors(bone, part.bones["MC4"], spacing))
    pooled = np.concatenate(errors)
    return [title, float(pooled.mean()), float(np.median(pooled)), f"{np.mean(pooled <= 0.5):.0%}"]


def renamed(source, folder, anatomy):
    """The dataset as an anatomy that no bundled model knows."""
    for part in ("train", "test"):
        for case in cases(source / part):
            case.labels.anatomy = anatomy
            osteoline.save(case.labels, folder / anatomy / part / case.source.name)
    return folder / anatomy


def tested(dataset, model, bare, outliner=None):
    def analyze(radiograph, start):
        if bare:
            start = osteoline.locate_joints(radiograph, anatomy=model)
        return osteoline.fit_outlines(radiograph, start, anatomy=model, outliner=outliner)

    figures = score(cases(dataset / "test"), analyze).figures()["outlines"]
    return f"{figures['mean_mm']:.3f} ({figures['flagged']}, {figures['missing']})"


def training_row(title, dataset, folder, bare, started):
    report = train(dataset / "train", folder)
    validation = report.validation
    *_, pooled = (validation.from_image or validation.from_landmarks).values()
    return [
        title,
        report.images,
        pooled.mean,
        tested(dataset, folder, True) if bare else "-",
        tested(dataset, folder, False) if started else "-",
        tested(dataset, folder, bare, "learned"),
    ]


def main():
    data = data_folder(__doc__)
    table(
        "Outlines from six clicks",
        ["Suggestion", "Mean mm", "Median mm", "Within 0.5 mm"],
        [
            annotation_row("Gradient candidates alone", data, []),
            annotation_row("With the bundled evidence", data, edge_evidence(load_model())),
        ],
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for part in ("train", "test"):
            unpack(LABELS / f"radius_{part}.jsonl.gz", data, folder / "radius" / part)
        metacarpals = data / "metacarpals"
        datasets = [
            ("Distal radius, added to the hand", folder / "radius", True, True),
            ("Metacarpal crops, adapting the hand", metacarpals, True, True),
            ("Metacarpal crops, as a new anatomy", renamed(metacarpals, folder, "mc"), True, True),
            ("MCP joint crops, adapting the hand", data / "mcp_joints", False, True),
            ("Femurs, adapting the hip", data / "pelvis", True, False),
            ("Femurs, as a new anatomy", renamed(data / "pelvis", folder, "femurs"), True, False),
        ]
        rows = [training_row(t, d, folder / "model", *starts) for t, d, *starts in datasets]
    headings = ["Dataset", "Images", "Cross-validated", "Test, bare image", "Test, from landmarks"]
    table("Trained models", [*headings, "Test, bundled evidence alone"], rows)


if __name__ == "__main__":
    main()
