import csv
import datetime
import json
import re
import shlex
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from conftest import PROJECT
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import osteoline
from osteoline.cli.main import main
from osteoline.core.compare.bone_loss import BoneLoss, Contour
from osteoline.core.compare.registration import Motion
from osteoline.core.compare.seen import Seen
from osteoline.core.record import Erosion, Measure
from osteoline.io.analysis_file import read_case
from osteoline.io.change.pictures import aligned, subtraction
from osteoline.io.change.plot import plot_svg
from osteoline.training.erosion.lesion_kinds import bite
from osteoline.training.trials.lesions import with_lesion
from osteoline.training.trials.revisits import retaken, with_joint_moved


@pytest.fixture(scope="module")
def narrowed(sample, _analysis, anatomy):
    film = with_joint_moved(sample, _analysis, "MCP4", anatomy, narrowing_mm=0.2)
    return film, osteoline.analyze(film)


@pytest.fixture(scope="module")
def change(sample, _analysis, narrowed):
    return osteoline.compare((sample, _analysis), narrowed, labels=["<a>", "b"], days=[10, 375])


def analyzed(film):
    return film, osteoline.analyze(film)


def values(change, part=0):
    joints = change.parts[part].joints
    return {n: j.space_change_mm for n, j in joints.items() if j.space_change_mm is not None}


def only(analysis, *bones, **fields):
    """The analysis of a few bones, which is quick to compare."""
    part = analysis.parts[0]
    kept = part.model_copy(update={"bones": {n: part.bones[n] for n in bones}, **fields})
    return analysis.model_copy(update={"parts": [kept]})


def write(path, film):
    Image.fromarray(cv2.normalize(film.pixels, None, 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)).save(
        path, "TIFF"
    )
    return str(path)


@given(*[st.complex_numbers(min_magnitude=0.5, max_magnitude=2)] * 3)
def test_a_motion_and_its_inverse_cancel(factor, shift, point):
    motion = Motion(factor, shift)
    assert motion.inverse.after(motion)(point) == pytest.approx(point)
    assert motion.after(motion)(point) == pytest.approx(motion(motion(point)))


def test_planted_narrowing_is_found_in_its_joint_alone(change):
    joints = change.parts[0].joints
    assert joints["MCP4"].space_change_mm == pytest.approx(-0.2, abs=0.01)
    assert [name for name, joint in joints.items() if joint.detected] == ["MCP4"]
    assert {erosion.status for erosion in change.parts[0].erosions} == {"unchanged"}
    assert [visit.days for visit in change.visits] == [0, 365]


def test_a_swap_flips_every_sign_exactly(data):
    films = [data / "hands" / "ra" / f"serial_{name}.png" for name in ("baseline", "13_months")]
    cases = [analyzed(osteoline.read(film)) for film in films]
    forth, back = osteoline.compare(*cases), osteoline.compare(*cases[::-1])
    assert len(values(forth)) >= 9
    assert values(forth) == {name: -value for name, value in values(back).items()}
    assert "rotated" in forth.parts[0].joints["IP1"].reason
    losses = [
        [one.bone_loss.value for one in change.parts[0].erosions if one.status == "unchanged"]
        for change in (forth, back)
    ]
    assert losses[0] == [-loss for loss in losses[1]]


def test_another_machine_and_a_mirrored_film_give_no_change(sample, analysis, rng):
    film = retaken(sample, rng, zoom=0.8, gamma=0.7, noise=0.005)
    change = osteoline.compare((sample, analysis), osteoline.Radiograph(film.pixels[:, ::-1]))
    part = change.parts[0]
    assert len(values(change)) >= 12
    assert max(map(abs, values(change).values())) < 0.03
    assert part.mirrored == [False, True]
    assert {erosion.status for erosion in part.erosions} == {"unchanged"}
    # The second visit's estimated spacing gives way to the first's stated one.
    assert change.spacing_source == analysis.image.spacing_source
    assert np.ptp(part.joints["MCP4"].space_mm) < 0.08


def test_a_crop_is_also_tried_mirrored(data):
    film, start = read_case(data / "mcp_joints" / "test" / "00005a.osteoline.json")
    mirrored = replace(film, pixels=film.pixels[:, ::-1])
    part = osteoline.compare((film, start), (mirrored, start)).parts[0]
    assert part.mirrored == [False, True]
    assert [abs(joint.space_change_mm) < 0.02 for joint in part.joints.values()] == [True]


