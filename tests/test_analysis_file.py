import json
import os
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import osteoline
from osteoline import Analysis, Bone, Landmark, OsteolineError, Part
from osteoline.io import analysis_file
from osteoline.io.change.file import load_change
from osteoline.io.export.tables import JOINTS, joint_rows
from osteoline.io.files import write_atomically

HERE = Path(__file__).parent
SCHEMA = HERE.parent / "docs" / "analysis.schema.json"

points = st.tuples(st.floats(-1e5, 1e5), st.floats(-1e5, 1e5))
landmarks = st.builds(
    Landmark, point=points, confidence=st.none() | st.floats(0, 1), edited=st.booleans()
)
bones = st.builds(Bone, outline=st.lists(points, max_size=5), reason=st.none() | st.text())
parts = st.builds(
    Part,
    side=st.sampled_from(["left", "right", None]),
    landmarks=st.dictionaries(st.text(), landmarks, max_size=3),
    bones=st.dictionaries(st.text(), bones, max_size=3),
)


@given(parts=st.lists(parts, max_size=2))
def test_round_trip_keeps_the_record_and_its_seal(tmp_path_factory, parts):
    path = tmp_path_factory.mktemp("trip") / "a.osteoline.json"
    analysis = analysis_file.sealed(Analysis(parts=parts))
    osteoline.save(analysis, path)
    assert osteoline.load(path) == analysis
    assert not analysis_file.is_readers_work(osteoline.load(path))


def test_the_published_schema_is_current_and_describes_real_output(analysis, tmp_path):
    schema = json.loads(SCHEMA.read_text())
    assert schema == Analysis.model_json_schema()
    osteoline.save(analysis, tmp_path / "a.json")
    jsonschema.validate(json.loads((tmp_path / "a.json").read_text()), schema)


def unknown_fields(value):
    """Those that a record only carries along, as it would a field that has been renamed."""
    if isinstance(value, BaseModel):
        return [*value.model_extra, *unknown_fields(list(vars(value).values()))]
    inner = value.values() if isinstance(value, dict) else value if type(value) is list else []
    return [name for one in inner for name in unknown_fields(one)]


@pytest.mark.parametrize(("name", "is_read"), [("1", False), ("1-read", True)])
def test_a_format_1_file_opens_whole(name, is_read):
    stored = HERE / "formats" / f"{name}.osteoline.json"
    analysis = osteoline.load(stored)
    assert analysis_file.is_readers_work(analysis) == analysis.edited == is_read
    assert not unknown_fields(analysis)
    analysis.image.file = "hand.dcm"
    assert analysis.model_dump(mode="json", exclude_unset=True) == json.loads(stored.read_text())


def test_a_format_1_change_file_opens_whole():
    stored = HERE / "formats" / "1.change.json"
    change = load_change(stored)
    assert not unknown_fields(change)
    for visit in change.visits:
        visit.image.file = Path(visit.image.file).name
    assert change.model_dump(mode="json", exclude_unset=True) == json.loads(stored.read_text())


def test_other_programs_fields_survive_and_the_image_path_is_relative(tmp_path):
    content = {"format": 1, "image": {"file": "films\\a.png"}, "parts": [{"visit": 2}]}
    (tmp_path / "a.json").write_text(json.dumps(content), encoding="utf-8-sig")
    osteoline.save(osteoline.load(tmp_path / "a.json"), tmp_path / "out" / "a.json")
    saved = json.loads((tmp_path / "out" / "a.json").read_text())
    assert (saved["image"]["file"], saved["parts"][0]["visit"]) == ("../films/a.png", 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "par', "not valid JSON"),
        ("[]", "not an Osteoline"),
        ('{"format": 2}', "newer"),
        ('{"format": 1, "kind": "change"}', "a comparison"),
        pytest.param('{"format": 1}' + " " * analysis_file.MAX_BYTES, "at most 50 MB", id="huge"),
        pytest.param("[" * 10**5, "not valid JSON", id="deep"),
        ('{"parts": [{"landmarks": {"MCP2": {"point": [1, NaN]}}}]}', "MCP2.point"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(OsteolineError, match=cause):
        osteoline.load(tmp_path / "a.json")


def test_a_crash_while_saving_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("no space left")

    osteoline.save(Analysis(origin="reader"), tmp_path / "a.json")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        osteoline.save(Analysis(), tmp_path / "a.json")
    assert [osteoline.load(path).origin for path in tmp_path.iterdir()] == ["reader"]


def test_a_file_name_is_no_formula(analysis, tmp_path):
    JOINTS.write(tmp_path / "a.csv", joint_rows(analysis, "=1+1.png"))
    assert (tmp_path / "a.csv").read_text().splitlines()[1].startswith("'=1+1.png,")


def test_a_file_that_another_program_holds_is_named_and_left_whole(tmp_path, monkeypatch):
    def held(source, target):
        raise PermissionError(13, "Access is denied", str(source), None, str(target))

    (tmp_path / "joints.csv").write_text("old")
    monkeypatch.setattr(os, "replace", held)
    with pytest.raises(PermissionError, match=r"close it if another program has it open.*joints"):
        write_atomically(tmp_path / "joints.csv", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
