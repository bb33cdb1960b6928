"""Erosion detection on `mcp_joints/test`: model-labelled real joints, and planted lesions."""

from dataclasses import replace

import numpy as np
from harness import data_folder, table
from sklearn.metrics import roc_auc_score

import osteoline
from osteoline.io.model_folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.hand_data import HandData
from osteoline.training.planting import random_lesion
from osteoline.training.scoring import start_of
from osteoline.training.specimens import lesion_sites, specimens

data, anatomy, rng = data_folder(__doc__), load_model().anatomy, np.random.default_rng(0)
graded, joints = HandData(data, None), cases(data / "mcp_joints" / "test")


def measured(case, pixels=None):
    """The joint's probability, whether an erosion is marked, and whether it went to review."""
    film = case.read() if pixels is None else replace(case.read(), pixels=pixels)
    [part] = osteoline.analyze(film, start=start_of(case.labels)).parts
    joint = next(part.joints[name] for name in part.landmarks if name.startswith("MCP"))
    review = joint.erosion_probability is None
    return 1.0 if review else joint.erosion_probability, bool(joint.erosion_extent), review


def planted(case, radius_mm):
    bone = list(specimens([case], anatomy))[rng.integers(2)]
    site = int(rng.choice(lesion_sites(bone, anatomy)))
    pixels, eroded = (
        case.read().pixels,
        bone.eroded(random_lesion(rng, bone.outline, site, radius_mm / bone.pixel_mm)),
    )
    corner = np.round(
        case.labels.parts[0].landmark_array(anatomy.bones[bone.name].ends) - bone.ends
    )[0]
    (top, left), (rows, columns) = corner.astype(int), eroded.pixels.shape
    pixels[top : top + rows, left : left + columns] = eroded.pixels
    return measured(case, pixels)


first_visits = [case for case in joints if case.name.endswith("a")]
clean = [case for case in joints if graded.grades(case) == (0, 0)]
groups = {
    "Clean, every visit": list(map(measured, clean)),
    "Doubtful (model-labelled)": [
        measured(case) for case in first_visits if graded.grades(case) == (1, 1)
    ],
    "Eroded (model-labelled)": [
        measured(case) for case in first_visits if graded.grades(case) == (2, 2)
    ],
    **{
        f"Planted, radius {radius} mm": [planted(case, radius) for case in clean]
        for radius in (1.0, 1.5)
    },
}
negatives, rows = [one[0] for one in groups["Clean, every visit"]], []
for name, results in groups.items():
    probability, marked, review = np.transpose(results)
    auroc = roc_auc_score([0] * len(negatives) + [1] * len(results), [*negatives, *probability])
    rows.append(
        [
            name,
            len(results),
            f"{marked.mean():.0%}",
            int(review.sum()),
            "-" if "Clean" in name else f"{auroc:.2f}",
        ]
    )
table(
    "Erosions",
    ["Joints", "Images", "Marked as eroded", "Sent to review", "AUROC against clean"],
    rows,
)