def test_two_hands_are_paired_by_their_bones(data):
    film, both = analyzed(osteoline.read(data / "hands" / "ra" / "both_sharp_000.jpg"))
    change = osteoline.compare((film, both), osteoline.Radiograph(film.pixels[:, ::-1]))
    assert [part.mirrored for part in change.parts] == [[False, True]] * 2
    assert [part.indices for part in change.parts] == [[0, 1], [1, 0]]
    left, right = ((film, both.model_copy(update={"parts": [part]})) for part in both.parts)
    change = osteoline.compare(left, right)
    assert "another hand" in change.parts[0].reason
    assert not values(change)
    one = osteoline.compare(right, (film, both))
    assert [part.indices for part in one.parts] == [[0, 1], [None, 0]]


def test_a_left_against_a_right_is_refused(sample, analysis):
    left, unknown, right = (
        (sample, only(analysis, "MC4", "PP4", laterality=side)) for side in ("left", None, "right")
    )
    for visits in ([left, right], [unknown, left, right]):
        with pytest.raises(osteoline.OsteolineError, match=r"left hand, but .* right hand"):
            osteoline.compare(*visits)


def test_different_patients_are_refused_without_their_ids(sample):
    with pytest.raises(osteoline.OsteolineError, match="different patient ids") as refusal:
        osteoline.compare(replace(sample, patient="ID-1"), replace(sample, patient="ID-2"))
    assert "ID-" not in str(refusal.value)


def test_dates_leave_only_an_interval(sample, analysis):
    dates = [datetime.date(2019, 3, day) for day in (1, 11, 31)]
    few = only(analysis, "MC4", "PP4")
    change = osteoline.compare(*[(replace(sample, date=date), few) for date in dates])
    assert [visit.days for visit in change.visits] == [0, 10, 30]
    assert [one.value for one in change.parts[0].joints["MCP4"].series] == [0, 0, 0]
    assert "2019-" not in change.model_dump_json()


def test_bad_calls_are_refused(sample, analysis):
    case = sample, analysis
    for visits, options, cause in [
        ([case], {}, "2 to 50 visits"),
        ([case, case], {"days": [1]}, "1 days"),
        ([case, (replace(sample, sha256="0"), analysis)], {}, "not the image that was analyzed"),
        ([case, osteoline.Radiograph(np.zeros((300, 300)))], {}, "Visit 2"),
    ]:
        with pytest.raises(osteoline.OsteolineError, match=cause):
            osteoline.compare(*visits, **options)


def test_a_readers_marks_decide(sample, analysis):
    point = next(m for m in analysis.parts[0].margins if m.bone == "MC4").points[20]

    def visit(**marked):
        marks = [Erosion(bone="MC4", joint="MCP4", point=point, **marked)] if marked else []
        return sample, only(analysis, "MC4", "PP4", erosions=marks)

    def statuses(*visits):
        return [erosion.status for erosion in osteoline.compare(*visits).parts[0].erosions]

    small, large = visit(edited=True, area_mm2=1), visit(edited=True, area_mm2=3)
    assert statuses(visit(), small) == ["new"]
    assert statuses(small, visit()) == ["gone"]
    assert statuses(small, large) == ["grown"]
    assert statuses(visit(), visit(verdict="rejected")) == []
    # The classifier's mark on an unchanged bone is no new erosion.
    assert statuses(visit(), visit(probability=0.6)) == ["unchanged"]


def test_a_planted_erosion_is_new_on_a_real_second_visit(data, anatomy, rng):
    first, (film, labels) = (
        read_case(data / "mcp_joints" / "train" / f"00004{visit}.osteoline.json") for visit in "ab"
    )
    [part] = labels.parts
    joint = next(name for name in part.landmarks if name.startswith("MCP"))
    film = replace(film, spacing_mm=labels.image.spacing_mm)
    eroded, lesion = with_lesion(film, part, joint, anatomy, bite, 1.5, rng)
    assert not osteoline.compare(first, (film, labels)).parts[0].erosions
    [new] = osteoline.compare(first, (eroded, labels)).parts[0].erosions
    [gone] = osteoline.compare((eroded, labels), first).parts[0].erosions
    assert (new.status, gone.status, new.bone) == ("new", "gone", lesion.bone)
    assert new.points[1] == gone.points[0] == pytest.approx(lesion.point, abs=20)
    assert new.bone_loss.value == -gone.bone_loss.value > 0


