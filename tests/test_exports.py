import csv
import re
import shlex
import shutil
import sys
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

import osteoline
from osteoline import Analysis, Bone, OsteolineError, Part
from osteoline.cli.main import main
from osteoline.core.record import ImageInfo, Measure, as_points
from osteoline.io.export.formats import FORMATS, export
from osteoline.io.export.regions import Region, regions
from osteoline.io.export.results import Results, summarize
from osteoline.io.radiographs.reading import sha256_of
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

IDENTIFIERS = {"PatientName": "Müller^Zoë", "PatientID": "ID7391", "AccessionNumber": "ACC5521"}


def inside(outline, shape):
    """Pixel centres in a polygon, by another library's rule."""
    polygon, mask = shapely.Polygon(outline), np.zeros(shape, bool)
    top, left, bottom, right = np.clip(polygon.bounds, 0, None).astype(int)
    box = np.s_[top : bottom + 1, left : right + 1]
    rows, columns = np.indices(mask[box].shape)
    mask[box] = shapely.contains_xy(polygon, rows + top, columns + left)
    return mask


def from_dicom(graphic_data):
    return np.reshape(graphic_data, (-1, 2))[:, ::-1] - 0.5


def save_case(folder, analysis, **tags):
    dataset = pydicom.dcmread(SYNTHETIC_HAND)
    with pydicom.config.disable_value_validation():
        dataset.update({"SpecificCharacterSet": "ISO_IR 100", **IDENTIFIERS, **tags})
        dataset.save_as(folder / "film.dcm")
    analysis.image.file = str(folder / "film.dcm")
    analysis.image.sha256 = sha256_of(folder / "film.dcm")
    osteoline.save(analysis, folder / "film.osteoline.json")
    return folder / "film.osteoline.json"


@pytest.fixture(scope="module")
def exported(_analysis, tmp_path_factory):
    """Every format of a hand with a flagged bone, an open contour and a rejected erosion."""
    folder, analysis = tmp_path_factory.mktemp("export"), _analysis.model_copy(deep=True)
    part = analysis.parts[0]
    part.laterality = "right"
    part.bones["DP5"].reliable = False
    part.bones["ARC"] = Bone(outline=[(900, 300), (880, 350), (900, 400)], closed=False)
    part.measures["angle"] = Measure(value=12.5, unit="degrees", lines=[[(700, 600), (800, 650)]])
    for erosion in part.erosions:
        erosion.outline = as_points(
            np.add(erosion.point, [(-9, 0), (0, 7), (9, 0), (0, -5)]) + 0.13
        )
    part.erosions[0].verdict = "rejected"
    case = save_case(
        folder, analysis, PatientBirthDate="1961-02-31", StudyTime="25h", PatientSex="W"
    )
    assert export(case, folder / "out", FORMATS) == []
    return folder / "out", osteoline.load(case).parts[0]


@given(st.lists(st.floats(3, 30), min_size=4, max_size=12), st.floats(-10, 50), st.floats(-10, 60))
def test_a_mask_holds_the_pixels_whose_centres_are_inside(radii, row, column):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False) + 0.1234
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * np.c_[radii] + (row, column)
    mask = np.zeros((40, 50), bool)
    Region(1, "bone", 1, "A", outline, False).paint(mask, 1)
    assert np.array_equal(mask, inside(outline, mask.shape))


def test_masks_number_bones_by_the_anatomy_and_name_them(exported, anatomy):
    folder, part = exported
    bones = np.asarray(Image.open(folder / "film.bones.labels.png"))
    with (folder / "labels.csv").open() as file:
        values = {row["name"]: int(row["value"]) for row in csv.DictReader(file)}
    assert np.unique(bones).tolist() == list(range(19))
    assert values["DP3"] == list(anatomy.bones).index("DP3") + 1
    differing = (bones == values["DP3"]) ^ inside(part.bones["DP3"].outline, bones.shape)
    assert bones.shape == (1680, 1280) and differing.sum() <= 3
    erosions = np.asarray(Image.open(folder / "film.erosions.labels.png"))
    assert np.array_equal(erosions == 2, inside(part.erosions[1].outline, bones.shape))
    assert not (erosions == 1).any()


def test_a_second_hand_and_a_cut_off_shaft_get_masks(tmp_path):
    shaft = Bone(outline=[(39.5, 4.5), (9.5, 4.5), (9.5, 14.5), (39.5, 14.5)], closed=False)
    analysis = Analysis(image=ImageInfo(shape=(40, 20)), parts=[Part(), Part(bones={"PP1": shaft})])
    osteoline.save(analysis, tmp_path / "a.osteoline.json")
    assert export(tmp_path, tmp_path, "masks") == []
    mask = np.asarray(Image.open(tmp_path / "a.bones.labels.png"))
    assert (mask[10:, 5:15] == 102).all() and np.count_nonzero(mask) == 300


