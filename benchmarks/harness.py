"""What the benchmarks share."""

import argparse
import time
from pathlib import Path

import numpy as np


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public datasets")
    return parser.parse_args().data


def table(title, headings, rows):
    """Print a Markdown table."""
    print(f"\n{title}\n")
    for row in [headings, ["---"] * len(headings), *rows]:
        print(
            "| "
            + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
            + " |",
            flush=True,
        )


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
