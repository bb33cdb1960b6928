"""The experiments of Langs 2003, section 2.6: 30 training hands, scored on the test set."""

import time
from dataclasses import replace

import numpy as np
from harness import data_folder, table

from osteoline.core.geometry import lengths
from osteoline.io.model.folder import load_model
from osteoline.training.dataset import cases
from osteoline.training.hand import scenes
from osteoline.training.llm_training import LlmSettings, train_llm

data, model = data_folder(__doc__) / "hand_landmarks", load_model()
anatomy, standard = model.anatomy, LlmSettings()
hands = list(scenes.hands(cases(data / "train")[1::2][:30], anatomy, 0.5))
tests = [(model.finder(case.read().view)[0].view, case.labels) for case in cases(data / "test")]
# The paper's twelve points: the tip, MCP and CMC of the four fingers.
groups = {
    kind: anatomy.indices([f"{kind}{ray}" for ray in range(2, 6)]) for kind in ("TIP", "MCP", "CMC")
}
twelve = np.concatenate(list(groups.values()))


def errors(locator, use_neighbours=True):
    """(steps, hands, landmarks) millimetres."""
    found = [
        [
            lengths(frame.to_pixels(points) - labels.parts[0].landmark_array(anatomy.names))
            * labels.image.spacing_mm[0]
            for points in locator.estimates(frame, use_neighbours)
        ]
        for frame, labels in tests
    ]
    return np.swapaxes(found, 0, 1)


def both(values):
    return f"{values.mean():.2f} / {np.median(values):.2f}"


started = time.perf_counter()
locator = train_llm(hands, anatomy)
print(f"Training took {time.perf_counter() - started:.0f} s. Errors are mean / median in mm.")
linked, alone = errors(locator), errors(locator, use_neighbours=False)
steps = {
    "Global gLLM": alone[0],
    "One iteration, gLLM alone": alone[1],
    "One iteration, iLLM and gLLM": linked[1],
    "Four iterations, gLLM alone": alone[-1],
    "Four iterations, iLLM and gLLM": linked[-1],
}
table(
    "LLM steps",
    ["Step", "The paper's 12 points", *groups, "All 37"],
    [
        [name, *(both(e[:, i]) for i in (twelve, *groups.values())), both(e)]
        for name, e in steps.items()
    ],
)
variants = {f"Units: {units}": replace(standard, units=units) for units in (1, 2, 4, 8, 16)}
variants["Units: 4, fixed orientations"] = replace(standard, chosen_angles=False)
variants["Units: 4, Delaunay graph"] = replace(standard, delaunay=True)
results = {name: errors(train_llm(hands, anatomy, settings)) for name, settings in variants.items()}
table(
    "LLM settings",
    ["Setting", "Global step", "Four iterations"],
    [[name, both(e[0][:, twelve]), both(e[-1][:, twelve])] for name, e in results.items()],
)
cells = [
    f"{name} {error:.2f}"
    for name, error in zip(anatomy.names, linked[-1].mean(axis=0), strict=True)
]
print("\nMean error per landmark:", ", ".join(cells))
