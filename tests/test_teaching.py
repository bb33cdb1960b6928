import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import PROJECT
from drawn_bones import club, write_cases
from hypothesis import given
from hypothesis import strategies as st

import osteoline
from osteoline import Analysis, AnatomyNotFoundError, Landmark, OsteolineError, Part, Radiograph
from osteoline.cli.main import main
from osteoline.core.geometry import lengths, oriented, rotation
from osteoline.core.outline.polygon import distances
from osteoline.io.model.folder import load_model
from osteoline.training import self_labelling
from osteoline.training.dataset import cases, packed_cases
from osteoline.training.scoring import start_of
from osteoline.training.teaching.alignment import Curve, overlay
from osteoline.training.teaching.lesson import train


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    return folder / "model", train(write_cases(folder / "cases", range(8)), folder / "model")


@pytest.fixture
def dataset(tmp_path):
    return write_cases(tmp_path / "cases", range(7))


def change(path, edit):
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))


def test_the_report_is_cross_validated(trained):
    folder, report = trained
    assert (report.anatomy, report.bones, report.validation.unit) == ("club", {"CLUB": 8}, "mm")
    for _, _, errors in report.validation.rows():
        assert (errors.count, errors.missing) == (8, 0)
        assert errors.mean < 0.1
    assert "cases" not in (folder / "training.json").read_text().replace('"cases"', "")


@pytest.mark.parametrize("mirrored", [False, True])
def test_an_unseen_bone_is_found_on_the_bare_image(trained, mirrored):
    picture, outline, _, ends = club(100, mirrored)
    analysis = osteoline.analyze(Radiograph(picture), anatomy=trained[0])
    [part] = analysis.parts
    assert part.bones["CLUB"].reliable
    assert distances(outline, np.array(part.bones["CLUB"].outline), True).mean() < 0.4
    assert lengths(part.landmark_array(["BASE", "HEAD"]) - ends).max() < 8
    assert analysis.image.spacing_source == "estimated"
    assert analysis.image.spacing_mm[0] == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("outliner", ["taught", "learned", "gvf", "asm"])
def test_every_outliner_starts_from_the_users_landmarks(trained, tmp_path, outliner):
    [case] = cases(write_cases(tmp_path, [101]))
    start = start_of(case.labels)
    [part] = osteoline.analyze(
        case.read(), start=start, anatomy=trained[0], outliner=outliner
    ).parts
    assert distances(club(101)[1], np.array(part.bones["CLUB"].outline), True).mean() < 1


def test_a_mirrored_bone_is_outlined_from_two_landmarks(trained):
    picture, outline, _, ends = club(104, mirrored=True)
    marks = {name: Landmark(point=end) for name, end in zip(("BASE", "HEAD"), ends, strict=True)}
    start = Analysis(anatomy="club", parts=[Part(landmarks=marks)])
    [part] = osteoline.analyze(Radiograph(picture), start=start, anatomy=trained[0]).parts
    assert part.side == "right"
    assert distances(outline, np.array(part.bones["CLUB"].outline), True).mean() < 0.4


def test_other_images_are_refused_and_a_hidden_bone_is_flagged(trained, sample, tmp_path):
    for radiograph in (sample, Radiograph(np.zeros((300, 240)))):
        with pytest.raises(AnatomyNotFoundError, match="no club found"):
            osteoline.analyze(radiograph, anatomy=trained[0])
    [case] = cases(write_cases(tmp_path, [101]))
    picture = club(101)[0]
    picture[120:] = np.random.default_rng(0).normal(70, 4, picture[120:].shape)
    found = osteoline.analyze(Radiograph(picture), start=start_of(case.labels), anatomy=trained[0])
    assert not found.parts[0].bones["CLUB"].reliable


def test_the_commands_take_the_folder(trained, tmp_path, capsys):
    unseen, model = write_cases(tmp_path / "unseen", [102, 103]), str(trained[0])
    assert main(["evaluate", str(unseen), "--anatomy", model, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["outlines"]["mean_mm"] < 0.1
    for name, more in (("bare", []), ("started", ["--start", str(unseen)])):
        out = tmp_path / name
        assert main(["analyze", str(unseen), "-o", str(out), "--anatomy", model, *more]) == 0
        assert osteoline.load(out / "102.osteoline.json").parts[0].bones["CLUB"].reliable


def _swap_ends(content):
    marks = content["parts"][0]["landmarks"]
    marks["BASE"], marks["HEAD"] = marks["HEAD"], marks["BASE"]


def _outline(points):
    return lambda content: content["parts"][0]["bones"]["CLUB"].update(outline=points)


def _rename(name):
    return lambda c: c["parts"][0].update(bones={name: c["parts"][0]["bones"]["CLUB"]})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda content: content.update(anatomy="hip"), "others are of a club"),
        (lambda content: content["image"].update(shape=[200, 240]), "image of"),
        (lambda content: content["image"].update(spacing_mm=[3, 3]), "its spacing"),
        (_rename("CULB"), "CULB on at least 5"),
        (_rename("a/b"), "no usable name"),
        (_swap_ends, "is not where it lies"),
        (_outline([[1, 1], [2, 2]]), "under four points"),
        (_outline([[500, 0], [500, 90], [590, 90], [590, 0]]), "off the image"),
        (_outline([[60, 40], [60, 200], [220, 200], [220, 40]]), "unlike the others"),
        (_outline(np.random.default_rng(0).uniform(0, 200, (60, 2)).tolist()), "in order"),
    ],
)
def test_an_inconsistent_case_is_named(dataset, tmp_path, edit, cause):
    change(dataset / "3.osteoline.json", edit)
    with pytest.raises(OsteolineError, match=cause) as error:
        train(dataset, tmp_path / "model")
    assert "3.osteoline.json" in str(error.value)
    assert not (tmp_path / "model").exists()


