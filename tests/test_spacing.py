import pytest

import osteoline
from osteoline import OsteolineError, Radiograph
from osteoline.io.words import describe


def test_an_estimate_is_close_on_a_real_hand_and_shows_its_error(data):
    pixels = osteoline.read(data / "dicom" / "hand.dcm").pixels
    analysis = osteoline.locate_joints(Radiograph(pixels))
    assert analysis.image.spacing_mm == pytest.approx((0.115, 0.115), rel=0.05)
    assert "estimated, SD 8%" in describe(analysis)


def test_an_impossible_tag_gives_way_to_an_estimate(sample):
    image = osteoline.analyze(Radiograph(sample.pixels, (1.0, 1.0), "PixelSpacing")).image
    assert image.spacing_source == "estimated"
    assert image.spacing_mm[0] == pytest.approx(0.14, rel=0.05)
    assert "PixelSpacing was ignored" in image.spacing_note


def test_a_spacing_in_the_wrong_unit_is_refused(sample):
    with pytest.raises(OsteolineError, match="millimetres per pixel"):
        osteoline.analyze(Radiograph(sample.pixels, (140, 140)))


def test_the_users_spacing_outranks_a_starts(sample, analysis):
    image = osteoline.analyze(Radiograph(sample.pixels, (0.15, 0.15)), start=analysis).image
    assert (image.spacing_mm, image.spacing_source) == ((0.15, 0.15), "user")
    assert analysis.image.spacing_source == "PixelSpacing"
