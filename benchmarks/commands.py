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

import psutil
import pydicom

OSTEOLINE = shutil.which("osteoline", path=sysconfig.get_path("scripts"))


@dataclass
class Cost:
    seconds: float
    own_mb: int
    worker_mb: int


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
    return f"{median(run.seconds for run in runs):.1f} s, {max(run.own_mb for run in runs)} MB"


def uncompressed(source, path):
    dataset = pydicom.dcmread(source)
    dataset.decompress()
    dataset.save_as(path)
    return path


def copies(source, folder, count, suffix=".dcm"):
    folder.mkdir(exist_ok=True)
    first = folder / f"0000{suffix}"
    first.write_bytes(source.read_bytes())
    for number in range(1, count):
        os.link(first, folder / f"{number:04}{suffix}")
    return folder
