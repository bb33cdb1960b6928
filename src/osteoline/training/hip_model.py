"""Rebuild the hip model: `python -m osteoline.training.hip_model DATA -o MODEL_DIR`."""

import json
import re
import shutil
from functools import cached_property
from pathlib import Path

import numpy as np

from osteoline.core.anatomy import Anatomy
from osteoline.core.geometry import Array
from osteoline.io.files import write_atomically
from osteoline.io.model.arrays import save_arrays
from osteoline.io.model.folder import BUNDLED, Model
from osteoline.io.model.methods import heatmap_locator
from osteoline.training.hip import paper as hip_paper
from osteoline.training.hip import shapes as hip_shapes
from osteoline.training.hip.data import VALIDATION, HipData, Pelvis
from osteoline.training.rebuild import rebuild

# Steps without the validation films, then with them.
STEPS = {
    "finder": (1400, 1500),
    "coarse": (1800, 2400),
    "patch": (1800, 2700),
    "search": (2300, 3600),
    "edge": (1400, 2700),
}
_RATES = (4e-3, 3e-3)


class Recipe:
    """One public method for each stage. Only the networks import torch."""

    def __init__(self, data: HipData, folder: Path, checkpoints: Path, effort: float = 1.0) -> None:
        self.data, self.folder, self.checkpoints, self.effort = data, folder, checkpoints, effort
        if not (folder / "anatomy.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUNDLED / "hip" / "anatomy.json", folder)
        self.anatomy = Model(folder).anatomy

    @cached_property
    def pelvises(self) -> list[Pelvis]:
        return self.data.pelvises(self.anatomy)

    def template(self) -> None:
        self.anatomy = hip_shapes.measured(self.anatomy, self.data.cases)
        write_atomically(self.folder / "anatomy.json", _as_json(self.anatomy).encode())

    def shapes(self) -> None:
        pelvises = self.pelvises
        shapes = hip_shapes.learn_shapes(pelvises, self.data.bare_femurs(), self.anatomy)
        save_arrays(self.folder / "shapes.npz", shapes)
        save_arrays(self.folder / "prior.npz", hip_shapes.learn_prior(pelvises, self.anatomy))
        places = hip_shapes.learn_places(pelvises, shapes, self.anatomy)
        save_arrays(self.folder / "places.npz", places)

    def paper(self) -> None:
        hip_paper.write_models(self.pelvises, self.anatomy, self.folder)

    def networks(self) -> None:
        """Once the confidence is calibrated, the films that it needed can be learned from too."""
        for name in STEPS:
            self.network(name, 0)
        self.calibrate()
        for name in STEPS:
            self.network(name, 1)

    def network(self, name: str, round_: int) -> None:
        from osteoline.training.hip import networks as hip_nets

        pelvises = [one for one in self.pelvises if round_ or one.case not in VALIDATION]
        steps = max(round(STEPS[name][round_] * self.effort), 1)
        run = hip_nets.Run(steps, self.checkpoints / f"{name}.pt", _RATES[round_])
        if name == "finder":
            onnx = hip_nets.train_finder(pelvises, self.data.other_films(), self.anatomy, run)
        elif name == "coarse":
            onnx = hip_nets.train_coarse(pelvises, self.anatomy, run)
        elif name == "patch":
            onnx = hip_nets.train_patch(pelvises, self.anatomy, run)
        else:
            model = Model(self.folder)
            places = model.arrays("places", dict[str, Array])
            task = hip_nets.STRIP_TASKS[name]
            onnx = hip_nets.train_strips(task, pelvises, model.shapes, places, run)
        write_atomically(self.folder / f"{name}.onnx", onnx)

    def calibrate(self) -> None:
        save_arrays(self.folder / "confidence.npz", {"weights": np.zeros(0)})
        unseen = [pelvis for pelvis in self.pelvises if pelvis.case in VALIDATION]
        weights = hip_shapes.calibrate(heatmap_locator(Model(self.folder)), unseen)
        save_arrays(self.folder / "confidence.npz", {"weights": weights})


def _as_json(anatomy: Anatomy) -> str:
    """With each landmark and bone on a line of its own."""
    text = json.dumps({"format": 1} | anatomy.model_dump(exclude_defaults=True), indent=2)
    return re.sub(r"\n {6,}|\n {4}(?=[]}])", " ", text) + "\n"


STAGES = ["template", "shapes", "paper", "networks"]


def main(arguments: list[str] | None = None) -> None:
    rebuild(__doc__, HipData, Recipe, STAGES, arguments)


if __name__ == "__main__":
    main()
