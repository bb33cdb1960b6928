import re
import shlex
import shutil
from pathlib import Path

import pytest

from osteoline.cli.main import _parser, main
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

PROJECT = Path(__file__).parent.parent
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md"), *PROJECT.glob("labels/*.md")]


def text_of(page):
    return page.read_text("utf-8")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken


def test_the_code_that_the_architecture_names_exists():
    paths = re.findall(r"`(\w+/[\w/.]+)`", text_of(PROJECT / "docs" / "architecture.md"))
    roots = [PROJECT, PROJECT / "src" / "osteoline"]
    assert not [path for path in paths if not any((root / path).exists() for root in roots)]


def test_every_benchmark_has_filled_its_table():
    assert not [m for page in PAGES for m in re.findall(r"<!-- (.*) -->\n(?!\|)", text_of(page))]


@pytest.mark.parametrize("page", ["README.md", "docs/erosions.md"])
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copy(SYNTHETIC_HAND, tmp_path / "hand.dcm")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text_of(PROJECT / page), re.S)), {})
    assert capsys.readouterr().out


def commands_in(page):
    lines = re.findall(r"(?m)^(?:    )?osteoline (.*)", text_of(page).replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines if not re.search(r"\[|\.\.\.", line)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_in(page)], ids=lambda p: p.name
)
def test_documented_commands_have_real_options(page):
    for words in commands_in(page):
        assert _parser(words[:1]).parse_args(words).command == words[0]


def test_the_readmes_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("films").mkdir()
    for name in ("films/hand.dcm", "baseline.dcm", "year_1.dcm"):
        shutil.copy(SYNTHETIC_HAND, name)
    assert [main(words) for words in commands_in(PROJECT / "README.md")] == [0, 0]
    assert Path("results/joints.csv").exists() and Path("change/report.html").exists()
