"""What a newcomer does first with an installed Osteoline: `newcomer.py core` or `viewer`."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

from osteoline.io.radiographs.samples import SYNTHETIC_HAND

os.chdir(mkdtemp(dir="."))
os.environ["OSTEOLINE_RECOVERY"] = "recovery"


def osteoline(*arguments):
    command = Path(sys.executable).with_name("osteoline")
    subprocess.run([command, *arguments], check=True, stdout=subprocess.DEVNULL)


osteoline("demo", "-o", "demo")
result = Path("demo/synthetic_hand.osteoline.json")
assert len(json.loads(result.read_bytes())["parts"][0]["erosions"]) == 3

if sys.argv[1] == "core":
    assert not any(map(find_spec, ["napari", "qtpy", "torch"]))
    Path("visits.csv").write_text(f"file,subject,visit\n{SYNTHETIC_HAND},a,1\n", "utf-8")
    osteoline("analyze", "--manifest", "visits.csv", "-o", "cohort")
    osteoline("compare", result, result, "-o", "change")
    osteoline("report", result, "-o", "report")
    osteoline("export", result, "-o", "export", "--format", "masks,coco,sr,seg")
    osteoline("evaluate", SYNTHETIC_HAND.parent, "--classifier", "parzen")
else:
    import napari
    from npe2 import PluginManager

    viewer = napari.Viewer()
    assert viewer.open_sample("osteoline", "synthetic_hand")
    for widget in PluginManager.instance().get_manifest("osteoline").contributions.widgets:
        assert viewer.window.add_plugin_dock_widget("osteoline", widget.display_name)[1] is not None
    viewer.close()
