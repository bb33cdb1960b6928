"""The outliners beside scikit-image's snake: error and time on the test sets."""

from functools import partial
from itertools import product

from harness import Timed, data_folder, table
from peers import skimage_snakes

import osteoline
from osteoline import Bone
from osteoline.training.dataset import cases
from osteoline.training.scoring import Scores, start_of

data = data_folder(__doc__)


def prepared(labelled):
    """Each case's film, start, default result and labels."""
    for case in labelled:
        film = case.read()
        start = start_of(case.labels) or osteoline.locate_joints(film)
        yield film, start, osteoline.fit_outlines(film, start), case.labels


def measure(method, inputs):
    scores, timed = Scores(), Timed(method)
    for film, start, default, labels in inputs:
        scores.add(timed(film, start, default), labels, located=False)
    return scores.figures()["outlines"], timed.median


def ours(film, start, default, outliner):
    return osteoline.fit_outlines(film, start, outliner=outliner)


def search_alone(film, start, default):
    result = default.model_copy(deep=True)
    for part in result.parts:
        part.bones = {name: Bone(outline=bone.steps["s1"]) for name, bone in part.bones.items()}
    return result


def peer(film, start, default, **settings):
    return skimage_snakes(film, default, **settings)


tuning = [
    list(prepared(cases(data / "mcp_joints" / "train")[::70])),
    list(prepared(cases(data / "metacarpals" / "train")[::5])),
]
grid = [
    {"sigma_mm": sigma, "alpha": 0.001, "beta": beta, "gamma": gamma, "max_num_iter": rounds}
    for sigma, beta, gamma, rounds in product(
        (0.06, 0.12, 0.25), (0.1, 1, 10), (0.1, 1, 5), (3, 10, 60, 300)
    )
]
best = min(
    grid, key=lambda one: sum(measure(partial(peer, **one), part)[0]["mean_mm"] for part in tuning)
)
print(f"Best of {len(grid)} settings for active_contour on train/: {best}")

methods = {
    "`asm`": partial(ours, outliner="asm"),
    "`gvf`": partial(ours, outliner="gvf"),
    "`learned`, its ASM fit": search_alone,
    "`active_contour` from that fit": partial(peer, **best),
    "`learned` (default)": partial(ours, outliner="learned"),
}
rows = []
for dataset in ("mcp_joints/test", "metacarpals/test", "hand_outlines"):
    inputs = list(prepared(cases(data / dataset)))
    for name, method in methods.items():
        figures, seconds = measure(method, inputs)
        flags = isinstance(method, partial) and method.func is ours
        counts = (
            f"{figures['flagged'] if flags else '-'} / {figures['missing']} / {figures['count']}"
        )
        errors = [figures["mean_mm"], figures["median_mm"], f"{figures['within_0.25_mm']:.1%}"]
        rows.append(
            [f"`{dataset}`", name, *errors, counts, "-" if method is search_alone else seconds]
        )
headings = [
    "Set",
    "Outliner",
    "Mean mm",
    "Median",
    "Within 0.25 mm",
    "Flagged / missing / all",
    "Seconds",
]
table("Outline error", headings, rows)
