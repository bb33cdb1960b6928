"""Rebuild the hand model: `python -m osteoline.training.hand_model DATA -o MODEL_DIR`."""

import shutil
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from osteoline.api import fit_outlines
from osteoline.core.erosion.paper import PAPER_FORMS
from osteoline.core.locate.layouts import PATCH_STEPS_MM
from osteoline.core.outline.learned import SEARCH_LAYOUT, LearnedEvidence
from osteoline.core.outline.outliner import learned_search
from osteoline.core.shape.modes import by_variance
from osteoline.io.files import write_atomically
from osteoline.io.model.arrays import save_arrays
from osteoline.io.model.folder import BUNDLED, Model
from osteoline.io.model.methods import heatmap_locator
from osteoline.training.dataset import Case
from osteoline.training.erosion.fitting import feature_examples, fit_paper, fit_perceptron
from osteoline.training.erosion.scenes import draw_scene
from osteoline.training.hand import scenes
from osteoline.training.hand.data import HandData
from osteoline.training.hand.scenes import Hand
from osteoline.training.hand.statistics import calibrate, learn_prior
from osteoline.training.llm_training import train_llm
from osteoline.training.rebuild import rebuild
from osteoline.training.shape_training import corresponding, learn_bone
from osteoline.training.specimens import Source, Specimen, pick, specimens, with_fits


