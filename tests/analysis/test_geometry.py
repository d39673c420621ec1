import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.analysis import geometry, polygons
from solewatch.analysis.notes import note
from solewatch.analysis.result import Analysis, ImageSize, Scale, Shape
from solewatch.errors import Problem
from testkit.scenes import Scene, blob

IMAGE = ImageSize(width=1000, height=800)
TENTH_MM = Scale(method="reference", to_mm=np.diag([0.1, 0.1, 1]).tolist(), area_error=0.03)
EMPTY = Analysis(
    outcome="no_wound",
    image=IMAGE,
    quality=[],
    scale=None,
    regions=[],
    area_px=0,
    area_cm2=None,
    area_cm2_range=None,
    wagner=None,
    tissue=None,
    models={},
)
seeds = st.integers(0, 2**32)


def box(left, top, width, height):
    return [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]


def measured(outline, holes=(), scale=TENTH_MM, id=1, image=IMAGE):
    shape = Shape(outline=outline, holes=holes)
    return geometry.measure(shape, id=id, image=image, scale=scale, outline_error=0.04)


def distance_from(x, y):
    """Each cell's distance from a point, on a map a quarter of the photo's size."""
    rows, columns = (np.mgrid[:200, :250] + 0.5) * 4
    return np.hypot(columns - x, rows - y)


def codes(analysis):
    return [entry.code for entry in analysis.quality]


@given(st.floats(400, 600), st.floats(300, 500), st.floats(25, 280))
def test_a_traced_disc_has_its_true_size_and_few_points(x, y, radius):
    (shape,) = geometry.trace(radius - distance_from(x, y), IMAGE)
    region = measured(shape.outline)
    assert region.area_cm2 == pytest.approx(math.pi * radius**2 / 1e4, rel=0.006)
    assert region.perimeter_cm == pytest.approx(2 * math.pi * radius / 100, rel=0.015)
    assert np.linalg.norm(np.subtract(shape.outline, (x, y)), axis=1) == pytest.approx(
        radius, abs=0.45
    )
    assert len(shape.outline) < 130


def test_holes_and_islands_inside_them_are_kept_apart():
    r = distance_from(500, 400)
    ring, island = geometry.trace(np.maximum(np.minimum(200 - r, r - 100), 40 - r), IMAGE)
    assert (len(ring.holes), len(island.holes)) == (1, 0)
    region = measured(ring.outline, ring.holes)
    assert region.area_cm2 == pytest.approx(3 * math.pi, rel=0.002)
    assert region.perimeter_cm == pytest.approx(6 * math.pi, rel=0.005)


def test_a_map_of_probabilities_may_cover_a_part_of_the_photo():
    scores = np.zeros((10, 10))
    scores[2:8, 2:8] = 1
    (shape,) = geometry.trace(scores, IMAGE, level=0.5, box=(100, 200, 200, 400))
    assert np.min(shape.outline, axis=0) == pytest.approx((120, 240), abs=0.01)
    assert np.max(shape.outline, axis=0) == pytest.approx((180, 360), abs=0.01)


def test_nothing_is_traced_in_an_empty_map_and_one_cell_is_not_lost():
    scores = np.full((200, 250), -1.0)
    assert geometry.trace(scores, IMAGE) == []
    scores[50, 60] = 1
    (shape,) = geometry.trace(scores, IMAGE)
    assert measured(shape.outline).area_px == 8


@given(seeds)
def test_filling_a_traced_map_gives_the_map_back(seed):
    scores = np.random.default_rng(seed).choice([-1, 1], (12, 15))
    size = ImageSize(width=15, height=12)
    shapes = geometry.trace(scores, size)
    assert np.array_equal(geometry.fill(shapes, size) > 0, scores > 0)


@given(seeds)
def test_even_a_map_of_noise_gives_shapes_that_can_be_measured(seed):
    scores = np.random.default_rng(seed).normal(-0.5, 1, (8, 10)) ** 5
    for shape in geometry.trace(scores, IMAGE):
        region = measured(shape.outline, shape.holes)
        assert region.area_cm2 > 0
        assert region.length_cm >= region.width_cm > 0


def test_pixel_steps_do_not_inflate_the_perimeter():
    rows, columns = np.mgrid[:800, :1000]
    (shape,) = geometry.trace(np.hypot(columns - 500, rows - 400) < 100, IMAGE, level=0.5)
    assert measured(shape.outline).perimeter_cm == pytest.approx(2 * math.pi, rel=0.01)