def test_pycocotools_reads_the_same_outlines_and_landmarks(exported):
    folder, part = exported
    coco = COCO(folder / "coco.json")

    def named(name):
        return coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(catNms=[name])))

    (bone,), (hand,) = named("MC2"), named("hand")
    assert np.allclose(from_dicom(bone["segmentation"]), part.bones["MC2"].outline)
    mask, expected = coco.annToMask(bone) > 0, inside(part.bones["MC2"].outline, (1680, 1280))
    assert np.allclose(np.argwhere(mask).mean(axis=0), np.argwhere(expected).mean(axis=0), atol=0.3)
    assert bone["area"] == pytest.approx(mask.sum(), rel=0.01)
    index = coco.cats[hand["category_id"]]["keypoints"].index("MCP3")
    x, y, visible = np.reshape(hand["keypoints"], (-1, 3))[index]
    assert (y - 0.5, x - 0.5, visible) == pytest.approx((*part.landmarks["MCP3"].point, 2))
    assert not named("DP5") and len(named("erosion")) == len(part.erosions) - 1


def test_the_structured_report_reads_back_to_the_same_coordinates(exported):
    folder, part = exported
    report = hd.sr.srread(folder / "film.sr.dcm")
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    found = report.content.get_planar_roi_measurement_groups()
    groups = {group.tracking_identifier.removesuffix(", part 1"): group for group in found}
    for name in set(part.bones) - {"DP5", "ARC"}:
        assert np.allclose(from_dicom(groups[name].roi.value)[:-1], part.bones[name].outline)
    assert len(groups) == 18 + len(part.erosions) - 1
    erosion = part.erosions[1]
    group = groups[f"erosion 2 of {erosion.bone}"]
    assert np.allclose(from_dicom(group.roi.value)[:-1], erosion.outline)
    numbers = {one.name.meaning: (one.value, one.unit.value) for one in group.get_measurements()}
    assert numbers["Length"] == (erosion.length_mm, "mm")
    facts = {one.name.meaning: one.value.meaning for one in group.get_qualitative_evaluations()}
    assert (facts["Laterality"], facts["Source of pixel spacing"]) == ("Right", "PixelSpacing")


def test_the_structured_report_holds_spaces_measures_and_open_contours(exported):
    folder, part = exported
    groups = hd.sr.srread(folder / "film.sr.dcm").content.get_image_measurement_groups()
    firsts = {group.tracking_identifier: group.get_measurements()[0] for group in groups}
    joint = part.joints["MCP2"]
    for name, value, lines in [
        ("MCP2", joint.space_mm, list(joint.space.margins.values())),
        ("angle", 12.5, part.measures["angle"].lines),
        ("ARC", 15.08, [part.bones["ARC"].outline]),
    ]:
        number = firsts[f"{name}, part 1"]
        assert number.value == value
        assert np.allclose([from_dicom(one.value) for one in number.referenced_coordinates], lines)


def test_the_segmentation_reads_back_to_the_same_pixels(exported):
    folder, part = exported
    segmentation = hd.seg.segread(folder / "film.seg.dcm")
    source = pydicom.dcmread(SYNTHETIC_HAND)
    assert segmentation.StudyInstanceUID == source.StudyInstanceUID
    assert segmentation.number_of_segments == len(regions(Analysis(parts=[part])))
    erosion = part.erosions[1]
    outlines = {name: part.bones[name].outline for name in ("MC4", "MC5")}
    for name, outline in (outlines | {f"erosion 2 of {erosion.bone}": erosion.outline}).items():
        numbers = segmentation.get_segment_numbers(segment_label=f"{name}, part 1")
        mask = segmentation.get_pixels_by_source_instance([source.SOPInstanceUID], numbers)
        assert (mask[0, ..., 0] != inside(outline, (1680, 1280))).sum() <= 3


