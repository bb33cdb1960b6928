"""Whether the default locator knows its errors, and ignores how a film is laid out."""

from pathlib import Path

import numpy as np
from harness import data_folder, table
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import osteoline
from osteoline.core.geometry import lengths
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.hand.data import HELD_OUT_FILMS
from osteoline.training.trials.layouts import moved

data, names = data_folder(__doc__), load_model().anatomy.names

errors, confidences = [], []
for case in cases(data / "hand_landmarks" / "test"):
    [part] = osteoline.locate_joints(case.read()).parts
    away = part.landmark_array(names) - case.labels.parts[0].landmark_array(names)
    errors += list(lengths(away * case.labels.image.spacing_mm))
    confidences += [part.landmarks[name].confidence for name in names]
errors, confidences = np.array(errors), np.array(confidences)
rows = []
for low, high in [(0, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1.001)]:
    chosen = errors[(confidences >= low) & (confidences < high)]
    rows.append(
        [f"{low} to {high:.2g}", len(chosen), float(chosen.mean()), f"{np.mean(chosen < 2):.1%}"]
    )
table(
    "Confidence on hand_landmarks/test", ["Confidence", "Landmarks", "Mean mm", "Within 2 mm"], rows
)

analysis = osteoline.locate_joints(osteoline.read(data / "hands" / "ra" / "wikimedia_advanced.jpg"))
labels = osteoline.load(
    Path(__file__).parent.parent / "labels" / "wikimedia_advanced.osteoline.json"
)
found, marks = analysis.parts[0].landmarks, labels.parts[0].landmarks
away = np.array([np.subtract(found[name].point, marks[name].point) for name in marks])
advanced = lengths(away * analysis.image.spacing_mm), [found[name].confidence for name in marks]
table(
    "Confidence against error",
    ["Films", "Landmarks", "Rank correlation of confidence and error", "AUROC for under 2 mm"],
    [
        [name, len(mm), f"{spearmanr(sure, mm)[0]:.2f}", f"{roc_auc_score(mm < 2, sure):.2f}"]
        for name, (mm, sure) in {
            "`hand_landmarks/test`": (errors, confidences),
            "`wikimedia_advanced.jpg`": advanced,
        }.items()
    ],
)

changes = {
    "Turned 90°": (90, False, 0, 1),
    "Turned 37°": (37, False, 0, 1),
    "Turned 200°, mirrored": (200, True, 0, 1),
    "Mirrored": (0, True, 0, 1),
    "Negative": (0, False, 0, -1),
    "1,200 more pixels of field all round": (0, False, 1200, 1),
}
films = [osteoline.read(data / name) for name in HELD_OUT_FILMS]
originals = [osteoline.locate_joints(film) for film in films]
rows = []
for title, (degrees, mirrored, margin, sign) in changes.items():
    shifts, wrong_count = [], 0
    for film, original in zip(films, originals, strict=True):
        pixels, carry = moved(film.pixels, degrees, mirrored, margin)
        parts = osteoline.locate_joints(osteoline.Radiograph(sign * pixels)).parts
        wrong_count += len(parts) != len(original.parts)
        for before in original.parts:
            apart = [
                lengths(p.landmark_array(names) - carry(before.landmark_array(names)))
                for p in parts
            ]
            shifts += list(min(apart, key=np.mean) * original.image.spacing_mm[0])
    rows.append(
        [title, float(np.median(shifts)), f"{np.mean(np.less(shifts, 0.7)):.1%}", wrong_count]
    )
table(
    "Held-out adult and RA films",
    ["Change", "Median move, mm", "Under 0.7 mm", "Wrong hand count"],
    rows,
)
