import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import osteoline
from osteoline.core.record import Analysis, Joint, Part
from osteoline.core.record.change import (
    Change,
    Difference,
    JointChange,
    MeasureChange,
    PartChange,
    Visit,
)
from osteoline.core.record.reading import Grades, Reading
from osteoline.io.export.results import Results, summarize
from osteoline.io.pictures.overlay import write_pictures

MARKUP = """<script>alert(1)</script><img src=x onerror=alert(1)> "'&"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += f" {data}"

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]

    @property
    def addresses(self):
        return [one[key] for _, one in self.tags for key in ("src", "href") if key in one]


@pytest.fixture
def browser(tmp_path):
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]

    def run(page, *more):
        command = [program, *options, f"--user-data-dir={tmp_path / 'profile'}", *more]
        result = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=120)
        return result.stdout.decode()

    return run


def test_a_report_holds_all_it_shows_and_users_text_stays_text(sample, analysis, tmp_path):
    part = analysis.parts[0]
    part.grades[MARKUP] = Grades(erosion={"MCP2": 2, "ulna": None})
    part.bones["DP5"].reliable, part.bones["DP5"].reason = False, "its edge is unclear"
    part.erosions[0].verdict = "rejected"
    part.joints["DIP5"] = Joint(reason="DP5 is flagged")
    analysis.readings[MARKUP] = Reading(note=MARKUP)
    analysis.image.spacing_source, analysis.image.spacing_error = "estimated", 0.08
    osteoline.write_report(tmp_path / "a.html", [(sample, analysis)], names=[MARKUP])
    page = Page(tmp_path / "a.html")
    assert not page.all("script") and not page.all("img") and page.text.count(MARKUP) == 7
    assert len(page.addresses) == 15
    assert all(address.startswith("data:image/jpeg") for address in page.addresses)
    for text in [
        "estimated, SD 8%",
        "patient's side unknown",
        "DP5 is flagged: its edge is unclear",
        "2 (partial: 1 of 16 sites)",
        "ulna unscorable",
        "DIP5 review",
        "rejected by a reader",
        f"MCP3 {part.joints['MCP3'].space_mm:.2f}",
        f"{part.erosions[0].joint}: no erosion",
        f"{len(part.erosions) - 1} erosions marked",
        analysis.methods["model"],
    ]:
        assert text in page.text


def test_a_series_starts_with_its_changes(sample, analysis, tmp_path):
    series = [Difference(value=0), Difference(value=-0.31, detected=True)]
    joints = {
        "MCP2": JointChange(
            space_change_mm=-0.31, detected=True, series=series, space_mm=[1.6, 1.3]
        ),
        "MCP3": JointChange(reason="PP3 is flagged", series=[Difference()] * 2),
    }
    visits = [Visit(label="baseline"), Visit(label="year 1", days=371)]
    change = Change(visits=visits, parts=[PartChange(joints=joints), PartChange(reason="no match")])
    osteoline.write_report(tmp_path / "a.html", [(sample, analysis)] * 2, change=change)
    text = Page(tmp_path / "a.html").text
    order = [
        "371 days",
        "MCP2: narrower",
        "PP3 is flagged",
        "MCP2 1.60 -0.31",
        "no numbers: no match",
        "Visit 2:",
    ]
    assert sorted(order, key=text.index) == order
    with pytest.raises(osteoline.OsteolineError, match="the same"):
        osteoline.write_report(tmp_path / "a.html", [(sample, analysis)], change=change)


def test_a_compared_series_shows_each_joint_aligned_and_plotted(sample, analysis, tmp_path):
    visits = [(sample, analysis)] * 3
    change = osteoline.compare(*visits, labels=["a", MARKUP, "c"])
    osteoline.write_report(tmp_path / "a.html", visits, change=change)
    page = Page(tmp_path / "a.html")
    captions = [image["alt"] for image in page.all("img")]
    assert captions[:3] == ["Each change over the visits", "MCP1, visit 1", "MCP1, visit 3"]
    assert len(captions) == 1 + 14 * 3 and not page.all("script")
    assert all(address.startswith(("data:", "#")) for address in page.addresses)


def test_a_hand_prints_on_two_or_three_sheets(sample, analysis, browser, tmp_path):
    osteoline.write_report(tmp_path / "a.html", [(sample, analysis)])
    browser(tmp_path / "a.html", f"--print-to-pdf={tmp_path / 'a.pdf'}")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "a.pdf").read_bytes())) in (2, 3)


def test_the_cohort_page_puts_flagged_films_first_and_keeps_names_text(sample, analysis, tmp_path):
    write_pictures(tmp_path / "a #1" / "50%", sample, analysis)
    with Results(tmp_path) as results:
        results.add(summarize(analysis), image="clean.dcm", stem="a #1/50%", subject=MARKUP)
        analysis.parts[0].bones["MC2"].reliable = False
        results.add(summarize(analysis), image=MARKUP + ".dcm", stem="javascript:alert(1)")
        results.add_failure("ct.dcm", MARKUP, skipped=True)
    page = Page(tmp_path / "index.html")
    assert page.text.index(MARKUP + ".dcm") < page.text.index("clean.dcm")
    assert len(page.all("script")) == 1 and page.text.count(MARKUP) == 3
    assert [image["src"] for image in page.all("img")] == ["a%20%231/50%25.thumbnail.jpg"]


def test_the_cohort_page_counts_a_hips_measures_and_links_no_empty_table(tmp_path):
    changes = {"a": Difference(value=1), "b": Difference(reason="an implant")}
    part = PartChange(measures={n: MeasureChange(unit="mm", change=c) for n, c in changes.items()})
    change = Change(visits=[Visit(label="pre"), Visit(label="post", days=-30)], parts=[part])
    with Results(tmp_path) as results:
        results.add_change(change, ["a.dcm", "b.dcm"], MARKUP, "report.html")
    page = Page(tmp_path / "index.html")
    assert f"Measures compared Remark {MARKUP} pre, post 1 of 2 the last visit" in page.text
    assert page.addresses == ["changes.csv", "dictionary.csv", "report.html"]


def test_a_large_cohort_is_paged_and_searched_in_a_browser(browser, tmp_path):
    clean, flagged = (
        summarize(Analysis(parts=[Part(joints={"MCP2": Joint(erosion_extent=extent)})]))
        for extent in (0, None)
    )
    with Results(tmp_path) as results:
        for number in range(5000):
            results.add(clean if number % 50 else flagged, image=f"{number:04}.dcm")
    with (tmp_path / "index.html").open("a") as file:
        file.write("""<script>
        const seen = [];
        const look = () => seen.push(
          `${document.querySelector("article:not([hidden]) h3").textContent} ${shown.value}`);
        look(); next.click(); look();
        kind.value = ".is-flagged"; kind.onchange(); look();
        search.value = "4950"; search.oninput(); look();
        document.body.replaceChildren(seen.join("|"));
        </script>""")
    seen = re.search("<body>(.*)</body>", browser(tmp_path / "index.html", "--dump-dom"), re.DOTALL)
    assert seen[1].strip().split("|") == [
        "0000.dcm 1 to 60 of 5000",
        "3000.dcm 61 to 120 of 5000",
        "0000.dcm 1 to 60 of 100",
        "4950.dcm 1 to 1 of 1",
    ]