def test_headers_of_other_makers_give_objects_that_read_back(data, tmp_path):
    square = Bone(outline=[(19.5, 29.5), (19.5, 49.5), (59.5, 49.5), (59.5, 29.5)])
    for image in sorted((data / "dicom").glob("*.dcm")):
        analysis = Analysis(image=ImageInfo(file=str(image)), parts=[Part(bones={"A": square})])
        osteoline.save(analysis, tmp_path / "a.osteoline.json")
        assert export(tmp_path, tmp_path, "sr,seg") == [], image
        mask = hd.seg.segread(tmp_path / "a.seg.dcm").pixel_array
        assert mask[20:60, 30:50].all() and mask.sum() == 800
        (group,) = hd.sr.srread(tmp_path / "a.sr.dcm").content.get_planar_roi_measurement_groups()
        assert np.allclose(from_dicom(group.roi.value)[:-1], square.outline)


@pytest.mark.parametrize("tags", [{"FrameOfReferenceUID": "1.2.3"}, {"PixelSpacing": None}])
def test_a_header_with_half_a_geometry_gives_a_segmentation(analysis, tmp_path, tags):
    analysis.parts = [Part(bones={"MC2": analysis.parts[0].bones["MC2"]})]
    assert export(save_case(tmp_path, analysis, **tags), tmp_path, "seg") == []
    assert hd.seg.segread(tmp_path / "film.seg.dcm").pixel_array.any()


def test_identifiers_go_into_the_dicom_objects_and_nowhere_else(exported):
    uid = pydicom.dcmread(SYNTHETIC_HAND).SOPInstanceUID
    for path in exported[0].iterdir():
        if path.suffix == ".dcm":
            dataset = pydicom.dcmread(path)
            assert {tag: dataset.get(tag) for tag in IDENTIFIERS} == IDENTIFIERS
        else:
            assert not re.search(f"ller\\^Zo|ID7391|ACC5521|{uid}".encode(), path.read_bytes())


def test_bad_files_are_named_and_the_rest_is_written(analysis, tmp_path, capsys):
    case = save_case(tmp_path, analysis, StudyInstanceUID="")
    (tmp_path / "cut.osteoline.json").write_text(case.read_text()[:99])
    analysis.image.sha256 = "0"
    osteoline.save(analysis, tmp_path / "other.osteoline.json")
    Image.new("L", (32, 32)).save(tmp_path / "plain.png")
    osteoline.save(Analysis(), tmp_path / "plain.osteoline.json")
    out = tmp_path / "out"
    assert main(["export", str(tmp_path), "-o", str(out), "--format", "csv,sr"]) == 1
    causes = ["not valid JSON", "no StudyInstanceUID", "not the image", "no DICOM file"]
    lines = capsys.readouterr().err.splitlines()
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))
    assert len((out / "hands.csv").read_text().splitlines()) == 3
    assert (out / "failures.csv").read_text().splitlines()[1].startswith("cut,failed")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes a name that is no Unicode")
def test_an_odd_file_name_keeps_its_subject(analysis, tmp_path):
    stem = "-M\udcfcller"
    analysis.image.file = str(shutil.copy(SYNTHETIC_HAND, tmp_path / f"{stem}.dcm"))
    osteoline.save(analysis, tmp_path / f"{stem}.osteoline.json")
    with Results(tmp_path) as results:
        results.add(summarize(analysis), image=f"{stem}.dcm", subject="S7")
    assert export(tmp_path, tmp_path / "out", "csv,overlay,report,masks,coco") == []
    assert "'-M?ller.dcm,S7," in (tmp_path / "out" / "hands.csv").read_text()


def test_mistakes_get_an_error_that_says_what_to_do(tmp_path):
    for path, formats, message in [
        (tmp_path, "csv", "holds no analysis files"),
        (SYNTHETIC_HAND, "csv", "is an image"),
        (tmp_path / "none", "csv", "no such file"),
        (tmp_path, "xml", "choose from csv"),
    ]:
        with pytest.raises(OsteolineError, match=message):
            export(path, tmp_path / "out", formats)


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("films").mkdir()
    shutil.copy(SYNTHETIC_HAND, "films/hand.dcm")
    Path("visits.csv").write_text("file,subject,visit\nfilms/hand.dcm,S7,baseline\n")
    main(["analyze", "films", "-o", "results", "--manifest", "visits.csv", "--workers", "1"])
    page = (Path(__file__).parent.parent / "docs" / "outputs.md").read_text("utf-8")
    for command in re.findall(r"^    osteoline (.*)", page, re.MULTILINE):
        assert main(shlex.split(command, comments=True)) == 0
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})
    assert Path("hand.html").exists() and Path("reports/hand.report.html").exists()
    assert "S7,baseline" in Path("exported/joints.csv").read_text()
    assert Path("exported/joints.csv").read_bytes() == Path("results/joints.csv").read_bytes()
    with pytest.raises(OsteolineError, match="tables of a batch"):
        export("results", "results", "csv")
