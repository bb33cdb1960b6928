from pathlib import Path

import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom.fileset import FileSet
from test_reading import write_dicom

from osteoline import OsteolineError, read
from osteoline.io.radiographs.inputs import gather

STUDY = {"PatientID": "1", "PatientName": "A", "StudyDate": "20240101", "StudyTime": "1200"}
STUDY |= {"StudyID": "1", "StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.3", "Modality": "CR"}


def stems(*paths):
    return [one.stem for one in gather(list(paths))[0]]


def test_equal_names_get_results_of_their_own(tmp_path):
    names = ("a/x.png", "b/x.png", "b/y.png", "b/y.dcm", "b/z.png", "b/z.png")
    assert stems(*(tmp_path / name for name in names)) == ["a/x", "b/x", "y.png", "y.dcm", "z"]


@given(st.sets(st.from_regex(r"([ab]/){0,2}[xX](\.png|\.dcm|\.png\.dcm)?", fullmatch=True)))
def test_no_two_files_share_a_stem_on_any_disk(names):
    assert len({stem.lower() for stem in stems(*map(Path, names))}) == len(names)


def test_a_dicomdir_stands_for_the_files_that_it_lists(tmp_path):
    disc, files = tmp_path / "disc", FileSet()
    for number in (1, 2):
        path = write_dicom(tmp_path / "a.dcm", SeriesNumber=1, InstanceNumber=number, **STUDY)
        files.add(pydicom.dcmread(path))
    files.write(disc)
    listed = [f"PT000000/ST000000/SE000000/IM00000{number}" for number in (0, 1)]
    assert stems(disc) == listed
    (disc / "viewer.png").touch()
    # In two steps, for disks that ignore case.
    (disc / "PT000000").rename(disc / "moved").rename(disc / "pt000000")
    assert stems(disc / "DICOMDIR") == [name.replace("PT", "pt") for name in listed]
    (disc / "DICOMDIR").write_text("cut short")
    with pytest.raises(OsteolineError, match="DICOMDIR is damaged"):
        stems(disc / "DICOMDIR")


@pytest.mark.parametrize("implicit", [True, False])
def test_dicom_without_a_suffix_or_a_preamble_is_found(tmp_path, implicit):
    whole = write_dicom(tmp_path / "whole")
    bare = pydicom.Dataset(dict(pydicom.dcmread(whole).items()))
    bare.save_as(tmp_path / "bare", implicit_vr=implicit, little_endian=True)
    (tmp_path / "README").write_text("no film")
    assert stems(tmp_path) == ["bare", "whole"]
    assert (read(tmp_path / "bare").pixels == read(whole).pixels).all()


def test_linked_folders_are_followed_once(tmp_path, links):
    for name in ("study", "archive"):
        (tmp_path / name).mkdir()
    (tmp_path / "archive" / "a.png").touch()
    (tmp_path / "archive" / "loop").symlink_to(tmp_path / "study")
    (tmp_path / "study" / "visit").symlink_to(tmp_path / "archive")
    (tmp_path / "study" / "lost.dcm").symlink_to(tmp_path / "gone")
    assert stems(tmp_path / "study") == ["lost", "visit/a"]
