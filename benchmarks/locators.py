"""The default locator, the paper's and dlib's: error and time on the test sets."""

from harness import Timed, data_folder, table
from peers import DlibLocator

import osteoline
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.scoring import score

data = data_folder(__doc__)
methods = {
    "heatmap (default)": lambda film, _: osteoline.locate_joints(film),
    "llm": lambda film, _: osteoline.locate_joints(film, locator="llm"),
    "dlib": DlibLocator(cases(data / "hand_landmarks" / "train"), load_model().anatomy.names),
}
rows = []
for dataset in ("hand_landmarks", "hand_keypoints"):
    for name, method in methods.items():
        timed = Timed(method)
        figures = score(cases(data / dataset / "test"), timed).figures()["landmarks"]
        errors = [figures[key] for key in ("mean_mm", "median_mm", "max_mm")]
        within = [f"{figures[f'within_{limit}_mm']:.1%}" for limit in (2, 4)]
        counts = f"{figures['flagged']} / {figures['missing']} / {figures['count']}"
        rows.append([f"`{dataset}`", name, *errors, *within, counts, timed.median])
headings = ["Test set", "Locator", "Mean mm", "Median", "Worst", "Within 2 mm", "Within 4 mm"]
table("Landmark error", [*headings, "Flagged / missing / all", "Seconds"], rows)
