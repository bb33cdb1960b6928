import shutil
from pathlib import Path

import numpy as np
import pytest

import osteoline
from osteoline import Analysis, Bone, Landmark, OsteolineError, Part
from osteoline.core.geometry import lengths
from osteoline.core.view import grid
from osteoline.io.model.folder import BUNDLED
from osteoline.training.dataset import Case
from osteoline.training.erosion.planting import Lesion, notched, plant
from osteoline.training.hand.data import HELD_OUT_FILMS, HandData
from osteoline.training.hand_model import Recipe
from osteoline.training.scoring import Scores, outline_errors

LABELS = Path(__file__).parent.parent / "labels"


def square(half, closed=True):
    return Bone(outline=[(-half, -half), (half, -half), (half, half), (-half, half)], closed=closed)


def test_outline_error_is_two_way_only_for_closed_references():
    spacing = np.array([0.5, 0.5])
    one_way = outline_errors(square(22), square(20, closed=False), spacing)
    np.testing.assert_allclose(one_way, 1)
    assert outline_errors(square(22), square(20), spacing).max() == pytest.approx(2**0.5, abs=0.05)


def test_flagged_and_missing_results_are_counted():
    marks = {name: Landmark(point=(0, 0)) for name in ("MCP2", "MCP3")}
    found = Part(landmarks={"MCP2": Landmark(point=(3, 4), reliable=False)})
    scores = Scores()
    scores.add(Analysis(parts=[found]), Analysis(parts=[Part(landmarks=marks)]), located=True)
    figures = scores.figures()["landmarks"]
    assert [figures[key] for key in ("count", "flagged", "missing", "mean_mm")] == [2, 1, 1, 5]


def test_a_planted_lesion_takes_bone_and_leaves_the_rest():
    turn = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    outline = 100 + 60 * np.stack([np.cos(turn), np.sin(turn)], axis=1)
    before = np.where(lengths(grid((201, 201), 1)) < 60, 200, 50).astype(np.float32)
    pixels, lesion = before.copy(), Lesion(outline[0], 15, np.zeros(3), loss=0.8, rim=0)
    plant(pixels, outline, lesion, 0.1)
    assert pixels[152, 100] == pytest.approx(80, abs=1)
    np.testing.assert_array_equal(pixels[:140], before[:140])
    np.testing.assert_allclose(notched(outline, True, lesion)[0], (145, 100), atol=0.7)


def test_own_labels_hold_no_test_or_held_out_film():
    data = HandData(Path("data"), LABELS)
    own = data.own_outlines + data.own_landmarks("hands", "hand_keypoints", "hand_outlines")
    files = {case.image.relative_to("data").as_posix() for case in own}
    assert not files & set(HELD_OUT_FILMS)
    assert not any("/test/" in file for file in files)
    assert all("model-labelled" in case.labels.origin for case in own)
    assert sum(len(case.labels.parts) for case in data.own_outlines) >= 100


def test_the_bundled_models_stay_small():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 25e6


def test_rebuilt_shapes_and_classifier_work_from_a_model_folder(data, tmp_path, sample):
    class FewHands(HandData):
        @property
        def own_outlines(self) -> list[Case]:
            return super().own_outlines[::10]

        children = ()

        @property
        def intact_hands(self) -> list[Case]:
            return self.own_outlines

        @property
        def clean_joints(self) -> list[Case]:
            return super().clean_joints[::20]

    folder = shutil.copytree(BUNDLED / "hand", tmp_path / "model")
    (folder / "erosion.npz").unlink()
    with pytest.raises(OsteolineError, match=r"has no erosion\.npz"):
        osteoline.analyze(sample, anatomy=folder, classifier="features")
    recipe = Recipe(FewHands(data, LABELS), folder, tmp_path, effort=0.04)
    recipe.shapes()
    recipe.erosion()
    joints = osteoline.analyze(sample, anatomy=folder, classifier="features").parts[0].joints
    assert joints["MCP2"].erosion_probability > 0.5 > joints["MCP3"].erosion_probability