def test_too_few_cases_are_named_and_copies_do_not_count(tmp_path, capsys):
    few = write_cases(tmp_path / "few", range(3))
    copy = shutil.copytree(few, tmp_path / "copy")
    assert main(["train", str(few), str(copy), "-o", str(tmp_path / "model")]) == 1
    assert re.search(
        r"at least 5 different images, but found 3: .*0\.osteo", capsys.readouterr().err
    )


def test_its_own_outlines_are_not_passed_off_as_accuracy(trained, dataset, tmp_path):
    for case in cases(dataset)[:5]:
        found = osteoline.analyze(case.read(), anatomy=trained[0])
        osteoline.save(found, tmp_path / "results" / case.source.name)
    assert "5 of the 5 outlines are Osteoline's own" in str(
        train(tmp_path / "results", tmp_path / "m")
    )


def test_only_its_own_output_is_replaced(trained, dataset, tmp_path):
    model = shutil.copytree(trained[0], tmp_path / "model")
    (model / "notes.txt").write_text("mine")
    bundled = shutil.copytree(load_model().folder, tmp_path / "hand")
    for folder in (model, dataset, bundled, model / "notes.txt"):
        with pytest.raises(OsteolineError, match="name a new folder"):
            train(dataset, folder)
    (model / "notes.txt").unlink()
    before = load_model(model).version

    def interrupt(doing, *_):
        if doing.startswith("Learning"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dataset, model, progress=interrupt)
    assert load_model(model).version == before
    code = "import sys; sys.modules['torch'] = None; import osteoline.cli.main as m; m.main()"
    subprocess.run([sys.executable, "-c", code, "train", dataset, "-o", model], check=True)
    assert load_model(model).version != before


@given(st.floats(-2.5, 2.5), st.floats(0.2, 5), st.integers(0, 200))
def test_outlines_are_overlaid_wherever_they_start(turn, size, start):
    outline = oriented(club(0)[1])
    moved = np.roll(outline, start, axis=0) @ (size * rotation(turn)).T + 40
    _, matrix, offset = overlay(Curve(moved, True), Curve(outline, True))
    assert lengths(moved @ matrix.T + offset - np.roll(outline, start, axis=0)).max() < 8


def test_crops_of_a_bundled_bone_are_found_and_whole_hands_still_work(data, tmp_path, sample):
    for case in cases(data / "metacarpals" / "train")[:8]:
        osteoline.save(case.labels, tmp_path / "few" / case.source.name)
    train(tmp_path / "few", tmp_path / "model")
    case = cases(data / "metacarpals" / "train")[-1]
    [crop] = osteoline.analyze(case.read(), anatomy=tmp_path / "model").parts
    truth = np.array(case.labels.parts[0].bones["MC4"].outline)
    assert distances(truth, np.array(crop.bones["MC4"].outline), True).mean() * 0.25 < 0.25
    [hand] = osteoline.analyze(sample, anatomy=tmp_path / "model").parts
    assert len(hand.bones) == 19
    assert hand.joints["MCP4"].space_mm is not None


def test_the_radius_tutorial(data, tmp_path, monkeypatch, capsys):
    page = (PROJECT / "docs" / "training.md").read_text().split("## Tutorial")[1].split("\n## ")[0]
    shutil.copytree(PROJECT / "labels", tmp_path / "labels")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OSTEOLINE_DATA", str(data))
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            assert main(shlex.split(code)[1:]) == 0
    printed = capsys.readouterr().out
    assert float(re.search(r"RADIUS +bare image +15 +0 +0 +(\S+)", printed)[1]) < 0.3
    assert float(re.search(r"mean mm +(\S+)", printed)[1]) < 0.3
    radius = names["analysis"].parts[0].bones["RADIUS"]
    assert radius.reliable
    assert not radius.closed
    assert len(names["analysis"].parts[0].bones) == 20


def test_self_labelling_writes_a_pack(tmp_path, sample, truth):
    (tmp_path / "films").mkdir()
    shutil.copy(sample.path, tmp_path / "films")
    pack = tmp_path / "labels.jsonl.gz"
    self_labelling.main([str(tmp_path), "films", "-o", str(pack), "--outlines"])
    [case] = packed_cases(pack, tmp_path)
    [part], names = case.labels.parts, list(truth.landmarks)
    assert case.image.exists()
    assert "model-labelled" in case.labels.origin
    assert len(part.bones) == 19
    assert np.median(lengths(part.landmark_array(names) - truth.landmark_array(names))) < 10
