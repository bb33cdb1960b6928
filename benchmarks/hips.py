"""The default hip method on the test pelvises: outlines, measures, flags and refusals."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import data_folder, table

import osteoline
from osteoline import AnatomyNotFoundError, Radiograph
from osteoline.core.geometry import lengths
from osteoline.core.measure.hip_femur import Femur
from osteoline.training.dataset import cases
from osteoline.training.hip.data import HipData
from osteoline.training.hip.prosthesis import prosthesis_mask
from osteoline.training.scoring import outline_errors
from osteoline.training.trials.layouts import moved

data = data_folder(__doc__)
tests = HipData(data, Path(__file__).parent.parent / "labels").merged(
    "test", "pelvis_test.jsonl.gz"
)
SPACING = tests[0].labels.image.spacing_mm


def analyzed(pixels):
    try:
        return osteoline.analyze(Radiograph(pixels, SPACING), anatomy="hip").parts[0]
    except AnatomyNotFoundError:
        return None


results = [(case.read().pixels, case.labels.parts[0]) for case in tests]
results = [(pixels, truth, analyzed(pixels)) for pixels, truth in results]

errors, flagged = defaultdict(list), defaultdict(int)
for _, truth, part in results:
    for name, bone in truth.bones.items():
        if bone.reliable:
            errors[name[:-2]].append(
                outline_errors(part.bones[name], bone, np.array(SPACING)).mean()
            )
            flagged[name[:-2]] += not part.bones[name].reliable
rows = {n: [n, len(e), flagged[n], float(np.mean(e)), float(max(e))] for n, e in errors.items()}
headings = ["Contour", "Count", "Flagged", "Mean error, mm", "Worst contour, mm"]
table("hip femurs", headings, [rows.pop("FEMUR")])
table("hip pelvis", headings, rows.values())

apart = defaultdict(list)
for _, truth, part in results:
    for side in "RL":
        outline = np.array(truth.bones[f"FEMUR_{side}"].outline)
        head = np.array(truth.landmarks[f"HEAD_{side}"].point)
        femur, found = (
            Femur.of(outline, False, head, outline[0]),
            part.measures[f"head_diameter_{side}"],
        )
        if found.value:
            apart["Head centre"].append(lengths(femur.centre - found.point) * SPACING[0])
            apart["Head diameter"].append(abs(found.value - 2 * femur.radius * SPACING[0]))
        for name in ("ROOF_OUTER", "TEARDROP_TIP"):
            if (mark := truth.landmarks[f"{name}_{side}"]).reliable:
                away = np.subtract(mark.point, part.landmarks[f"{name}_{side}"].point)
                apart[name].append(lengths(away) * SPACING[0])
table(
    "hip points",
    ["Quantity", "Count", "Mean difference, mm", "Largest, mm"],
    [[name, len(e), float(np.mean(e)), float(max(e))] for name, e in apart.items()],
)

changes, taken = defaultdict(list), defaultdict(list)
for pixels, _, part in results:
    again = analyzed(moved(np.sqrt(pixels + 30), 12)[0])
    for name, measure in part.measures.items():
        kind = f"`{name.removesuffix('_R').removesuffix('_L')}`, {measure.unit}"
        taken[kind].append(measure.value is not None)
        if None not in (pair := (measure.value, again.measures[name].value)):
            changes[kind].append(pair[1] - pair[0])
table(
    "hip measures",
    ["Measure", "Taken", "RMS change", "Largest change"],
    [
        [kind, f"{sum(taken[kind])} of {len(taken[kind])}"]
        + [f"{value:.1f}" for value in (np.sqrt(np.mean(np.square(c))), np.abs(c).max())]
        for kind, c in changes.items()
    ],
)

outcomes = defaultdict(list)
for pixels, _, part in results:
    marks = part.landmark_array(["HEAD_L", "TROCHANTER_L", "LESSER_TROCHANTER_L"])
    row, column = marks[0].astype(int)
    metal = prosthesis_mask(pixels.shape, marks, 0.8)
    for kind, film in {
        "A painted prosthesis, white": pixels + metal * (pixels.max() - pixels),
        "A painted prosthesis, as bright as dense bone": pixels
        + metal * (np.percentile(pixels, 99.5) - pixels),
        "The film cut through the head": pixels[:, :column],
        "The film cut below the head": pixels[: row + 80],
    }.items():
        found = analyzed(film)
        outcomes[kind].append(found and not found.bones["FEMUR_L"].reliable)
others = [
    *(data / "dicom").glob("*.dcm"),
    *(data / "hands").rglob("*.jpg"),
    *(data / "hands").rglob("*.png"),
]
others += [case.image for case in cases(data / "mcp_joints" / "test")[::20]]
for path in others:
    try:
        outcomes["No AP pelvis"].append(analyzed(osteoline.read(path).pixels) and False)
    except osteoline.OsteolineError:  # One of the DICOM files needs an optional decoder.
        continue
table(
    "hip flags",
    ["Film", "Count", "Femur flagged", "Refused", "Neither"],
    [[kind, len(o), *map(o.count, (True, None, False))] for kind, o in outcomes.items()],
)
