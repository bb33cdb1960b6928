import csv
import json

import pytest

from osteoline import OsteolineError
from osteoline.core.grading import SCALES
from osteoline.core.record import Analysis, Erosion, Joint, Measure, Part
from osteoline.core.record.change import (
    Change,
    Difference,
    ErosionChange,
    JointChange,
    MeasureChange,
    PartChange,
    Visit,
)
from osteoline.core.record.reading import Grades, Reading
from osteoline.io.export.changes import write_change_tables
from osteoline.io.export.results import TABLES, Results, summarize
from osteoline.io.export.tables import joint_rows

RELEASED = (
    "image,hand,side,laterality,joint,erosion_probability,erosion_extent,erosions,eroded_length_mm,"
    "reason,edited,spacing_row_mm,spacing_column_mm,spacing_source,spacing_error,"
)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def written(tmp_path):
    def write(analysis, table, **names):
        with Results(tmp_path) as results:
            results.add(json.loads(json.dumps(summarize(analysis))), **{"image": "a.dcm"} | names)
        return rows(tmp_path / table)

    return write


def test_the_dictionary_explains_every_header_and_units_are_in_them(analysis, written, tmp_path):
    dictionary = written(analysis, "dictionary.csv")
    assert (tmp_path / "joints.csv").read_text().startswith(RELEASED)
    for path in set(tmp_path.glob("*.csv")) - {tmp_path / "dictionary.csv"}:
        header = path.read_text().splitlines()[0].split(",")
        assert header == [row["column"] for row in dictionary if row["table"] == path.name]
    assert all(len(set(table.names)) == len(table.names) for table in TABLES)
    for row in dictionary:
        assert row["meaning"]
        assert row["unit"] in ("", "share") or row["column"].endswith("_" + row["unit"])


def test_joints_hands_and_lesions_agree_and_leave_out_a_rejected_erosion(analysis, written):
    first, *kept = analysis.parts[0].erosions
    first.verdict = "rejected"
    lesions, (hand,) = written(analysis, "lesions.csv"), written(analysis, "hands.csv")
    joints = written(analysis, "joints.csv")
    assert [(float(r["row_px"]), float(r["column_px"])) for r in lesions] == [e.point for e in kept]
    assert lesions[0]["lesion"] == "2"
    assert int(hand["erosions"]) == sum(int(row["erosions"]) for row in joints) == len(kept)
    assert float(hand["eroded_length_mm"]) == pytest.approx(sum(e.length_mm for e in kept))
    assert [row["joint"] for row in joints if row["edited"] == "yes"] == [first.joint]


def test_totals_say_how_many_joints_they_cover(analysis, written):
    part = analysis.parts[0]
    part.joints["DIP5"] = Joint(reason="DP5 is flagged")
    part.erosions.append(Erosion(point=(5, 5), edited=True))
    (hand,) = written(analysis, "hands.csv")
    assert (hand["joints"], hand["joints_measured"], hand["erosions_elsewhere"]) == (
        "14",
        "13",
        "1",
    )
    row = written(analysis, "joints.csv")[-1]
    assert row["erosions"] == row["eroded_area_mm2"] == row["space_mm"] == row["space_closed"] == ""
    part.joints = {name: Joint(reason="flagged") for name in part.joints}
    (hand,) = written(analysis, "hands.csv")
    assert (hand["joints_measured"], hand["erosions"], hand["eroded_length_mm"]) == ("0", "", "")


@pytest.mark.parametrize("anatomy_name", ["hand", "a user's own"])
def test_an_edited_outline_shows_at_a_joint_without_numbers(analysis, anatomy_name):
    analysis.anatomy, part = anatomy_name, analysis.parts[0]
    part.joints["MCP3"] = Joint(reason="PP3 is flagged")
    part.margins = [margin for margin in part.margins if margin.joint != "MCP3"]
    part.bones["MC3"].edited = True
    assert [row["joint"] for row in joint_rows(analysis, "") if row["edited"] == "yes"] == ["MCP3"]


