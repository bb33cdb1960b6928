import datetime
import struct
import sys
import zlib

import cv2
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.pixels import get_decoder

import osteoline
from osteoline import OsteolineError
from osteoline.io.radiographs.reading import read_compact

RAMP = np.arange(40 * 30, dtype=np.uint16).reshape(40, 30)


def write_dicom(path, pixels=RAMP, photometric="MONOCHROME2", syntax=None, **tags):
    dataset = Dataset()
    dataset.SOPClassUID = uid.ComputedRadiographyImageStorage
    dataset.set_pixel_data(pixels, photometric, 12)
    dataset.update(tags)
    if syntax:
        dataset.compress(syntax)
    dataset.save_as(path, enforce_file_format=True)
    return path


@given(seed=st.integers(0, 999), suffix=st.sampled_from([".png", ".tif", ".dcm"]))
def test_deep_grey_values_survive(tmp_path_factory, seed, suffix):
    pixels = np.random.default_rng(seed).integers(0, 4096, (20, 33), np.uint16)
    path = tmp_path_factory.mktemp("deep") / f"film{suffix}"
    write_dicom(path, pixels) if suffix == ".dcm" else Image.fromarray(pixels).save(path)
    np.testing.assert_array_equal(osteoline.read(path).pixels, pixels)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P", "CMYK"])