class Recipe:
    """One public method for each stage. Only the networks import torch."""

    def __init__(
        self, data: HandData, folder: Path, checkpoints: Path, effort: float = 1.0
    ) -> None:
        self.data, self.folder, self.checkpoints, self.effort = data, folder, checkpoints, effort
        if not (folder / "anatomy.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUNDLED / "hand" / "anatomy.json", folder)
        self.anatomy = Model(folder).anatomy

    def finder(self) -> None:
        from osteoline.training.hand.locators import train_finder

        others = self.data.public("pelvis") + self.data.public("metacarpals")[::4]
        films = [case.read().view for case in others + self.data.public("mcp_joints")[::150]]
        train = partial(train_finder, others=films, anatomy=self.anatomy)
        self._two_rounds("finder", train, self._rough_hands(), (6000, 8000), 2e-3)

    def coarse(self) -> None:
        from osteoline.training.hand.locators import train_coarse

        train = partial(train_coarse, anatomy=self.anatomy)
        self._two_rounds("coarse", train, self._rough_hands(), (7000, 9000), 2e-3)

    def patches(self) -> None:
        """The patch networks, the shape prior and the confidence."""
        # The public keypoints are too rough for these networks.
        public, own = self._hands(self.data.landmarks, 0.3), self._own_hands(0.3, adult_repeats=5)
        self._two_rounds(
            "fine", self._patch_trainer("fine"), (public, public * 7 + own), (8000, 20000), 3e-3
        )
        for name in ("wide", "middle", "steady"):
            rounds = (public, public * 20 + own)
            self._two_rounds(name, self._patch_trainer(name), rounds, (8000, 4000), 1.5e-3)
        self._calibrate()
        self._finish_patches(public + self._hands(self.data.landmark_validation, 0.3), own)

    def _patch_trainer(self, name: str) -> Callable[..., bytes]:
        from osteoline.training.hand.locators import train_patches

        # Networks that are trained differently err differently, which their mean gains from.
        jitter = {"steady": (0.05, 0.07, 0.03), "middle": (0.1, 0.09, 0.04)}.get(
            name, (0.17, 0.11, 0.05)
        )
        return partial(
            train_patches, anatomy=self.anatomy, step_mm=PATCH_STEPS_MM[name], jitter=jitter
        )

    def _calibrate(self) -> None:
        hands = self._hands(self.data.landmarks + self.data.own_landmarks("hands"), 1)
        save_arrays(self.folder / "prior.npz", learn_prior(hands, self.anatomy))
        save_arrays(self.folder / "confidence.npz", {"weights": np.zeros(0)})
        unseen = self._hands(self.data.landmark_validation, 0.15)
        weights = calibrate(heatmap_locator(Model(self.folder)), unseen)
        save_arrays(self.folder / "confidence.npz", {"weights": weights})

    def _finish_patches(self, public: list[Hand], own: list[Hand]) -> None:
        """Once the confidence is calibrated, the hands that it needed can be learned from too."""
        for name in PATCH_STEPS_MM:
            self._network(
                name, partial(self._patch_trainer(name), public * 20 + own, rate=1.2e-3), 3500
            )

    def llm(self) -> None:
        hands = self._hands(self.data.landmarks + self.data.own_landmarks("hands"), 0.5)
        save_arrays(self.folder / "llm.npz", train_llm(hands, self.anatomy))

    def shapes(self) -> None:
        whole = self._bones(
            [self.data.radiologist_hand, *self.data.own_outlines, *self.data.public("metacarpals")]
        )
        shapes, profiles = {}, {}
        for name in self.anatomy.bones:
            bones = [bone for bone in whole if bone.name == name and bone.closed]
            shapes[name], profiles[name] = learn_bone(
                bones, corresponding(bones), by_variance(0.995)
            )
        save_arrays(self.folder / "shapes.npz", shapes)
        save_arrays(self.folder / "profiles.npz", profiles)

    def evidence(self) -> None:
        from osteoline.training.hand.evidence import EDGE, SEARCH, train_evidence

        sources = [
            (self._bones(self.data.joints), 0.62),
            (self._bones(self.data.public("metacarpals")), 0.1),
            (self._bones([self.data.radiologist_hand]), 0.08),
            (self._bones(self.data.own_outlines), 0.2),
        ]
        # A first search gives the curves that both networks will really be run along.
        self._network("search", partial(train_evidence, SEARCH, sources, self.anatomy), 3000)
        model = Model(self.folder)
        search = learned_search(
            model.shapes, LearnedEvidence(model.network("search"), SEARCH_LAYOUT)
        )
        sources = [([with_fits(bone, search) for bone in bones], share) for bones, share in sources]
        self._network("search", partial(train_evidence, SEARCH, sources, self.anatomy), 10000)
        self._network("edge", partial(train_evidence, EDGE, sources, self.anatomy), 26000)

    def erosion(self) -> None:
        """The classifiers of the 14 features."""
        rng, outliner = np.random.default_rng(0), Model(self.folder).outliner("learned")
        drawn = (
            draw_scene(pick(self.intact_bones, rng), self.anatomy, outliner, rng, lesion_share=0.3)
            for _ in range(max(round(3000 * self.effort), 100))
        )
        examples = feature_examples(filter(None, drawn))
        features, eroded = (np.concatenate(column) for column in zip(*examples, strict=True))
        save_arrays(self.folder / "erosion.npz", fit_perceptron(features, eroded))
        paper = {name: fit_paper(name, features, eroded) for name in PAPER_FORMS}
        save_arrays(self.folder / "paper_classifiers.npz", paper)

    def texture(self) -> None:
        from osteoline.training.erosion.network import train_erosion_network

        outliner = Model(self.folder).outliner("learned")
        train = partial(train_erosion_network, self.intact_bones, self.anatomy, outliner)
        self._network("texture", train, 15000)
        # Halfway, the network errs differently enough to serve as a second opinion.
        shutil.copy(self.folder / "texture.onnx", self.folder / "texture_second.onnx")
        self._network("texture", train, 19000)

    @cached_property
    def intact_bones(self) -> list[Source]:
        """Adults weigh most, since they are whom the classifiers will meet."""
        hands = [self._outlined(case) for case in self.data.intact_hands]
        adults = [case for case in hands if case.image.parent.name == "adult"]
        young = [case for case in hands if case.image.parent.name != "adult"]
        children = [self._outlined(case) for case in self.data.children]
        groups = [(self.data.clean_joints, 0.48), (adults, 0.14), (young, 0.27), (children, 0.11)]
        return [(self._bones(cases), share) for cases, share in groups if cases]

    def _outlined(self, case: Case) -> Case:
        if any(part.bones for part in case.labels.parts):
            return case
        return Case(case.image, fit_outlines(case.read(), case.labels, anatomy=self.folder))

    def _hands(self, cases: list[Case], finest_mm: float) -> list[Hand]:
        return list(scenes.hands(cases, self.anatomy, finest_mm))

    def _bones(self, cases: list[Case]) -> list[Specimen]:
        return list(specimens(cases, self.anatomy))

    def _own_hands(self, finest_mm: float, adult_repeats: int) -> list[Hand]:
        """Model-labelled hands, the older ones repeated so that they are drawn more often."""
        ages = {
            ("hand_keypoints",): 1,
            ("adolescent", "hand_outlines"): 2,
            ("adult", "ra"): adult_repeats,
        }
        return [
            hand
            for folders, repeats in ages.items()
            for hand in self._hands(self.data.own_landmarks(*folders), finest_mm) * repeats
        ]

    def _rough_hands(self) -> tuple[list[Hand], list[Hand]]:
        public = self._hands(self.data.landmarks, 1) * 3 + self._hands(
            self.data.public("hand_keypoints"), 1
        )
        return public, public + self._own_hands(1, adult_repeats=8)

    def _two_rounds(
        self,
        name: str,
        train: Callable[..., bytes],
        hands: tuple[list[Hand], list[Hand]],
        steps: tuple[int, int],
        second_rate: float,
    ) -> None:
        """First on public labels alone, then with the model-labelled hands too."""
        self._network(name, partial(train, hands[0]), steps[0])
        self._network(name, partial(train, hands[1], rate=second_rate), steps[1])

    def _network(self, name: str, train: Callable[..., bytes], steps: int) -> None:
        onnx = train(
            steps=max(round(steps * self.effort), 1), checkpoint=self.checkpoints / f"{name}.pt"
        )
        write_atomically(self.folder / f"{name}.onnx", onnx)


STAGES = ["finder", "coarse", "patches", "llm", "shapes", "evidence", "erosion", "texture"]


def main(arguments: list[str] | None = None) -> None:
    rebuild(__doc__, HandData, Recipe, STAGES, arguments)


if __name__ == "__main__":
    main()
