import shutil

import numpy as np
import pytest

import osteoline
from osteoline import Analysis, OsteolineError, Radiograph
from osteoline.core import network
from osteoline.core.geometry import normals, oriented, resample
from osteoline.core.outline.polygon import distances
from osteoline.core.record import Erosion
from osteoline.io.model import methods
from osteoline.io.model.folder import load_model
from osteoline.options import METHODS

MM = 0.14


def test_every_named_method_has_a_builder():
    assert {kind: set(builders) for kind, builders in methods.BUILDERS.items()} == {
        kind: set(option.names) for kind, option in METHODS.items()
    }


def test_a_model_folder_names_its_defaults(sample, analysis, tmp_path):
    folder = shutil.copytree(load_model().folder, tmp_path / "model")
    anatomy = load_model().anatomy.model_copy(update={"methods": {"outliner": ["asm", "gvf"]}})
    (folder / "anatomy.json").write_text(anatomy.model_dump_json())
    model = load_model(folder)
    assert [model.method(kind) for kind in METHODS] == ["heatmap", "asm", "features"]
    assert osteoline.fit_outlines(sample, analysis, anatomy=folder).methods["outliner"] == "asm"
    with pytest.raises(OsteolineError, match="no outliner 'learned'; choose from asm, gvf"):
        osteoline.fit_outlines(sample, analysis, anatomy=folder, outliner="learned")


def test_refitting_one_bone_leaves_the_others_and_their_numbers(sample, analysis):
    [old] = analysis.parts
    [new] = osteoline.fit_outlines(sample, analysis, bones=["PP3"]).parts
    assert list(new.bones) == list(old.bones)
    assert [name for name in old.bones if new.bones[name] is not old.bones[name]] == ["PP3"]
    assert {name for name in old.joints if new.joints[name] != old.joints[name]} == {"MCP3", "PIP3"}
    assert new.joints["MCP3"].erosion_probability is None
    assert {margin.joint for margin in new.margins} == set(old.joints) - {"MCP3", "PIP3"}
    with pytest.raises(OsteolineError, match="no bone 'PP6'"):
        osteoline.fit_outlines(sample, analysis, bones=["PP6"])


def test_a_bone_refitted_onto_its_neighbour_is_flagged(sample, analysis):
    marks = analysis.parts[0].landmarks
    marks["DIP2"], marks["TIP2"] = marks["DIP3"], marks["TIP3"]
    [part] = osteoline.fit_outlines(sample, analysis, bones=["DP2"]).parts
    assert part.bones["DP2"].reason == "much of it lies over DP3"
    assert part.bones["DP3"].reliable


@pytest.mark.parametrize("outliner", ["learned", "asm"])
@pytest.mark.parametrize("outwards_mm", [-4.5, -1.5, 0.2, 1.0, 4.0])
def test_the_outline_passes_through_pins(sample, analysis, outliner, outwards_mm):
    bone = analysis.parts[0].bones["MC3"]
    before = resample(oriented(np.array(bone.outline)), 2, True)
    at = before[:, 0].argmin() + np.array([30, 33])
    pins = (before + normals(before, True, 4) * outwards_mm / MM)[at]
    bone.pins = list(map(tuple, pins.tolist()))
    result = osteoline.fit_outlines(sample, analysis, bones=["MC3"], outliner=outliner)
    pinned = result.parts[0].bones["MC3"]
    assert pinned.pins == bone.pins
    assert MM * distances(pins, np.array(pinned.outline), True).max() < 0.05
    assert MM * np.median(distances(before, np.array(pinned.outline), True)) < 0.15


@pytest.mark.parametrize("bones", [None, ["MC2"]])
def test_a_refit_keeps_a_readers_erosions(sample, analysis, bones):
    judged = Erosion(bone="MC2", joint="MCP2", point=(5, 5), verdict="rejected")
    analysis.parts[0].erosions = [judged, Erosion(bone="MC2", joint="MCP2", point=(9, 9))]
    assert osteoline.fit_outlines(sample, analysis, bones=bones).parts[0].erosions == [judged]


def test_a_users_spacing_clears_the_note_on_an_ignored_tag(sample, analysis):
    start = Analysis(parts=analysis.parts)
    tagged = Radiograph(sample.pixels, (1.0, 1.0), "PixelSpacing")
    estimated = osteoline.fit_outlines(tagged, start, bones=[])
    assert "PixelSpacing was ignored" in estimated.image.spacing_note
    image = osteoline.fit_outlines(Radiograph(sample.pixels, (MM, MM)), estimated, bones=[]).image
    assert (image.spacing_source, image.spacing_note) == ("user", None)


def test_a_joints_numbers_do_not_depend_on_the_other_bones(sample, analysis):
    [whole] = analysis.parts
    alone = osteoline.fit_outlines(sample, analysis, bones=["MC2", "PP2"])
    alone.parts[0].bones = {name: alone.parts[0].bones[name] for name in ("MC2", "PP2")}
    [part] = osteoline.measure(sample, alone).parts
    assert part.bones["MC2"] == whole.bones["MC2"]
    assert part.joints["MCP2"] == whole.joints["MCP2"]


def test_one_core_gives_what_several_do(sample, analysis, monkeypatch):
    monkeypatch.setattr(network, "threads", lambda: 1)
    assert osteoline.analyze(sample) == analysis
