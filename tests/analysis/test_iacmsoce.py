import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from solewatch.analysis import geometry, iacmsoce
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.scale import ReferenceScale, reference_scale
from solewatch.cli.demo.drawing import foot_photo
from solewatch.errors import SetupError
from testkit.photos import encode


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer.load(outliner="iacmsoce")


def rough_discs(*discs):
    """Rough patches on smooth skin: the kind of picture that the method is made for."""
    patches = np.zeros((600, 800), np.uint8)
    for x, y, radius in discs:
        cv2.circle(patches, (x, y), radius, 1, -1)
    grain = cv2.resize(
        np.random.default_rng(0).integers(0, 2, (100, 100), np.uint8) * 200, (800, 600)
    )
    rgb = np.where(patches[..., None], grain[..., None] + np.uint8([50, 0, 0]), (215, 170, 150))
    return rgb.astype(np.uint8), patches > 0


@pytest.mark.parametrize("disc", [(400, 300, 150), (560, 200, 110)])
def test_a_rough_patch_is_outlined_where_it_lies(analyzer, disc):
    rgb, truth = rough_discs(disc)
    analysis = analyzer.analyze(encode(Image.fromarray(rgb)))
    found = geometry.fill(analysis.regions, analysis.image) > 0
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.9


def test_only_the_largest_patch_is_kept():
    found = iacmsoce.outline(rough_discs((300, 300, 120), (540, 300, 60))[0])
    assert found[150, 112] and not found[150, 202]


def test_a_picture_with_no_edges_has_no_region():
    assert not iacmsoce.outline(rough_discs()[0]).any()


def test_the_analysis_names_the_method_and_claims_no_range(analyzer):
    analysis = analyzer.analyze(foot_photo(6))
    assert analysis.models["segmenter"] == "iacmsoce"
    assert "trial_method" in [note.code for note in analysis.quality]
    ruler = ReferenceScale(start=(0, 0), end=(200, 0), length_mm=20)
    for each in (analysis, geometry.rescaled(analysis, reference_scale(ruler, analysis.image))):
        assert each.area_cm2 > 0 and each.area_cm2_range is None
        assert {(it.outline_error, it.area_cm2_range) for it in each.regions} == {(None, None)}


def test_a_missing_library_is_named_on_loading(monkeypatch):
    monkeypatch.delitem(sys.modules, iacmsoce.__name__)
    monkeypatch.setitem(sys.modules, "skimage.segmentation", None)
    with pytest.raises(SetupError, match=r"scikit-image.*\[contour\]"):
        Analyzer.load(outliner="iacmsoce")
