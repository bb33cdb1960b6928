"""What a batch redoes, keeps and compares. One real analysis stands in for all, to save time."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from cohorts import rows, tables, write_film, write_films
from test_reading import write_dicom

import osteoline
from osteoline import OsteolineError
from osteoline.cli.main import main
from osteoline.cohort import film_job
from osteoline.cohort.batch import analyze_cohort
from osteoline.core.record.reading import Reading
from osteoline.io.model.files import BUNDLED


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return osteoline.analyze(osteoline.read(write_film(tmp_path_factory.mktemp("one") / "a.bmp")))


@pytest.fixture(autouse=True)
def quick(monkeypatch, real, tmp_path):
    def analyze(radiograph, laterality, start, **_):
        result = (start or real).model_copy(deep=True)
        result.image.file, result.image.sha256 = str(radiograph.path), radiograph.sha256
        result.parts[0].laterality = laterality
        return result

    monkeypatch.setattr(film_job, "analyze", analyze)
    monkeypatch.chdir(tmp_path)


def batch(paths="films", **options):
    return [outcome.status for outcome in analyze_cohort(paths, "out", workers=0, **options)]


def correct(path):
    analysis = osteoline.load(path)
    analysis.readings["AB"] = Reading(note="checked")
    osteoline.save(analysis, path)
    return Path(path).read_bytes()


def test_only_what_changed_is_redone():
    write_films(Path("films"), 3)
    assert batch() == ["analyzed"] * 3
    first = tables(Path("out"))
    Path("out/2.overlay.png").unlink()
    assert batch() == ["unchanged"] * 3
    assert tables(Path("out")) == first
    assert Path("out/2.overlay.png").exists()
    write_film(Path("films/1.bmp"), shift=9)
    assert batch() == ["unchanged", "analyzed", "unchanged"]


@pytest.mark.parametrize("option", [{"spacing": 0.3}, {"laterality": "left"}, {"outliner": "asm"}])
def test_another_option_redoes_the_result(option):
    write_films(Path("films"), 1)
    assert batch() + batch(**option) + batch(**option) == ["analyzed", "analyzed", "unchanged"]


def test_another_model_redoes_the_result():
    write_films(Path("films"), 1)
    shutil.copytree(BUNDLED / "hand", "model")
    assert batch() + batch(anatomy="model") == ["analyzed", "unchanged"]
    shutil.copy("model/prior.npz", "model/more.npz")
    assert batch(anatomy="model") == ["analyzed"]


def test_a_result_of_the_first_release_is_replaced():
    write_film(Path("films/hand.bmp"))
    Path("out").mkdir()
    shutil.copy(Path(__file__).parent / "formats" / "1.osteoline.json", "out/hand.osteoline.json")
    assert batch() == ["analyzed"]


def test_a_moved_archive_is_followed():
    write_films(Path("films"), 1)
    batch()
    Path("films").rename("moved")
    assert batch("moved") + batch("moved") == ["unchanged"] * 2
    assert Path(osteoline.load("out/0.osteoline.json").image.file).is_file()


def test_the_result_of_a_replaced_film_does_not_outlive_it():
    [film, _] = write_films(Path("films"), 2)
    batch()
    film.write_text("no image")
    assert batch() == ["failed", "unchanged"]
    assert not list(Path("out").glob("0.*"))


def test_a_readers_work_outlasts_new_options_and_a_new_image():
    write_films(Path("films"), 1)
    batch()
    work = correct("out/0.osteoline.json")
    assert batch(spacing=0.3) == ["kept"]
    write_film(Path("films/0.bmp"), shift=9)
    assert batch() == ["failed"]
    assert "a reader's work on another image" in rows(Path("out/failures.csv"))[0]["cause"]
    assert Path("out/0.osteoline.json").read_bytes() == work


def test_a_reader_who_saves_during_the_batch_loses_nothing(monkeypatch):
    write_films(Path("films"), 1)
    batch()
    analyze, saved = film_job.analyze, []

    def meanwhile(*arguments, **options):
        saved.append(correct("out/0.osteoline.json"))
        return analyze(*arguments, **options)

    monkeypatch.setattr(film_job, "analyze", meanwhile)
    assert batch(spacing=0.3) == ["failed"]
    assert [Path("out/0.osteoline.json").read_bytes()] == saved


def test_corrections_that_came_from_a_start_are_kept_without_it():
    write_films(Path("films"), 1)
    batch()
    correct("out/0.osteoline.json")
    Path("out").rename("corrected")
    assert batch(start="corrected") + batch() == ["analyzed", "kept"]


def test_namesakes_of_two_runs_do_not_collide():
    films = [write_film(Path(folder, "IM1"), shift) for shift, folder in enumerate("ab")]
    assert [batch(film) for film in films * 2] == [["analyzed"]] * 2 + [["unchanged"]] * 2
    described = {osteoline.load(path).image.file for path in Path("out").glob("*.json")}
    assert described == {str(film.resolve()) for film in films}


def test_corrections_stay_in_the_table_when_a_namesake_joins():
    films = [write_film(Path(folder, "x.bmp"), shift) for shift, folder in enumerate("ab")]
    batch(films[0])
    correct("out/x.osteoline.json")
    assert batch(films) == ["kept", "analyzed"]


@pytest.mark.parametrize("writes", [1, 2, 4, 7])
def test_a_full_disk_stops_the_batch_and_a_rerun_finishes_it(monkeypatch, writes):
    write_films(Path("films"), 2)
    analyze_cohort("films", "whole", workers=0)
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises((OsteolineError, OSError), match="No space left"):
            batch()
    assert batch()[0] == "unchanged"
    assert tables(Path("out")) == tables(Path("whole"))
    assert sorted(os.listdir("out")) == sorted(os.listdir("whole"))  # noqa: PTH208


def test_an_interrupted_or_mistyped_run_leaves_the_tables_whole():
    def interrupt(_, done, total):
        if done == 2:
            raise KeyboardInterrupt

    write_films(Path("films"), 3)
    batch()
    whole = tables(Path("out"))
    with pytest.raises(KeyboardInterrupt):
        batch(progress=interrupt)
    with pytest.raises(OsteolineError, match="flims: No such file"):
        batch("flims")
    assert tables(Path("out")) == whole


def test_other_kinds_of_file_are_listed_with_their_cause():
    write_films(Path("films"), 1)
    write_dicom("films/dose", SOPClassUID="1.2.840.10008.5.1.4.1.1.88.67")
    assert main(["analyze", "films", "-o", "out", "--workers", "0"]) == 0
    write_dicom("films/slice", Modality="CT")
    assert main(["analyze", "films", "-o", "out", "--workers", "0"]) == 1
    assert [tuple(row.values()) for row in rows(Path("out/failures.csv"))] == [
        ("dose", "skipped", "the DICOM file is no image (X-Ray Radiation Dose SR)"),
        ("slice", "skipped", "the DICOM file is a CT image, not a radiograph"),
    ]


@pytest.mark.parametrize(
    "name", ["手 é=1.bmp", os.fsdecode(b"M\xfcller.bmp") if os.name != "nt" else "ü.bmp"]
)
def test_any_file_name_will_do(name):
    try:
        write_film(Path("films", name))
    except OSError:
        pytest.skip("this disk refuses the name")
    for _ in range(2):
        assert main(["analyze", "films", "-o", "out"]) == 0
    [result] = Path("out").glob("*.json")
    assert Path(osteoline.load(result).image.file).is_file()
    assert batch() == ["unchanged"]


def manifest(*lines):
    Path("visits.csv").write_text("\n".join(["file,subject,visit,side,view", *lines]))
    return "visits.csv"


def dicom_films(*headers):
    pixels = osteoline.read(write_film(Path("film.bmp"))).pixels.astype("uint16")
    Path("films").mkdir()
    for number, header in enumerate(headers):
        write_dicom(f"films/{number}", pixels, **header)


def test_oblique_views_give_no_numbers_and_a_manifest_outranks_the_header(monkeypatch):
    monkeypatch.setattr(film_job, "analyze", osteoline.analyze)
    dicom_films({}, {"ViewPosition": "PA", "SeriesDescription": "SECRET hand obl"})
    assert batch() == ["analyzed", "skipped"]
    assert {row["image"] for row in rows(Path("out/joints.csv"))} == {"0"}
    [failure] = rows(Path("out/failures.csv"))
    assert failure["cause"] == "its header calls the view oblique; only PA or AP is measured"
    assert batch(manifest=manifest("0,A,1,,Lateral", "1,A,1,,PA")) == ["skipped", "analyzed"]
    assert batch() == ["unchanged", "skipped"]


def test_other_patient_ids_are_compared_only_on_request():
    dicom_films({"PatientID": "SECRET1"}, {"PatientID": "SECRET2"})
    listing = manifest("0,A,1", "1,A,2")
    assert batch(manifest=listing, ignore_patient_ids=True)[-1] == "compared"
    assert batch(manifest=listing) == ["unchanged", "unchanged", "failed"]
    [failure] = rows(Path("out/failures.csv"))
    assert "lines 2 and 3" in failure["cause"] and "SECRET" not in failure["cause"]
    assert not Path("out/changes/A/changes.csv").exists()


def test_a_readers_file_without_joint_spaces_gets_them_in_the_table_only():
    write_films(Path("films"), 1)
    batch()
    widths = [row["space_mm"] for row in rows(Path("out/joints.csv"))]
    analysis = osteoline.load("out/0.osteoline.json")
    for joint in analysis.parts[0].joints.values():
        joint.space = joint.space_mm = None
    osteoline.save(analysis, "out/0.osteoline.json")
    work = correct("out/0.osteoline.json")
    assert batch() == ["kept"]
    assert [row["space_mm"] for row in rows(Path("out/joints.csv"))] == widths and any(widths)
    assert Path("out/0.osteoline.json").read_bytes() == work
    osteoline.export("out", "exported", "csv")
    assert all(row["space_reason"] for row in rows(Path("exported/joints.csv")))


def test_a_readers_work_beside_the_films_is_pointed_out(capsys):
    write_films(Path("films"), 1)
    main(["analyze", "films", "-o", "films"])
    correct("films/0.osteoline.json")
    main(["analyze", "films", "-o", "films"])
    assert rows(Path("films/readings.csv")) and not capsys.readouterr().err
    main(["analyze", "films", "-o", "out"])
    assert "0.osteoline.json, is not in the tables" in capsys.readouterr().err


def test_a_manifest_groups_visits_by_subject_and_side():
    write_films(Path("films"), 5)
    listing = manifest(
        "0.bmp,A/1,week 10,L",
        "1.bmp,A/1,week 2,L",
        "2.bmp,A/1,week 2,R",
        "3.bmp,B,1,",
        "gone.bmp,B,2,",
    )
    assert batch(manifest=listing) == ["analyzed"] * 5 + ["failed", "compared"]
    [change] = Path("out/changes").glob("A_1-*/left/change.json")
    visits = json.loads(change.read_text())["visits"]
    assert [visit["label"] for visit in visits] == ["week 2", "week 10"]
    keys = ["subject", "baseline_image", "baseline_hand", "image", "hand"]
    changes = rows(Path("out/changes.csv"))
    assert {tuple(map(row.get, keys)) for row in changes} == {("A/1", "1.bmp", "1", "0.bmp", "1")}
    assert any(row["baseline_mm"] for row in changes)
    assert "<h1>A/1: week 2 to week 10</h1>" in change.with_name("report.html").read_text("utf-8")
    assert main(["report", "out/3.osteoline.json", "-o", "3.html"]) == 0
    assert "<h1>B, 1: 3.bmp</h1>" in Path("3.html").read_text("utf-8")
    assert {row["subject"] for row in rows(Path("out/joints.csv"))} == {"A/1", "B", ""}
    first = tables(Path("out"))
    assert batch(manifest=listing)[-1] == "unchanged"
    assert tables(Path("out")) == first
    correct("out/1.osteoline.json")
    assert batch(manifest=listing)[-1] == "compared"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["A,1,", "A,1,", "A,2,"], "line 2 of the manifest needs a side"),
        (["A,1,L", "A,1,L", "A,2,L"], "lines 2 and 3 of the manifest are of one visit"),
        (["A,1,L", "A,2,R"], "no hand was filmed at two visits"),
    ],
)
def test_films_are_never_paired_by_guessing(lines, cause):
    films = write_films(Path("films"), len(lines))
    listing = manifest(*(f"{film},{line}" for film, line in zip(films, lines, strict=True)))
    assert batch([], manifest=listing)[-1] == "failed"
    [failure] = rows(Path("out/failures.csv"))
    assert cause in failure["cause"]