def test_length_is_the_longest_axis_and_width_the_extent_across_it():
    region = measured([(100, 300), (200, 250), (500, 300), (400, 380)])
    assert (region.length_cm, region.width_cm) == (4, 1.3)
    assert sorted(region.length_axis) == [(100, 300), (500, 300)]
    assert sorted(region.width_axis) == [(300, 250), (300, 380)]


@given(seeds, st.floats(0, 60), st.floats(0, 7))
def test_measurements_do_not_depend_on_the_view(seed, tilt, direction):
    wound = blob(5, np.random.default_rng(seed))
    sizes = []
    for scene in (Scene(wound, ()), Scene(wound, (), 200, tilt, direction)):
        to_mm = np.linalg.inv(scene.to_pixels())
        scale = Scale(method="marker", to_mm=to_mm.tolist(), area_error=0)
        region = measured(scene.outline.outline, scale=scale, image=scene.size)
        sizes.append((region.area_cm2, region.length_cm, region.perimeter_cm))
        length, width = (
            np.subtract(*polygons.project(to_mm, axis))
            for axis in (region.length_axis, region.width_axis)
        )
        assert np.linalg.norm(length) / 10 == pytest.approx(region.length_cm, rel=0.002)
        assert length @ width == pytest.approx(0, abs=0.1)
    assert sizes[0][0] == 5
    assert sizes[1] == pytest.approx(sizes[0], rel=0.005)


def test_the_range_combines_both_errors():
    factor = math.exp(1.645 * 0.05)
    expected = pytest.approx((1 / factor, factor), rel=0.001)
    assert measured(box(100, 100, 100, 100)).area_cm2_range == expected


def test_without_a_scale_or_beyond_its_horizon_there_are_no_centimetres():
    steep = TENTH_MM.model_copy(update={"to_mm": [[1, 0, 0], [0, 1, 0], [-1 / 150, 0, 1]]})
    for scale in (None, steep):
        region = measured(box(100, 100, 100, 100), scale=scale)
        assert region.area_px == 10_000
        assert {value for name, value in region if "_cm" in name} == {None}
        analysis = geometry.with_regions(EMPTY, [region], scale)
        assert (analysis.area_cm2, codes(analysis)) == (None, ["no_scale"])


@pytest.mark.parametrize("centre", [(20, 400), (980, 400), (500, 20), (500, 780), (0, 0)])
def test_a_wound_that_leaves_the_frame_is_flagged_and_has_no_upper_bound(centre):
    (shape,) = geometry.trace(60 - distance_from(*centre), IMAGE)
    geometry.check_shape(shape, IMAGE)
    analysis = geometry.with_regions(EMPTY, [measured(shape.outline)], TENTH_MM)
    assert analysis.regions[0].cut_off
    assert (analysis.area_cm2_range, codes(analysis)) == (None, ["cut_off"])


def test_a_wound_near_the_frame_is_whole():
    assert not measured(box(8, 8, 984, 784)).cut_off


def test_totals_follow_the_regions():
    small, large = measured(box(50, 50, 100, 100)), measured(box(300, 300, 200, 100), id=2)
    analysis = geometry.with_regions(EMPTY, [small, large], TENTH_MM)
    assert (analysis.outcome, analysis.area_px, analysis.area_cm2) == ("wound", 30_000, 3)
    assert [region.id for region in analysis.regions] == [2, 1]
    assert analysis.area_cm2_range == pytest.approx(np.multiply(small.area_cm2_range, 3), rel=0.001)
    erased = geometry.with_regions(analysis, [], TENTH_MM)
    assert (erased.outcome, erased.area_px, erased.area_cm2) == ("no_wound", 0, 0)


def test_a_retake_stays_unmeasured_until_someone_draws_on_it():
    retake = EMPTY.model_copy(update={"outcome": "retake", "quality": [note("dark")]})
    scaled = geometry.rescaled(retake, TENTH_MM)
    assert (scaled.outcome, scaled.area_px, scaled.area_cm2) == ("retake", None, None)
    drawn = geometry.with_regions(scaled, [measured(box(50, 50, 100, 100))], TENTH_MM)
    assert (drawn.outcome, drawn.area_cm2, codes(drawn)) == ("wound", 1, ["dark"])


