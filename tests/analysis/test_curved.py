import io
import math
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from PIL import Image, ImageOps

from solewatch.analysis import geometry, plausibility, polygons
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.photo import decode
from solewatch.analysis.result import ImageSize, Scale, Shape, Surface
from solewatch.clinical import healing
from testkit import scenes
from testkit.area_errors import error_pct, in_range, scale_in
from testkit.curved_scenes import FORMS, CurvedScene, Skin, random_curved_scene
from testkit.harness import analysis
from testkit.photos import encode, turned
from testkit.scenes import Scene

SIZE = ImageSize(width=1600, height=1200)
WOUND = scenes.blob(3, np.random.default_rng(0))
BESIDE = Scene(WOUND, ((30, 0, 0),), distance_mm=200, size=SIZE)
ON_A_HEEL = CurvedScene(BESIDE, Skin("cylinder", 45, 0), "bent")

# A ball of radius 40 mm, whose nearest point is 200 mm straight ahead.
BALL = Surface(
    focal_px=1200,
    principal_point=(800, 600),
    quadric=[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -240], [0, 0, -240, 240**2 - 40**2]],
)
ON_BALL = Scale(
    method="marker", to_mm=np.diag([1 / 6, 1 / 6, 1]).tolist(), area_error=0.03, surface=BALL
)


def drawn(seed, kind, form, least_radius_mm):
    rng = np.random.default_rng(seed)
    return random_curved_scene(
        rng, kind, form, least_radius_mm, size=SIZE, distance_mm=200, blur_px=1
    )


def measured(scene):
    scale, codes = scale_in(decode(scene.render()), scene.outline)
    return error_pct(scene, scene.outline, scale), scale, codes


def region_of(shape, scale):
    return geometry.measure(shape, id=1, image=SIZE, scale=scale, outline_error=0)


def cap(radians):
    """The edge of the ball's cap that spans this angle from its middle."""
    radius_px = 1200 * 40 * math.sin(radians) / (240 - 40 * math.cos(radians))
    ring = radius_px * np.exp(2j * math.pi * np.arange(200) / 200)
    return polygons.to_ring(np.stack([ring.real, ring.imag], axis=1) + BALL.principal_point)


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer.load()


def test_the_renderers_own_area_is_that_of_a_cap_or_of_the_unrolled_cylinder():
    turns = np.arange(240) * math.pi / 120
    disc = replace(BESIDE, wound=15 * np.stack([np.cos(turns), np.sin(turns)], axis=1))
    sphere, cylinder = (CurvedScene(disc, Skin(it, 30, 0), "bent") for it in ("sphere", "cylinder"))
    assert sphere.area_cm2 == pytest.approx(2 * math.pi * 9 * (1 - math.cos(0.5)), rel=1e-3)
    assert cylinder.area_cm2 == pytest.approx(math.pi * 1.5**2, rel=1e-3)


@pytest.mark.parametrize("form", FORMS)
def test_the_card_measures_curved_skin(form):
    shots = [measured(drawn(seed, "card", form, 25)) for seed in range(6)]
    errors = [abs(error) for error, _, _ in shots]
    assert np.mean(errors) < 2
    assert max(errors) < 6
    assert np.median([scale.area_error for _, scale, _ in shots]) < 0.05


@pytest.mark.parametrize("kind", ["bent", "stiff"])
def test_one_marker_measures_curved_skin_within_its_range(kind):
    shots = [measured(drawn(seed, kind, FORMS[seed % 3], 35)) for seed in range(12)]
    assert sum(in_range(error, scale) for error, scale, _ in shots) >= 11
    if kind == "bent":
        assert np.mean([abs(error) for error, _, _ in shots]) < 5


def test_a_stiff_marker_that_leans_away_says_that_the_size_is_rough():
    aside = replace(BESIDE, tilt_degrees=10, tilt_direction=-math.pi / 2, distance_mm=300)
    error, scale, codes = measured(CurvedScene(aside, Skin("cylinder", 50, 0), "stiff"))
    assert error > 10
    assert in_range(error, scale)
    assert (scale.surface, codes) == (None, ["curve_unseen"])


