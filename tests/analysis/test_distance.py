import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

from solewatch.analysis.distance import calibrate
from solewatch.analysis.photo import decode
from solewatch.analysis.result import ImageSize
from solewatch.analysis.scale import DistanceScale, find_scale
from solewatch.errors import Problem
from testkit import scenes
from testkit.area_errors import error_pct
from testkit.photos import encode, exif
from testkit.scenes import Scene

SIZE = ImageSize(width=1200, height=900)
SCENE = Scene(scenes.blob(3, np.random.default_rng(0)), ((30, 0, 0.3),), size=SIZE)
MAIN_LENS = exif(FocalLength=5.7, FocalLengthIn35mmFilm=26)
OFFSET_MM = 15


@cache
def shot(height_mm, tags=MAIN_LENS, **change):
    scene = replace(SCENE, distance_mm=height_mm + OFFSET_MM, **change)
    return (encode(Image.open(io.BytesIO(scenes.render(scene))), exif=tags), height_mm)


@pytest.fixture(scope="module")
def calibration():
    return calibrate([shot(150), shot(250), shot(350)])


def scale_of(calibration, size=(1200, 900), distance_mm=200, tags=MAIN_LENS):
    photo = decode(encode(Image.new("RGB", size), exif=tags))
    request = DistanceScale(calibration=calibration, distance_mm=distance_mm)
    scale, notes = find_scale(photo, request, [], [])
    return scale, [note.code for note in notes]


def test_the_fit_finds_the_lens_and_where_the_range_finder_sits(calibration):
    assert calibration.focal_length == pytest.approx(0.75, rel=0.003)
    assert calibration.offset_mm == pytest.approx(OFFSET_MM, abs=1)


@pytest.mark.parametrize("size", [(1200, 900), (900, 1200), (4032, 3024)])
@pytest.mark.parametrize("distance_mm", [150, 200, 350])
def test_a_wound_is_measured_at_any_resolution_and_either_way_up(calibration, size, distance_mm):
    image = ImageSize(width=size[0], height=size[1])
    scene = replace(SCENE, distance_mm=distance_mm + OFFSET_MM, size=image)
    scale, codes = scale_of(calibration, size, distance_mm)
    assert (scale.method, codes) == ("distance", [])
    assert abs(error_pct(scene, scene.outline, scale)) < 0.5


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"distance_mm": 149}, "distance_out_of_range"),
        ({"distance_mm": 351}, "distance_out_of_range"),
        ({"size": (1600, 900)}, "aspect_ratio_differs"),
        ({"tags": exif(FocalLength=9.0, FocalLengthIn35mmFilm=77)}, "zoom_differs"),
        ({"tags": exif(FocalLength=5.7, FocalLengthIn35mmFilm=52)}, "zoom_differs"),
        (
            {"tags": exif(FocalLength=5.7, FocalLengthIn35mmFilm=26, DigitalZoomRatio=1.2)},
            "zoom_differs",
        ),
        ({"tags": b""}, "zoom_unknown"),
    ],
)
def test_another_view_gives_no_scale_and_says_why(calibration, change, code):
    assert scale_of(calibration, **change) == (None, [code])


def test_a_device_that_writes_no_exif_can_be_calibrated():
    bare = calibrate([shot(height_mm, b"") for height_mm in (150, 250, 350)])
    assert scale_of(bare, tags=b"")[0].method == "distance"


def relabelled(*heights_mm):
    return [(shot(true)[0], told) for true, told in zip((150, 250, 350), heights_mm, strict=True)]


@pytest.mark.parametrize(
    ("shots", "code", "words"),
    [
        (lambda: [], "calibration_too_few_heights", "3 or more"),
        (lambda: [shot(150), shot(150), shot(350)], "calibration_too_few_heights", "3 or more"),
        (lambda: relabelled(200, 205, 210), "calibration_too_few_heights", "1.25 times"),
        (lambda: [shot(150)] * 51, "calibration_too_many_photos", "50"),
        (lambda: relabelled(15, 25, 35), "calibration_bad_height", "millimetres"),
        (lambda: relabelled(150, 250, float("nan")), "calibration_bad_height", "millimetres"),
        (lambda: relabelled(350, 250, 150), "calibration_inconsistent", "order"),
        (
            lambda: [*relabelled(150, 230, 350), shot(200), shot(300)],
            "calibration_inconsistent",
            "photo 2",
        ),
        (lambda: [shot(150), shot(250), (b"", 350)], "empty_file", "Photo 3"),
        (lambda: [shot(150), shot(250, markers=()), shot(350)], "calibration_no_marker", "Photo 2"),
        (
            lambda: [shot(150, tilt_degrees=25), shot(250), shot(350)],
            "calibration_tilted",
            "Photo 1",
        ),
        (lambda: [shot(150), shot(250), shot(350, b"")], "calibration_mixed_cameras", "Photo 3"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(shots, code, words):
    with pytest.raises(Problem, match=words) as caught:
        calibrate(shots())
    assert caught.value.code == code
