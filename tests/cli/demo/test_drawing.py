import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.markers import find_markers
from solewatch.analysis.photo import decode
from solewatch.cli.demo.drawing import MAX_AREA_CM2, foot_photo


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer.load()


@settings(max_examples=10)
@given(
    area_cm2=st.floats(1, MAX_AREA_CM2),
    side=st.sampled_from(["left", "right"]),
    site=st.sampled_from(["forefoot", "midfoot", "heel"]),
    seed=st.integers(0, 1000),
)
def test_the_ulcer_has_its_area_by_the_marker(area_cm2, side, site, seed):
    jpeg = foot_photo(area_cm2, side=side, site=site, slough=0, seed=seed, visit=seed)
    (marker,) = find_markers(decode(jpeg))
    red, green, _ = np.asarray(Image.open(io.BytesIO(jpeg))).T
    bed_px = (green < 0.54 * red).sum()
    assert bed_px * (2 / marker.side_px) ** 2 == pytest.approx(area_cm2, rel=0.05)


@pytest.mark.parametrize(
    ("tone", "side", "site", "area_cm2"),
    [
        ("fair", "left", "forefoot", 3),
        ("olive", "right", "midfoot", 2),
        ("brown", "left", "heel", 8),
        ("dark", "right", "forefoot", 4),
    ],
)
def test_the_models_find_about_the_drawn_area(analyzer, tone, side, site, area_cm2):
    found = analyzer.analyze(foot_photo(area_cm2, tone=tone, side=side, site=site))
    assert (len(found.regions), found.quality) == (1, [])
    assert found.area_cm2 == pytest.approx(area_cm2, rel=0.25)


@pytest.mark.parametrize("tone", ["fair", "olive", "brown", "dark"])
def test_an_intact_foot_has_no_wound(analyzer, tone):
    assert analyzer.analyze(foot_photo(0, tone=tone)).outcome == "no_wound"


def test_the_marker_can_be_left_out():
    assert find_markers(decode(foot_photo(marker=False))) == []


def test_a_photo_repeats_and_the_next_visit_differs():
    assert foot_photo(visit=1) == foot_photo(visit=1) != foot_photo(visit=2)


@pytest.mark.parametrize("area_cm2", [-1, MAX_AREA_CM2 + 1, float("nan")])
def test_an_area_that_does_not_fit_is_refused(area_cm2):
    with pytest.raises(ValueError, match="does not fit"):
        foot_photo(area_cm2)