@pytest.mark.parametrize("seed", range(4))
def test_a_doubling_shows_between_ordinary_photos_of_a_flat_marker(seed):
    rng = np.random.default_rng(seed)
    scene = scenes.random_scene(rng, size=SIZE, distance_mm=250, tilt_degrees=20)
    scale, _ = scale_in(decode(scenes.render(scene)), scene.outline)
    error = healing.repeat_error(0.2, scale.area_error)
    readings = [
        healing.Reading(datetime(2026, 1, day, tzinfo=UTC), area, None, error)
        for day, area in ((1, 2), (8, 4))
    ]
    assert healing.trend(readings, zone=ZoneInfo("UTC")).visits[-1].grew


@pytest.mark.parametrize("scene", [ON_A_HEEL, drawn(0, "card", "sphere", 25)])
def test_a_mirror_or_a_turned_phone_changes_nothing(scene):
    picture = Image.open(io.BytesIO(scene.render()))
    mirrored = Shape(outline=[(SIZE.width - x, y) for x, y in scene.outline.outline])
    for data, wound in (
        (encode(ImageOps.mirror(picture)), mirrored),
        (turned(picture, 6), scene.outline),
    ):
        scale, _ = scale_in(decode(data), wound)
        assert abs(error_pct(scene, wound, scale)) < 3


def test_both_markers_of_a_bent_pair_are_used():
    pair = replace(ON_A_HEEL, flat=replace(BESIDE, markers=((30, -15, 0), (30, 15, 0))))
    error, scale, codes = measured(pair)
    assert (len(scale.markers), codes) == (2, [])
    assert abs(error) < 2


def test_a_scrap_of_a_card_gives_no_scale_and_says_why():
    scene = drawn(0, "card", "cylinder", 100)
    scrap = replace(scene, flat=replace(scene.flat, markers=scene.flat.markers[:2]))
    assert measured(scrap)[1:] == (None, ["card_hidden"])


def test_the_stored_scale_is_enough_and_its_homography_agrees_at_the_wound():
    stored = Scale.model_validate_json(measured(ON_A_HEEL)[1].model_dump_json())
    region = region_of(ON_A_HEEL.outline, stored)
    in_plane = region_of(ON_A_HEEL.outline, stored.model_copy(update={"surface": None}))
    assert region.area_cm2 == pytest.approx(3, rel=0.02)
    assert in_plane.area_cm2 == pytest.approx(region.area_cm2, rel=1e-3)
    assert in_plane.length_cm == pytest.approx(region.length_cm, rel=0.02)


def test_sizes_follow_the_skin():
    region = region_of(Shape(outline=cap(0.8), holes=[cap(0.3)]), ON_BALL)
    zone_cm2 = 2 * math.pi * 16 * (math.cos(0.3) - math.cos(0.8))
    edges_cm = 2 * math.pi * 4 * (math.sin(0.3) + math.sin(0.8))
    assert region.area_cm2 == pytest.approx(zone_cm2, rel=0.002)
    assert (region.length_cm, region.width_cm) == pytest.approx((6.4, 6.4), rel=0.002)
    assert region.perimeter_cm == pytest.approx(edges_cm, rel=0.01)


def test_an_outline_that_runs_off_the_curve_is_measured_only_roughly():
    on, off = (
        region_of(Shape(outline=[(x, 600), (x + 60, 600), (x, 660)]), ON_BALL) for x in (800, 980)
    )
    assert off.area_cm2 == pytest.approx(0.5)
    assert off.area_cm2_range[1] / off.area_cm2 > 1.5 > 1.06 > on.area_cm2_range[1] / on.area_cm2
    for region, doubted in [(on, False), (off, True)]:
        found = analysis().model_copy(update={"regions": [region], "scale": ON_BALL})
        assert plausibility.is_doubted(plausibility.checked(found)) == doubted


@pytest.mark.parametrize(
    "name",
    ["curved-38mm", "curved-50mm", "marker-fingertip", "marker-shadow", "marker-thin-edge"],
)
def test_a_real_wound_measures_as_it_does_flat(data, analyzer, name):
    flat, other = (
        analyzer.analyze((data / f"cases/{it}.jpg").read_bytes()) for it in ("flat", name)
    )
    assert other.area_cm2 == pytest.approx(flat.area_cm2, rel=0.05 if "curved" in name else 0.03)
    assert other.quality == []


def test_a_marker_that_cannot_be_used_is_not_asked_for_again(data, analyzer):
    picture = Image.open(data / "cases/curved-50mm.jpg")
    picture.paste((200, 150, 120), (860, 1055, 1000, 1100))
    analysis = analyzer.analyze(encode(picture))
    assert [note.code for note in analysis.quality] == ["marker_covered", "no_scale"]
    assert "marker" not in analysis.quality[1].advice