def test_measures_are_compared_on_one_scale(sample, analysis):
    def visit(length, spacing):
        case = only(analysis, "MC4", "PP4", measures={"m": Measure(value=length, unit="mm", sd=1)})
        size = analysis.image.spacing_mm[0] * spacing
        estimate = {"spacing_mm": (size, size), "spacing_source": "estimated"}
        case.image = analysis.image.model_copy(update=estimate)
        return sample, case

    change = osteoline.compare(visit(50, 1), visit(55, 1.1)).parts[0].measures["m"].change
    assert change.value == pytest.approx(0, abs=0.01)
    assert (change.uncertainty, change.detected) == (pytest.approx(2**0.5, abs=1e-3), False)


def test_each_bone_stays_still_in_its_own_pictures(sample, narrowed, change):
    films = [sample, narrowed[0]]
    for bone, still, moving in (
        ("MC4", np.s_[110:150], np.s_[60:95]),
        ("PP4", np.s_[50:85], np.s_[100:140]),
    ):
        early, late = aligned(change, films, 0, "MCP4", bone)
        difference = np.abs(early.astype(int) - late)[:, 60:130]
        assert difference[still].mean() < 0.4 * difference[moving].mean()
        assert np.ptp(subtraction(change, films, 0, "MCP4", bone), axis=2).max() < 80


def test_the_plot_keeps_names_as_text(change):
    change = change.model_copy(deep=True)
    change.parts[0].joints["<b>&"] = change.parts[0].joints["MCP4"]
    assert {"<b>&", "day 365"} <= set(ElementTree.fromstring(plot_svg(change, 0)).itertext())


def test_the_manuals_examples_run(sample, narrowed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, film in (("baseline.tif", sample), ("year_1.tif", narrowed[0])):
        write(name, film)
    page = (PROJECT / "docs" / "visits.md").read_text("utf-8")
    for command in re.findall(r"^osteoline (.*)", page, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    assert "MCP4 -0." in capsys.readouterr().out
    folder = tmp_path / "change"
    content = json.loads((folder / "change.json").read_bytes())
    assert content["parts"][0]["joints"]["MCP4"]["space_change_mm"] == pytest.approx(-0.2, abs=0.03)
    assert content["visits"][0]["image"]["file"] == "../baseline.tif"
    with (folder / "changes.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 14
    with Image.open(folder / "part1.flicker.gif") as flicker:
        assert flicker.n_frames == 2
    osteoline.save_change(osteoline.load_change(folder / "change.json"), folder / "again.json")
    assert json.loads((folder / "again.json").read_bytes()) == content


def test_the_command_fails_where_nothing_could_be_compared(data, tmp_path, capsys):
    first, second = (str(data / "mcp_joints" / "test" / f"{n}.jpg") for n in ("00005a", "00014a"))
    assert main(["compare", first, second, "-o", str(tmp_path)]) == 1
    assert "nothing could be compared" in capsys.readouterr().err
    assert not values(osteoline.load_change(tmp_path / "change.json"))


def test_the_anatomy_in_a_file_is_never_taken_for_a_folder(sample, analysis, tmp_path):
    analysis.anatomy = str(tmp_path)
    with pytest.raises(osteoline.OsteolineError, match="give its model folder"):
        osteoline.compare((sample, analysis), (sample, analysis))


def test_a_taught_outliner_is_compared_as_the_learned_one(sample, analysis, anatomy):
    later = with_joint_moved(sample, analysis, "MCP4", anatomy, 0.2)
    cases = [(sample, analysis), (later, osteoline.analyze(later))]
    learned = osteoline.compare(*cases)
    for _, one in cases:
        one.methods["outliner"] = "taught"
    assert Seen(sample, analysis, 0, anatomy).is_learned("MC4")
    assert osteoline.compare(*cases) == learned


def test_the_rim_of_an_old_erosion_needs_more_than_a_shifted_mark():
    points = 0.3j * np.arange(40)
    signs = np.tile([1.0, 0, 0, 1, -3], (40, 1))
    loss = SimpleNamespace(signs=lambda *_: signs)
    before = Contour(points, np.where(np.arange(40) < 10, 0.9, 0.02), None, None)
    lost = BoneLoss.evidence(loss, before, before) > 0
    assert not lost[:14].any() and lost[16:].all()
    signs[:, 0] = 2.5
    assert (BoneLoss.evidence(loss, before, before) > 0).all()
