"""The processor time and the size of each output, for one film and for a cohort."""

import re
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from harness import data_folder, table

import osteoline
from osteoline.io.export import coco, masks
from osteoline.io.export.dicom_objects import write_object
from osteoline.io.export.results import Results, summarize
from osteoline.io.export.segmentation import segmentation
from osteoline.io.export.structured_report import structured_report
from osteoline.io.pictures import overlay

FILMS = ["dicom/hand.dcm", "hands/adult/IMG0000030.jpg", "hands/ra/both_sharp_028.jpg"]
PROBE = """<script>addEventListener("load", () => {
  const loaded = (document.body.offsetHeight, performance.now());
  search.value = "S12"; search.oninput(); document.body.offsetHeight;
  document.body.replaceChildren(`times ${loaded} ${performance.now() - loaded} `);
})</script>"""


def cost(write):
    with tempfile.TemporaryDirectory() as name:
        seconds = []
        for _ in range(4):
            started = time.process_time()
            write(Path(name))
            seconds.append(time.process_time() - started)
        size = sum(path.stat().st_size for path in Path(name).iterdir())
    return f"{np.median(seconds[1:]):.3f} s, {size / 1e6:.2f} MB"


def film_costs(film, analysis):
    def write_coco(folder):
        with coco.open_coco(folder / coco.FILE) as file:
            file.add(analysis, "a")

    def dicom(build):
        if film.path.suffix != ".dcm":
            return "no DICOM"
        return cost(lambda folder: write_object(folder / "a.dcm", film.path, analysis, build))

    return {
        "Overlay and thumbnail": cost(lambda to: overlay.write_pictures(to / "a", film, analysis)),
        "Report": cost(lambda to: osteoline.write_report(to / "a.html", [(film, analysis)])),
        "Masks": cost(lambda to: masks.write_masks(to / "a", analysis)),
        "COCO": cost(write_coco),
        "SR": dicom(structured_report),
        "SEG": dicom(segmentation),
    }


def write_cohort(folder, summaries, count):
    with Results(folder) as results:
        for number in range(count):
            kind = number % len(summaries)
            results.add(
                summaries[kind], image=f"{number}.dcm", stem=f"{kind}", subject=f"S{number}"
            )


def in_browser(page):
    if not shutil.which("chromium"):
        return ["no chromium"] * 2
    with page.open("a") as file:
        file.write(PROBE)
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *options, f"--user-data-dir={page.parent / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    return [f"{float(ms) / 1000:.2f} s" for ms in re.search(r"times (\S+) (\S+)", dom).groups()]


def cohort_costs(cases, count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, case in enumerate(cases):
            overlay.write_pictures(folder / f"{kind}", *case)
        write = partial(write_cohort, folder, [summarize(analysis) for _, analysis in cases], count)
        started = time.process_time()
        write()
        seconds = time.process_time() - started
        tracemalloc.start()
        write()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        page = folder / "index.html"
        sizes = [f"{size / 1e6:.1f} MB" for size in (peak, page.stat().st_size)]
        return [count, f"{seconds:.2f} s", *sizes, *in_browser(page)]


if __name__ == "__main__":
    data = data_folder(__doc__)
    cases = [(film := osteoline.read(data / name), osteoline.analyze(film)) for name in FILMS]
    costs = [film_costs(*case) for case in cases]
    table(
        "Outputs of one film",
        ["Output", *(f"`{film.path.name}`, {film.pixels.size / 1e6:.1f} MP" for film, _ in cases)],
        [[name, *(one[name] for one in costs)] for name in costs[0]],
    )
    table(
        "Tables and page of a cohort",
        ["Films", "Writing", "Peak memory", "Page", "Opening the page", "A search"],
        [cohort_costs(cases, count) for count in (500, 5000)],
    )