def test_a_scale_set_later_measures_the_regions_and_clears_the_old_scales_notes():
    region = measured(box(50, 50, 100, 100), scale=None).model_copy(update={"wagner_grade": 2})
    noted = EMPTY.model_copy(update={"quality": [note("low_resolution"), note("zoom_differs")]})
    before = geometry.with_regions(noted, [region], None)
    assert codes(before) == ["low_resolution", "zoom_differs", "no_scale"]
    after = geometry.rescaled(before, TENTH_MM)
    assert (after.area_cm2, after.regions[0].wagner_grade) == (1, 2)
    assert codes(after) == ["low_resolution"]
    assert Analysis.model_validate_json(after.model_dump_json()) == after


@pytest.mark.parametrize(
    ("boxes", "scale", "expected"),
    [
        ([(10, 10, 100, 100), (140, 10, 20, 20)], TENTH_MM, [[1, 2]]),
        ([(10, 10, 100, 100), (140, 10, 20, 20)], None, [[1, 2]]),
        ([(10, 10, 30, 30), (90, 10, 30, 30)], TENTH_MM, [[1], [2]]),
        ([(10, 10, 400, 400), (520, 10, 100, 100)], TENTH_MM, [[1], [2]]),
        ([(10, 10, 100, 100), (290, 10, 100, 100), (150, 10, 100, 100)], None, [[1, 2, 3]]),
        ([(10, 10, 700, 700), (350, 350, 20, 20), (900, 10, 20, 20)], TENTH_MM, [[1, 2], [3]]),
        ([(10, 300, 700, 10), (350, 10, 10, 700)], TENTH_MM, [[1, 2]]),
        ([], None, []),
    ],
)
def test_regions_are_grouped_into_ulcers(boxes, scale, expected):
    regions = [measured(box(*one), scale=scale, id=id) for id, one in enumerate(boxes, start=1)]
    assert geometry.clusters(regions, scale) == expected


OUTER = box(100, 100, 300, 300)


@pytest.mark.parametrize(
    ("outline", "holes", "code"),
    [
        ([], [], "outline_degenerate"),
        ([(1, 1), (9, 9)], [], "outline_degenerate"),
        ([(1, 1), (5, 5), (9, 9)], [], "outline_degenerate"),
        ([(5, 5)] * 4, [], "outline_degenerate"),
        (OUTER, [[]], "outline_degenerate"),
        ([(0, 0), (90, 90), (90, 0), (0, 90)], [], "outline_crosses_itself"),
        ([(0, 0), (50, 50), (90, 90), (90, 0), (50, 50), (0, 90)], [], "outline_crosses_itself"),
        (OUTER * 2, [], "outline_crosses_itself"),
        (OUTER, [box(350, 150, 100, 100)], "hole_misplaced"),
        (OUTER, [box(500, 500, 50, 50)], "hole_misplaced"),
        (OUTER, [box(150, 150, 200, 200), box(200, 200, 50, 50)], "hole_misplaced"),
        (box(950, 100, 51, 50), [], "outline_outside_photo"),
        (box(-1, 100, 50, 50), [], "outline_outside_photo"),
        (box(0, 0, 1e300, 1e300), [], "outline_outside_photo"),
        (OUTER * 2000, [], "outline_too_detailed"),
    ],
)
def test_a_meaningless_drawn_outline_is_refused(outline, holes, code):
    with pytest.raises(Problem) as caught:
        geometry.check_shape(Shape(outline=outline, holes=holes), IMAGE)
    assert caught.value.code == code


@pytest.mark.parametrize(
    "outline",
    [
        OUTER[::-1],
        [*OUTER, OUTER[0]],
        [OUTER[0], *OUTER],
        [OUTER[0], (200, 100), (300, 100), *OUTER[1:]],
    ],
)
def test_an_outline_may_run_either_way_and_repeat_points(outline):
    holes = [box(150, 150, 100, 100)]
    geometry.check_shape(Shape(outline=outline, holes=holes), IMAGE)
    assert measured(outline, holes).area_cm2 == 8


@pytest.mark.parametrize("other", [OUTER, box(350, 350, 100, 100), box(110, 110, 20, 20)])
def test_drawn_outlines_may_not_count_any_skin_twice(other):
    ring = Shape(outline=OUTER, holes=[box(150, 150, 200, 200)])
    island, apart = Shape(outline=box(200, 200, 50, 50)), Shape(outline=box(500, 100, 50, 50))
    geometry.check_shapes([island, ring, apart], IMAGE)
    with pytest.raises(Problem, match="overlap"):
        geometry.check_shapes([ring, Shape(outline=other)], IMAGE)
