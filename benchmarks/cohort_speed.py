"""A batch's throughput on two workers, the command's start, and reading by size of image."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import pydicom
from commands import cold, copies, cost, resized_dicom, uncompressed
from harness import data_folder, median_seconds, table
from PIL import Image

import osteoline

packed = data_folder(__doc__) / "dicom" / "hand.dcm"


def throughput(name, films, count):
    seconds = cost("analyze", films, "-o", f"{films}-results", "--workers", 2).seconds
    return [name, count, f"{seconds:.1f}", f"{3600 * count / seconds:,.0f}"]


def reading(megapixels):
    paths = [scratch / f"sized.{end}" for end in ("dcm", "tif", "png")]
    dataset = pydicom.dcmread(plain)
    resized_dicom(dataset, dataset.pixel_array, megapixels, paths[0])
    pixels = pydicom.dcmread(paths[0]).pixel_array
    Image.fromarray(pixels).save(paths[1])
    cv2.imwrite(paths[2], pixels)
    seconds = [median_seconds(partial(osteoline.read, path), 1) for path in paths]
    each = [f"{1000 * one / megapixels:.1f}" for one in seconds]
    return [megapixels, *each]


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    plain = uncompressed(packed, scratch / "plain.dcm")
    films = copies(plain, scratch / "plain", 100)
    table(
        "Throughput",
        ["Films", "Count", "Seconds", "Hands an hour"],
        [
            throughput("Uncompressed", films, 100),
            throughput("JPEG 2000, lossless", copies(packed, scratch / "packed", 30), 30),
            throughput("Already up to date", films, 100),
        ],
    )
    table(
        "Cold command",
        ["Command", "Time and peak memory"],
        [
            ["`--help`", f"{median_seconds(partial(cost, '--help'), 3):.2f} s"],
            ["One uncompressed film", cold(plain, scratch)],
            ["One JPEG 2000 film", cold(packed, scratch)],
        ],
    )
    table(
        "Reading",
        ["Megapixels", "DICOM (ms a megapixel)", "TIFF", "PNG"],
        [reading(megapixels) for megapixels in (1, 10, 50)],
    )