def test_grades_and_their_totals(analysis, written):
    whole = {name: dict.fromkeys(scale.sites, 1) for name, scale in SCALES.items()}
    analysis.parts[0].grades = {
        "A": Grades(**whole, blinded=True),
        "B": Grades(erosion={"MCP2": 3, "ulna": None}),
    }
    grades = written(analysis, "grades.csv")
    assert len(grades) == 33
    assert [(row["site"], row["grade"]) for row in grades[31:]] == [("MCP2", "3"), ("ulna", "")]
    columns = ["erosion_total", "narrowing_total", "total", "sites", "partial", "blinded"]
    assert [[row[name] for name in columns] for row in written(analysis, "readings.csv")] == [
        ["16", "15", "31", "31", "no", "yes"],
        ["3", "", "3", "1", "yes", "no"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@SUM(A1)", "\t=1", '=A1,"ü"\n2'])
def test_users_text_is_no_formula(written, text):
    analysis = Analysis(readings={text: Reading(note=text)})
    (row,) = written(analysis, "readings.csv", image=text, subject=text)
    assert {row[name] for name in ("image", "subject", "reader", "note")} == {"'" + text}


def test_lengths_and_angles_have_columns_of_their_own(written):
    measures = {
        "offset": Measure(value=-4.5, unit="mm", point=(3, 4), note="at the detector"),
        "angle": Measure(value=128, unit="degrees"),
        "head": Measure(unit="mm", reason="an implant"),
    }
    table = written(Analysis(anatomy="hip", parts=[Part(measures=measures)]), "measures.csv")
    assert [(r["value_mm"], r["value_degrees"], r["column_px"], r["reason"]) for r in table] == [
        ("-4.5", "", "4.0", ""),
        ("", "128.0", "", ""),
        ("", "", "", "an implant"),
    ]


def test_changes_have_a_row_for_each_later_visit_and_for_a_refusal(tmp_path):
    series = [Difference(value=value, detected=value < -0.2) for value in (0, -0.1, -0.3)]
    part = PartChange(
        joints={"MCP2": JointChange(series=series, erosion_status="new")},
        measures={"angle": MeasureChange(unit="degrees", change=series[2], series=series)},
        erosions=[
            ErosionChange(
                bone="MC2", joint="MCP2", status="new", points=((0, 0), (0, 0)), length_mm=(None, 2)
            )
        ],
    )
    images = [{"file": str(tmp_path / f"v{n}" / "IM1")} for n in range(3)]
    visits = [Visit(label=f"v{n}", days=100 * n, image=images[n]) for n in range(3)]
    parts = [part, PartChange(reason="another person")]
    write_change_tables(tmp_path, Change(visits=visits, parts=parts))
    columns = ["visit", "change_mm", "change_degrees", "detected", "erosion_status", "reason"]
    assert [[row[name] for name in columns] for row in rows(tmp_path / "changes.csv")] == [
        ["v1", "-0.1", "", "no", "", ""],
        ["v1", "", "-0.1", "no", "", ""],
        ["v2", "-0.3", "", "yes", "new", ""],
        ["v2", "", "-0.3", "yes", "", ""],
        ["v1", "", "", "", "", "another person"],
        ["v2", "", "", "", "", "another person"],
    ]
    (lesion,) = rows(tmp_path / "lesion_changes.csv")
    assert (lesion["baseline_image"], lesion["image"]) == ("v0/IM1", "v2/IM1")
    assert (lesion["first_length_mm"], lesion["last_length_mm"]) == ("", "2.0")


def test_an_earlier_runs_changes_do_not_outlive_it(analysis, written, tmp_path):
    visits = [Visit(label="a"), Visit(label="b")]
    write_change_tables(tmp_path, Change(visits=visits, parts=[PartChange(reason="old")]))
    assert written(analysis, "changes.csv") == []


def test_an_interrupted_run_leaves_the_old_tables_whole(analysis, written, tmp_path):
    written(analysis, "joints.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyboardInterrupt), Results(tmp_path) as results:
        results.add(summarize(analysis), image="other.dcm")
        raise KeyboardInterrupt
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["hands.csv", "index.html"])
def test_a_users_own_file_is_not_replaced(analysis, written, tmp_path, name):
    (tmp_path / name).write_text("file,subject\n")
    with pytest.raises(OsteolineError, match=name):
        written(analysis, "joints.csv")
    assert (tmp_path / name).read_text() == "file,subject\n"
