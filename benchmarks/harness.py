"""What the benchmarks share."""

import argparse
import re
import sys
import time
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).parent.parent


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public datasets")
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    return parser.parse_args().data


def table(title, headings, rows):
    """Print a Markdown table. With `--write`, it replaces the one below `<!-- title -->` too."""
    print(f"\n{title}\n\n{markdown(headings, rows)}", flush=True)
    if "--write" in sys.argv:
        write_table(title, headings, rows)


def markdown(headings, rows):
    return "".join(
        "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in row) + " |\n"
        for row in [headings, ["---"] * len(headings), *rows]
    )


def write_table(title, headings, rows):
    page, before, _, after = _found(title)
    page.write_text(before + markdown(headings, rows) + after, "utf-8", newline="\n")


def read_table(title):
    """The rows of a table in the docs, each by its headings."""
    lines = _found(title)[2].splitlines()
    headings, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in lines)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def _found(title):
    """The page that has the table, the text before it, the table, and the text after it."""
    pattern = rf"(.*<!-- {re.escape(title)} -->\n)((?:\|[^\n]*\n)*)(.*)"
    for page in [PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")]:
        if match := re.fullmatch(pattern, page.read_text("utf-8"), re.DOTALL):
            return page, *match.groups()
    raise SystemExit(f"no page has the line <!-- {title} -->")


class Timed:
    """A function that keeps the duration of its calls."""

    def __init__(self, function):
        self.function, self.seconds = function, []

    def __call__(self, *arguments):
        started = time.perf_counter()
        result = self.function(*arguments)
        self.seconds.append(time.perf_counter() - started)
        return result

    @property
    def median(self):
        """Without the first call, which may load a model."""
        return float(np.median(self.seconds[1:] or self.seconds))


def median_seconds(function, repeats=7):
    timed = Timed(function)
    for _ in range(repeats + 1):
        timed()
    return timed.median
