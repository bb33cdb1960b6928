"""Regenerate every table and picture in the docs."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from headlines import write_headlines

HERE = Path(__file__).parent
SCRIPTS = {
    path.stem: path
    for path in sorted(HERE.glob("*.py"))
    if path.stem not in ("harness", "run") and "data_folder(" in path.read_text("utf-8")
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder of public datasets")
parser.add_argument("scripts", nargs="*", metavar="NAME", help=f"any of {', '.join(SCRIPTS)}")
options = parser.parse_args()
if unknown := set(options.scripts) - set(SCRIPTS):
    parser.error(f"there is no benchmark named {min(unknown)}")

screen = []
if sys.platform == "linux" and not os.environ.get("DISPLAY") and shutil.which("xvfb-run"):
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"]

failed = []
for name in options.scripts or SCRIPTS:
    started = time.monotonic()
    # A process each, so that no benchmark warms or fills the next one's memory.
    if subprocess.run([*screen, sys.executable, SCRIPTS[name], options.data, "--write"]).returncode:
        failed.append(name)
    print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)
write_headlines()
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
