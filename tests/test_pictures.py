from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from osteoline import Analysis, Bone, Landmark, OsteolineError, Part, Radiograph
from osteoline.core.record import Erosion, ImageInfo, Joint, Measure, Space
from osteoline.io.pictures import overlay, strokes
from osteoline.io.pictures.film import Film
from osteoline.io.pictures.labels import labels
from osteoline.io.pictures.strokes import MEANINGS
from osteoline.io.report import diagram
from osteoline.io.report.case import write_report

# Machado, Oliveira and Fernandes 2009, at full severity, on linear RGB.
EYES = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def rgb(colour):
    return np.array(list(bytes.fromhex(colour[1:])))


def drawn_near(picture, place, colour):
    x, y = np.round(place).astype(int)
    return np.abs(picture[y - 1 : y + 2, x - 1 : x + 2] - rgb(colour)).max(axis=2).min() < 60


def with_name(radiograph, corner):
    pixels = radiograph.pixels.astype(np.uint8)
    cv2.putText(pixels, "DOE JANE", corner, cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)
    return replace(radiograph, pixels=pixels.astype(np.float32))


def test_text_beside_the_hand_leaves_no_trace_in_pictures_or_reports(sample, analysis, tmp_path):
    # Above the thumb, well within the box around the hand.
    thumb = analysis.parts[0].landmarks["TIP1"].point
    named = with_name(sample, (round(thumb[1]) - 120, round(thumb[0]) - 300))
    plain = with_name(sample, (-500, -500))
    assert overlay.pictures(named, analysis) == overlay.pictures(plain, analysis)
    assert overlay.pictures(named, analysis, True) != overlay.pictures(plain, analysis, True)
    write_report(tmp_path / "named.html", [(named, analysis)])
    write_report(tmp_path / "plain.html", [(plain, analysis)])
    assert (tmp_path / "named.html").read_bytes() == (tmp_path / "plain.html").read_bytes()


def test_a_fit_that_strayed_onto_a_label_does_not_show_it(sample, analysis):
    part = analysis.parts[0]
    part.landmarks["TIP5"] = Landmark(point=(30, 60), reliable=False)
    part.bones["DP5"] = Bone(outline=[(10, 10), (10, 160), (50, 160), (50, 10)], reliable=False)
    named, plain = with_name(sample, (10, 40)), with_name(sample, (-500, -500))
    assert overlay.pictures(named, analysis) == overlay.pictures(plain, analysis)


def test_the_film_shows_under_all_bones_and_between_them(sample, analysis):
    film = Film(sample, analysis)
    marks = analysis.parts[0].landmark_array(["CMC3", "CAPITATE", "MCP1", "MCP2", "CMC2"])
    points = [marks[:2].mean(axis=0), marks[2:].mean(axis=0)]
    points += [np.mean(bone.outline, axis=0) for bone in analysis.parts[0].bones.values()]
    x, y = film.frame.place(np.array(points)).round().astype(int).T
    assert film.grey(film.frame)[y, x].min() > 10


@pytest.mark.parametrize("spacing", [None, (0.2, 0.2), (0.4, 0.2)])
def test_everything_is_drawn_where_it_is_for_any_anatomy(rng, spacing):
    pixels = rng.random((1400, 1400), np.float32)
    pixels[500:503, 700:703] = 100
    lesion = [(400, 400), (400, 500), (480, 450)]
    part = Part(
        bones={"X": Bone(outline=[(200, 200), (200, 1100), (1000, 1100), (1000, 200)])},
        joints={"J": Joint(space=Space(margins={"X": [(300, 300), (300, 600)]}))},
        measures={"m": Measure(value=1, unit="mm", lines=[[(800, 300), (800, 900)]])},
        erosions=[
            Erosion(point=(430, 450), outline=lesion),
            Erosion(
                point=(630, 450), outline=np.add(lesion, (200, 0)).tolist(), verdict="rejected"
            ),
        ],
    )
    analysis = Analysis(anatomy="knee", image=ImageInfo(spacing_mm=spacing), parts=[part])
    film = Film(Radiograph(pixels, spacing), analysis)
    picture = overlay.render(Radiograph(pixels, spacing), analysis)
    frame = film.frame.scaled(picture.shape[1] / film.frame.shape[1])
    for point, colour, expected in [
        ((300, 450), strokes.SPACE, True),
        ((800, 600), strokes.MEASURE, True),
        ((400, 410), strokes.ERODED, True),
        ((600, 410), strokes.ERODED, False),
        ((501, 701), "#ffffff", True),
    ]:
        assert drawn_near(picture, frame.place(np.array(point, float)), colour) == expected


@pytest.mark.parametrize(
    "part",
    [
        None,
        Part(),
        Part(landmarks={"A": Landmark(point=(30, 30))}),
        Part(bones={"A": Bone(outline=[]), "B": Bone(outline=[(5, 5)], reliable=False)}),
        Part(bones={"A": Bone(outline=[(-1e9, 5), (1e9, 1e9), (20, 20)], reliable=False)}),
        Part(bones={"A": Bone(outline=[(900, 900), (950, 900), (900, 950)])}),
        Part(erosions=[Erosion(point=(10, 10))], joints={"MCP2": Joint()}),
    ],
)
def test_an_analysis_with_little_in_it_still_gives_pictures(rng, part, tmp_path):
    radiograph, analysis = Radiograph(rng.random((64, 80))), Analysis(parts=[part] * bool(part))
    picture = overlay.render(radiograph, analysis)
    assert picture.ndim == 3 and max(picture.shape) < 4000
    write_report(tmp_path / "a.html", [(radiograph, analysis)])
    assert "spacing unknown" in (tmp_path / "a.html").read_text("utf-8")


def test_measures_that_share_a_line_get_their_numbers_apart():
    shared = Measure(value=1, unit="mm", lines=[[(100, 100), (500, 100)]])
    analysis = Analysis(parts=[Part(measures=dict.fromkeys("abc", shared))])
    film = Film(Radiograph(np.zeros((600, 600))), analysis)
    texts, places = zip(*labels(film, film.frame), strict=True)
    assert texts == ("1", "2", "3")
    assert min(np.linalg.norm(a - b) for a, b in combinations(places, 2)) > 12


def test_another_images_analysis_is_refused(analysis):
    with pytest.raises(OsteolineError, match="another size"):
        overlay.render(Radiograph(np.zeros((64, 64))), analysis)


@pytest.mark.parametrize("eye", EYES)
def test_colours_stay_apart_for_colour_blind_readers(eye):
    def seen(colour):
        linear = np.clip(EYES[eye] @ (rgb(colour) / 255) ** 2.2, 0, 1)
        return cv2.cvtColor(np.float32([[linear]]), cv2.COLOR_LRGB2Lab)[0, 0]

    for colours in [MEANINGS, *([s.fill for s in key] for key in (diagram.DAMAGE, diagram.CHANGE))]:
        for first, second in combinations(colours, 2):
            assert np.linalg.norm(seen(first) - seen(second)) > 20, (first, second)
