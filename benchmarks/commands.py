"""The command run from cold, with its time and memory, on copies of one film."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np
import psutil
import pydicom

import osteoline
from osteoline.training.trials.revisits import retaken

OSTEOLINE = shutil.which("osteoline", path=sysconfig.get_path("scripts"))


@dataclass
class Cost:
    seconds: float
    own_mb: int
    worker_mb: int

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.own_mb} MB"


def cost(*arguments):
    """The time of `osteoline ARGUMENTS`, and the peak memory of it and of its largest child."""
    started, own, worker, children = time.perf_counter(), 0, 0, []
    process = psutil.Popen([OSTEOLINE, *map(str, arguments)], stdout=subprocess.DEVNULL)
    looked = started
    while process.poll() is None:
        with suppress(psutil.Error):
            own = max(own, process.memory_info().rss)
            if time.perf_counter() > looked + 0.5:
                looked, children = time.perf_counter(), process.children()
            worker = max([worker, *(child.memory_info().rss for child in children)])
        time.sleep(0.01)
    assert process.returncode == 0, f"osteoline {arguments} ended with {process.returncode}"
    return Cost(time.perf_counter() - started, own // 10**6, worker // 10**6)


def cold(film, scratch):
    """The median time and the peak memory of analyzing one film afresh, three times."""
    runs = [cost("analyze", film, "-o", tempfile.mkdtemp(dir=scratch)) for _ in range(3)]
    return Cost(median(run.seconds for run in runs), max(run.own_mb for run in runs), 0)


def uncompressed(source, path):
    dataset = pydicom.dcmread(source)
    dataset.decompress()
    dataset.save_as(path)
    return path


def resized_dicom(header, pixels, megapixels, path):
    """The pixels at this size, uncompressed in 12 bits and without a spacing."""
    zoom = (megapixels * 1e6 / pixels.size) ** 0.5
    pixels = cv2.normalize(pixels, None, 0, 4095, cv2.NORM_MINMAX, cv2.CV_16U)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    header.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    header.pop("PixelData")
    header.set_pixel_data(
        cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=method), "MONOCHROME2", 12
    )
    for tag in ("PixelSpacing", "ImagerPixelSpacing"):
        header.pop(tag, None)
    header.save_as(path)
    return path


def two_visits(data, source, megapixels, folder):
    """A film and a synthetic later visit, as DICOM files of this size."""
    header, film = pydicom.dcmread(data / "dicom" / "hand.dcm"), osteoline.read(data / source)
    later = retaken(film, np.random.default_rng(0), gamma=0.8, noise=0.005)
    return [
        resized_dicom(header, one.pixels, megapixels, folder / f"{number}.dcm")
        for number, one in enumerate([film, later])
    ]


def copies(source, folder, count):
    folder.mkdir(exist_ok=True)
    first = folder / "0000.dcm"
    first.write_bytes(source.read_bytes())
    for number in range(1, count):
        os.link(first, folder / f"{number:04}.dcm")
    return folder
