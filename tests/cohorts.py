"""Small cohorts, and jobs that misbehave, for the tests of the batch."""

import csv
import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import osteoline
from osteoline.cohort.jobs import Outcome
from osteoline.io.radiographs.samples import SYNTHETIC_HAND

SPACING = 0.28


@cache
def _hand():
    pixels = osteoline.read(SYNTHETIC_HAND).pixels
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.uint8)


def write_film(path, shift=0):
    """The synthetic hand at half size, moved to the right."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.roll(_hand(), shift, axis=1)).save(path, "BMP")
    return path


def write_films(folder, count):
    return [write_film(folder / f"{number}.bmp", number) for number in range(count)]


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


@dataclass
class Errand:
    """A job named for what it does."""

    name: str
    path: Path

    def run(self):
        first_time = not self.path.exists()
        self.path.touch()
        if self.name == "dies" or (self.name == "dies once" and first_time):
            os._exit(1)
        if self.name == "hangs":
            wait_until(lambda: not self.path.exists())
        if self.name == "raises":
            raise ZeroDivisionError("by zero")
        return Outcome(self.name, "analyzed", str(os.getpid()))
