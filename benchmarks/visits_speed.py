"""How long the joint space and a comparison take."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import data_folder, median_seconds, table
from visits import ANATOMY, analyzed

import osteoline
from osteoline.core.stages.space import measure_spaces
from osteoline.io.change.file import write_results
from osteoline.training.trials.revisits import retaken

if __name__ == "__main__":
    data, rng = data_folder(__doc__), np.random.default_rng(0)
    paths = [data / "hands" / "ra" / f"serial_{name}.png" for name in ("baseline", "13_months")]
    serial = [analyzed(osteoline.read(path)) for path in paths]

    def twice(path):
        film = osteoline.read(path)
        return analyzed(film), analyzed(retaken(film, rng, gamma=0.8, noise=0.005))

    large = twice(data / "dicom" / "hand.dcm")
    both = twice(data / "hands" / "ra" / "both_sharp_000.jpg")
    change, films = osteoline.compare(*serial), [film for film, _ in serial]
    with tempfile.TemporaryDirectory() as folder:
        start = "import sys; from osteoline.cli.main import main; sys.exit(main())"
        command = [sys.executable, "-c", start, "compare", *paths, "-o", folder]
        jobs = {
            "The 14 joint spaces of one hand": lambda: measure_spaces(*large[0], ANATOMY),
            "Two analyzed visits of the serial hand": lambda: osteoline.compare(*serial),
            "Two analyzed visits of 5 megapixels": lambda: osteoline.compare(*large),
            "Two analyzed visits of both hands": lambda: osteoline.compare(*both),
            "Six analyzed visits of the serial hand": lambda: osteoline.compare(*serial * 3),
            "Writing tables and pictures": lambda: write_results(Path(folder), change, films),
            "The whole command, from two images": lambda: subprocess.run(
                command, check=True, capture_output=True
            ),
        }
        rows = [[title, median_seconds(job, 3)] for title, job in jobs.items()]
    table("Speed of comparing", ["Job", "Seconds"], rows)