def test_colour_modes_read_as_their_grey(tmp_path, mode):
    grey = (RAMP // 5).astype(np.uint8)
    Image.fromarray(grey).convert(mode).save(tmp_path / "film.tif")
    np.testing.assert_allclose(osteoline.read(tmp_path / "film.tif").pixels, grey, atol=1)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_deep_colour_keeps_its_low_bits(tmp_path, suffix):
    cv2.imwrite(tmp_path / f"a{suffix}", np.dstack([RAMP] * 3))
    np.testing.assert_allclose(osteoline.read(tmp_path / f"a{suffix}").pixels, RAMP, atol=1)


@pytest.mark.parametrize(
    ("position", "description", "view"),
    [
        ("PA", "XR BI-LAT HANDS", "frontal"),
        ("PA", "X Hand oblique", "oblique"),
        ("LL", "", "lateral"),
        ("", "postero-anterior oblique", "oblique"),
        ("AP", "Pelvis and lat hip", "frontal"),
        ("", "Hand PA OBL LAT", None),
        ("", "Hands bilateral LL", None),
    ],
)
def test_a_stated_view_is_read(tmp_path, position, description, view):
    path = write_dicom(tmp_path / "a", ViewPosition=position, SeriesDescription=description)
    assert osteoline.read(path).projection == view


def test_exif_orientation_is_applied_and_dpi_is_not_a_spacing(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray((RAMP // 5).astype(np.uint8)).save(tmp_path / "a.jpg", exif=exif, dpi=(72, 72))
    radiograph = osteoline.read(tmp_path / "a.jpg")
    np.testing.assert_allclose(radiograph.pixels, np.rot90(RAMP // 5, -1), atol=4)
    assert radiograph.spacing_mm is None


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_white_is_zero_tiff_is_turned_round(tmp_path, dtype):
    import tifffile

    tifffile.imwrite(tmp_path / "a.tif", (RAMP // 5).astype(dtype), photometric="miniswhite")
    pixels = osteoline.read(tmp_path / "a.tif").pixels
    assert pixels[0, 0] > pixels[-1, -1]


@pytest.mark.parametrize("tags", [{}, {"PresentationLUTShape": "INVERSE"}])
def test_monochrome1_is_inverted_once(tmp_path, tags):
    path = write_dicom(tmp_path / "a", photometric="MONOCHROME1", **tags)
    np.testing.assert_array_equal(osteoline.read(path).pixels, RAMP.max() - RAMP)


def test_a_narrow_window_clips_nothing_and_padding_is_background(tmp_path):
    pixels = RAMP + 100
    pixels[:2] = 4095
    path = write_dicom(
        tmp_path / "a.dcm", pixels, WindowCenter=500, WindowWidth=9, PixelPaddingValue=4095
    )
    read = osteoline.read(path).pixels
    np.testing.assert_array_equal(read[2:], pixels[2:])
    assert (read[:2] == pixels.min()).all()


@pytest.mark.parametrize("kind", ["SS", "US"])
def test_signed_rescaled_values_with_negative_padding(tmp_path, kind):
    stored = RAMP.astype(np.int16) - 600
    stored[:2] = -2000
    dataset = pydicom.dcmread(
        write_dicom(tmp_path / "a", stored, RescaleSlope=2, RescaleIntercept=1200)
    )
    dataset.add_new("PixelPaddingValue", kind, -2000 if kind == "SS" else 2**16 - 2000)
    dataset.save_as(tmp_path / "a")
    np.testing.assert_array_equal(osteoline.read(tmp_path / "a").pixels, 2 * np.maximum(RAMP, 60))


@pytest.mark.parametrize("rescale", [{}, {"RescaleSlope": 1, "RescaleIntercept": 0}])
@pytest.mark.parametrize(("entries", "applied"), [(1200, True), (600, False)])
def test_a_tone_curve_is_applied_unless_it_clips(tmp_path, rescale, entries, applied):
    curve = Dataset()
    curve.add_new("LUTDescriptor", "US", [entries, 0, 16])
    curve.add_new("LUTData", "OW", (3 * np.arange(entries, dtype="<u2")).tobytes())
    path = write_dicom(tmp_path / "a", VOILUTSequence=[curve], **rescale)
    np.testing.assert_array_equal(osteoline.read(path).pixels, 3 * RAMP if applied else RAMP)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_lossless_picture_is_turned_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(RAMP).save(tmp_path / f"a{suffix}", exif=exif)
    np.testing.assert_array_equal(
        osteoline.read(tmp_path / f"a{suffix}").pixels, np.rot90(RAMP, -1)
    )


def test_what_guards_a_comparison_is_read_but_never_shown(tmp_path):
    tags = {"PatientID": "SECRET", "StudyDate": "20240331", "PatientOrientation": ["F", "RP"]}
    radiograph = osteoline.read(write_dicom(tmp_path / "a", **tags))
    assert (radiograph.patient, radiograph.date) == ("SECRET", datetime.date(2024, 3, 31))
    assert radiograph.patient_left == (-1, 0)
    assert "SECRET" not in repr(radiograph)


@pytest.mark.parametrize(
    ("side", "cause"), [(10_000, "cut short"), (10_001, "limit"), (20_000, "limit")]
)
def test_a_picture_over_100_megapixels_is_refused_from_its_header(tmp_path, side, cause):
    Image.new("L", (20, 20)).save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(OsteolineError, match=cause):
        osteoline.read(tmp_path / "a.png")


def test_a_rescaling_with_a_blank_slope_is_none(tmp_path):
    path = write_dicom(tmp_path / "a", RescaleSlope=None, RescaleIntercept=None)
    np.testing.assert_array_equal(osteoline.read(path).pixels, RAMP)


MAGNIFIED = {"ImagerPixelSpacing": [0.2, 0.2], "EstimatedRadiographicMagnificationFactor": 1.25}


@pytest.mark.parametrize(
    ("tags", "spacing", "source"),
    [
        ({"PixelSpacing": [0.1, 0.2]}, (0.1, 0.2), "PixelSpacing"),
        (
            {"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.2, 0.2]},
            (0.2, 0.2),
            "ImagerPixelSpacing",
        ),
        (MAGNIFIED, (0.16, 0.16), "ImagerPixelSpacing/EstimatedRadiographicMagnificationFactor"),
        ({**MAGNIFIED, "PixelSpacing": [0.18, 0.18]}, (0.18, 0.18), "PixelSpacing"),
        ({"NominalScannedPixelSpacing": [0.1, 0.1]}, (0.1, 0.1), "NominalScannedPixelSpacing"),
        ({"PixelSpacing": None}, None, None),
    ],
)
def test_spacing_and_its_source(tmp_path, tags, spacing, source):
    radiograph = osteoline.read(write_dicom(tmp_path / "a.dcm", **tags))
    assert (radiograph.spacing_mm, radiograph.spacing_source) == (spacing, source)
    assert osteoline.read(tmp_path / "a.dcm", spacing=0.3).spacing_source == "user"


@pytest.mark.parametrize(("code", "side"), [("L", "left"), ("R", "right"), ("B", None), ("", None)])
def test_laterality(tmp_path, code, side):
    assert osteoline.read(write_dicom(tmp_path / "a.dcm", ImageLaterality=code)).laterality == side


@pytest.mark.parametrize(
    "name", ["hand", "RG1_J2KI", "RG2_JLSN", "RG2_JPLL", "RG3_J2KI", "dx_image"]
)
def test_real_encodings_decode(data, name):
    assert osteoline.read(data / "dicom" / f"{name}.dcm").pixels.std() > 10


def test_a_missing_decoder_is_named(data, monkeypatch):
    monkeypatch.setattr(get_decoder(uid.JPEGLosslessSV1), "_available", {})
    with pytest.raises(OsteolineError, match="pip install python-gdcm"):
        osteoline.read(data / "dicom" / "RG2_JPLL.dcm")
    with pytest.raises(OsteolineError, match="pylibjpeg-libjpeg"):
        osteoline.read(data / "dicom" / "RG2_JPLY_fixed.dcm")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "plain.dcm", "packed.dcm"])
@pytest.mark.parametrize("kept", [0.02, 0.6])
def test_a_file_cut_short_is_refused_in_one_line(tmp_path, rng, capfd, name, kept):
    path, pixels = tmp_path / name, rng.integers(0, 255, (200, 200), np.uint16)
    if path.suffix == ".dcm":
        write_dicom(path, pixels, syntax=uid.JPEG2000Lossless if name == "packed.dcm" else None)
    else:
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(OsteolineError, match=f"^[^\n]*{name}: [^\n]*cut short[^\n]*$"):
        osteoline.read(path)
    assert capfd.readouterr().err == ""


NO_FILE = "No such|not find|not found" if sys.platform == "win32" else "No such"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"hello", "not a DICOM"), (None, NO_FILE)],
)
def test_what_is_no_image(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.dcm").write_bytes(content)
    with pytest.raises(OsteolineError, match=cause):
        osteoline.read(tmp_path / "a.dcm")


def test_stacks_and_huge_images_are_refused(tmp_path):
    page = Image.fromarray(RAMP)
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page])
    write_dicom(tmp_path / "frames.dcm", np.stack([RAMP] * 3))
    write_dicom(tmp_path / "huge.dcm", Rows=30000, Columns=30000)
    for name, cause in [
        ("stack.tif", "2 images"),
        ("frames.dcm", "3 frames"),
        ("huge.dcm", "limit"),
    ]:
        with pytest.raises(OsteolineError, match=cause):
            osteoline.read(tmp_path / name)


@pytest.mark.parametrize(
    ("pixels", "spacing", "cause"),
    [
        (np.full((20, 20), np.nan), None, "NaN"),
        (RAMP, (0, 1), "positive"),
        (RAMP[None], None, "two-dim"),
    ],
)
def test_bad_arrays(pixels, spacing, cause):
    with pytest.raises(OsteolineError, match=cause):
        osteoline.Radiograph(pixels, spacing)


def test_a_padded_or_remapped_film_gives_the_same_joint_spaces(sample, analysis, tmp_path):
    grey = sample.pixels.astype(np.int16)
    padded = np.pad(grey * 4, ((37, 11), (90, 3)), constant_values=4095).astype(np.uint16)
    forms = [
        (padded, "MONOCHROME2", {"WindowCenter": 500, "WindowWidth": 20}),
        (900 - grey * 7, "MONOCHROME1", {"RescaleSlope": 2.5, "RescaleIntercept": -1000}),
    ]
    expected = [joint.space_mm for joint in analysis.parts[0].joints.values()]
    for pixels, photometric, tags in forms:
        path = write_dicom(tmp_path / "film", pixels, photometric, **tags)
        [part] = osteoline.analyze(osteoline.read(path, sample.spacing_mm)).parts
        assert [j.space_mm for j in part.joints.values()] == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("kind", ["u1", "u2", "i2"])
def test_a_compact_negative_keeps_its_whole_range(tmp_path, kind):
    limits = np.iinfo(kind)
    pixels = np.linspace(limits.min, limits.max, 400).astype(kind).reshape(20, 20)
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a.dcm"))
    dataset.set_pixel_data(pixels, "MONOCHROME1", limits.bits)
    dataset.save_as(tmp_path / "a.dcm")
    compact, usual = (
        read_compact(tmp_path / "a.dcm").pixels,
        osteoline.read(tmp_path / "a.dcm").pixels,
    )
    assert (compact.dtype, usual.dtype) == (kind, np.float32)
    np.testing.assert_array_equal(compact, limits.min + limits.max - pixels.astype(float))
    np.testing.assert_array_equal(usual, compact)
