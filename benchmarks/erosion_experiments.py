"""The thesis's comparison of twelve classifiers, on lesions planted in `mcp_joints/test`."""

import numpy as np
from harness import data_folder, table

from osteoline.core.erosion.cleanup import cleaned
from osteoline.core.erosion.paper import PAPER_FORMS
from osteoline.core.outline.learned import EDGE_LAYOUT
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.erosion.fitting import feature_examples, fit_paper
from osteoline.training.erosion.scenes import draw_scene
from osteoline.training.hand.data import HandData
from osteoline.training.specimens import specimens

data, model, rng = data_folder(__doc__), load_model(), np.random.default_rng(0)
graded, outliner, by_joint = HandData(data, None), model.outliner("learned"), {}
clean = [case for case in cases(data / "mcp_joints" / "test") if graded.grades(case) == (0, 0)]
for bone in specimens(clean, model.anatomy):
    scene = draw_scene(bone, model.anatomy, outliner, rng, lesion_share=0.8)
    by_joint.setdefault(bone.case[:5], []).extend(feature_examples([scene] if scene else []))
joints = [by_joint[number] for number in rng.permutation(sorted(by_joint))]


def figures(marks, eroded):
    marks = np.concatenate(marks)
    shares = np.mean(marks != eroded), marks[eroded].mean(), 1 - marks[~eroded].mean()
    return " / ".join(f"{100 * share:.1f}" for share in shares)


rows = [[f"c{number}", f"`{name}`"] for number, name in enumerate(PAPER_FORMS, 1)]
rows.append(["", "Nothing marked"])
for share in (0.3, 0.7):
    cut = round(share * len(joints))
    learned, tested = (
        [one for joint in part for one in joint] for part in (joints[:cut], joints[cut:])
    )
    training = [np.concatenate(column) for column in zip(*learned, strict=True)]
    eroded = np.concatenate([labels for _, labels in tested])
    for row, name in zip(rows, PAPER_FORMS, strict=False):
        discriminant = fit_paper(name, *training)
        marks = [discriminant(features) > 0 for features, _ in tested if len(features)]
        tidy = [cleaned(one, EDGE_LAYOUT.column_step) for one in marks]
        row += [figures(marks, eroded), figures(tidy, eroded)]
    rows[-1] += [figures([np.zeros_like(eroded)], eroded)] * 2
headings = ["", "Classifier", "30% training", "30%, cleaned up", "70% training", "70%, cleaned up"]
table("The twelve classifiers", headings, rows)
