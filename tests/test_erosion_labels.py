import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from sklearn.metrics import roc_auc_score

import osteoline
from osteoline import Analysis, OsteolineError, Part
from osteoline.cli.main import main
from osteoline.core.record import Erosion
from osteoline.io.coco_erosions import read_coco_erosions
from osteoline.training.dataset import Case
from osteoline.training.erosion.labels import erosion_cases
from osteoline.training.erosion.lesion_kinds import bite
from osteoline.training.erosion.scoring import ErosionTally, auroc
from osteoline.training.trials.lesions import with_lesion


def write_coco(path, shapes, size=(40, 60), images=("a.bmp",)):
    names = sorted({name for _, name, _ in shapes})
    content = {
        "images": [
            {"id": i, "file_name": name, "height": size[0], "width": size[1]}
            for i, name in enumerate(images)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(names)],
        "annotations": [
            {"image_id": image, "category_id": names.index(name), "segmentation": shape}
            for image, name, shape in shapes
        ],
    }
    path.write_text(json.dumps(content), "utf-8-sig")
    return path


def encoded(mask):
    runs = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def test_masks_and_polygons_give_the_same_place(tmp_path):
    mask = np.zeros((40, 60))
    mask[10:15, 30:41] = 1
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=0, append=1))
    plain = {"size": [40, 60], "counts": np.diff(changes, prepend=0).tolist()}
    shapes = [encoded(mask), plain, [[30, 10, 41, 10, 41, 15, 30, 15]]]
    coco = write_coco(tmp_path / "c.json", [(0, "BE", shape) for shape in shapes])
    [labels] = read_coco_erosions(coco, {})
    assert [erosion.point for erosion in labels.parts[0].erosions] == [(12, 35)] * 3


def test_categories_must_be_named(tmp_path):
    triangle = [[1, 1, 9, 1, 9, 9]]
    coco = write_coco(tmp_path / "c.json", [(0, name, triangle) for name in ("A", "B", "C")])
    with pytest.raises(OsteolineError, match="categories 'B', 'C' mean"):
        read_coco_erosions(coco, {"A": "erosion"})
    with pytest.raises(OsteolineError, match="but not 'yes'"):
        read_coco_erosions(coco, {"A": "yes"})
    [labels] = read_coco_erosions(coco, {"A": "erosion", "B": "doubtful", "C": "other"})
    assert [erosion.reason for erosion in labels.parts[0].erosions] == [None, "doubtful"]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [([], "no polygon"), (encoded(np.ones((9, 9))), "image's size"), ("box", "not COCO")],
)
def test_a_bad_label_is_named(tmp_path, shape, cause):
    with pytest.raises(OsteolineError, match=cause):
        read_coco_erosions(write_coco(tmp_path / "c.json", [(0, "BE", shape)]), {})


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_auroc_is_scikit_learns(eroded, clean):
    expected = roc_auc_score([1] * len(eroded) + [0] * len(clean), eroded + clean)
    assert auroc(np.array(eroded), np.array(clean)) == pytest.approx(expected)


def test_labels_without_names_find_their_joints(analysis, truth):
    [part] = analysis.parts
    labels = [Erosion(point=erosion.point) for erosion in truth.erosions]
    missed = Erosion(point=next(m for m in part.margins if m.joint == "MCP4").points[9])
    doubtful = Erosion(point=part.landmarks["DIP2"].point, reason="doubtful")
    wrist = Erosion(point=part.landmarks["LUNATE"].point)
    tally = ErosionTally()
    tally.add(analysis, Analysis(parts=[Part(erosions=[*labels, missed, doubtful, wrist])]))
    figures = tally.figures()
    assert [figures[key] for key in ("count", "eroded", "lesions_found")] == [13, 4, 3]
    assert (figures["sensitivity"], figures["specificity"]) == (0.75, 1)


def test_unread_automatic_marks_are_no_labels(analysis, tmp_path):
    assert not erosion_cases([Case(tmp_path, analysis)])
    analysis.parts[0].erosions[0].verdict = "accepted"
    assert erosion_cases([Case(tmp_path, analysis)])


def test_one_command_trains_and_validates_on_coco_masks(
    sample, truth, anatomy, rng, tmp_path, capsys
):
    shapes, images = [], [f"{index}.bmp" for index in range(5)]
    for index, name in enumerate(images):
        film, lesion = with_lesion(sample, truth, "MCP3", anatomy, bite, 1.8, rng)
        cv2.imwrite(tmp_path / name, cv2.normalize(film.pixels, None, 0, 255, cv2.NORM_MINMAX, 0))
        masks = np.zeros((4, *film.pixels.shape), np.uint8)
        cv2.fillPoly(masks[3], [np.array(lesion.outline, np.int32)[:, ::-1]], 1)
        for mask, erosion in zip(masks, truth.erosions, strict=False):
            cv2.circle(mask, np.array(erosion.point, int)[::-1].tolist(), 11, 1, -1)
        shapes += [(index, "Sharp", encoded(mask)) for mask in masks]
    write_coco(tmp_path / "labels.json", shapes, sample.pixels.shape, images)
    labels = ["--coco", "labels.json", "--names", "Sharp=erosion"]
    model = str(tmp_path / "model")
    assert main(["train", str(tmp_path), "-o", model, *labels]) == 0
    assert (tmp_path / "model" / "texture.onnx").exists()
    assert "erosions after" in capsys.readouterr().out
    assert main(["evaluate", str(tmp_path), "--anatomy", model, "--json", *labels]) == 0
    figures = json.loads(capsys.readouterr().out)["erosions"]
    assert figures["eroded"] == 20
    assert figures["sensitivity"] >= 0.9
    assert figures["specificity"] >= 0.95
    own, bundled = (osteoline.analyze(sample, anatomy=one) for one in (model, "hand"))
    assert own.parts[0].margins != bundled.parts[0].margins
