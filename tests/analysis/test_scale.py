from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from solewatch.analysis import polygons
from solewatch.analysis.distance import Calibration
from solewatch.analysis.header import Lens
from solewatch.analysis.markers import find_markers
from solewatch.analysis.photo import decode
from solewatch.analysis.result import ImageSize, Shape
from solewatch.analysis.scale import (
    DistanceScale,
    MarkerScale,
    ReferenceScale,
    ScaleRequest,
    find_scale,
    reference_scale,
)
from solewatch.errors import Problem
from testkit import scenes
from testkit.area_errors import BOARD, error_pct, scale_in
from testkit.photos import encode, marker_card
from testkit.scenes import Scene

SIZE = ImageSize(width=1400, height=1050)
WOUND = scenes.blob(4, np.random.default_rng(0))
SCENE = Scene(WOUND, ((33, 0, 0.2),), distance_mm=200, tilt_degrees=25, size=SIZE)


def scale_of(scene, side_mm=20):
    return scale_in(decode(scenes.render(scene)), scene.outline, side_mm)


@pytest.mark.parametrize("seed", range(4))
def test_a_tilted_12_megapixel_photo_is_measured_within_a_percent(seed):
    scene = scenes.random_scene(np.random.default_rng(seed), tilt_degrees=40)
    scale, codes = scale_of(scene)
    assert scale.surface is None
    assert set(codes) <= {"curve_unseen"}
    assert abs(error_pct(scene, scene.outline, scale)) < 1


def test_the_markers_size_is_a_setting():
    assert error_pct(SCENE, SCENE.outline, scale_of(SCENE, 40)[0]) == pytest.approx(300, abs=2)


def test_all_the_markers_of_a_card_are_used():
    card = replace(SCENE, markers=((35, 0, 0.1), (32, 33, 1.67), (67, 3, 0.1)))
    scale, codes = scale_of(card)
    assert (len(scale.markers), codes) == (3, [])
    assert abs(error_pct(card, card.outline, scale)) < 0.3


def test_a_real_board_is_one_card(data):
    for path in sorted((data / "marker-board").iterdir())[::4]:
        photo = decode(path.read_bytes())
        scale, notes = find_scale(photo, BOARD, find_markers(photo, BOARD.dictionary), [])
        assert len(scale.markers) >= 10
        assert "markers_disagree" not in [note.code for note in notes]


def test_of_two_markers_that_disagree_the_one_at_the_wound_is_used():
    picture = Image.new("RGB", (900, 500), (190, 140, 110))
    picture.paste(marker_card(4.8, code=1), (300, 200))
    picture.paste(marker_card(6, code=2), (480, 180))
    photo = decode(encode(picture))
    for left, px_per_mm in ((200, 4.8), (700, 6)):
        wound = Shape(outline=[(left, 250), (left + 60, 250), (left, 310)])
        scale, notes = find_scale(photo, MarkerScale(), find_markers(photo), [wound])
        area_mm2 = polygons.area(polygons.project(scale.to_mm, wound.outline))
        assert area_mm2 == pytest.approx(1800 / px_per_mm**2, rel=0.005)
        assert [note.code for note in notes] == ["markers_disagree"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"tilt_degrees": 58}, "marker_tilted"),
        ({"distance_mm": 640, "blur_px": 0.7}, "marker_small"),
        ({"markers": ((85, 0, 0),)}, "marker_far"),
        ({"markers": ((22, 0, 0),)}, "marker_touches_wound"),
    ],
)
def test_a_badly_placed_marker_still_measures_but_is_noted(change, code):
    scale, codes = scale_of(replace(SCENE, **change))
    assert (scale.method, codes) == ("marker", [code])


def test_the_range_widens_with_tilt_and_reach():
    changes = ({"tilt_degrees": 0}, {}, {"markers": ((85, 0, 0),)})
    errors = [scale_of(replace(SCENE, **change))[0].area_error for change in changes]
    assert errors[0] < errors[1] < errors[2]


def test_a_marker_seen_almost_edge_on_gives_no_scale():
    scene = replace(SCENE, tilt_degrees=73, distance_mm=110, aim=(25, 0))
    assert scale_of(scene) == (None, ["marker_tilted"])


def test_no_marker_gives_no_scale():
    assert scale_of(replace(SCENE, markers=())) == (None, [])


def test_two_points_give_a_scale_that_is_surer_the_further_apart_they_are():
    long = reference_scale(ReferenceScale(start=(10, 10), end=(310, 410), length_mm=50), SIZE)
    short = reference_scale(ReferenceScale(start=(10, 10), end=(40, 50), length_mm=5), SIZE)
    assert long.method == "reference"
    assert polygons.project(long.to_mm, (100, 200)) == pytest.approx((10, 20))
    assert short.to_mm == long.to_mm
    assert short.area_error > 2 * long.area_error


@pytest.mark.parametrize(
    ("end", "code"),
    [
        ((10, 10), "reference_too_short"),
        ((20, 20), "reference_too_short"),
        ((10, 1051), "reference_outside_photo"),
        ((-5, 500), "reference_outside_photo"),
    ],
)
def test_bad_reference_points_are_refused(end, code):
    with pytest.raises(Problem) as caught:
        reference_scale(ReferenceScale(start=(10, 10), end=end, length_mm=50), SIZE)
    assert caught.value.code == code


def test_every_request_survives_json():
    calibration = Calibration(
        focal_length=0.75,
        offset_mm=3,
        min_distance_mm=100,
        max_distance_mm=400,
        area_error=0.01,
        aspect_ratio=4 / 3,
        lens=Lens(focal_mm=5.7),
    )
    adapter = TypeAdapter(ScaleRequest)
    for request in (
        MarkerScale(side_mm=25, dictionary="DICT_6X6_50"),
        ReferenceScale(start=(1, 2), end=(300, 400), length_mm=50),
        DistanceScale(calibration=calibration, distance_mm=250),
    ):
        assert adapter.validate_json(adapter.dump_json(request)) == request


@pytest.mark.parametrize(
    "fields",
    [
        {"side_mm": 2},
        {"side_mm": float("nan")},
        {"dictionary": "ArucoDetector"},
        {"start": (1, 2), "length_mm": 50},
    ],
)
def test_an_impossible_request_is_refused(fields):
    with pytest.raises(ValidationError):
        TypeAdapter(ScaleRequest).validate_python(fields)
