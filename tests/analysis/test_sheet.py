import numpy as np
import pypdfium2
import pytest

from solewatch.analysis.markers import find_markers
from solewatch.analysis.photo import decode
from solewatch.analysis.sheet import marker_sheet
from solewatch.errors import Problem
from testkit.photos import encode

PX_PER_MM = 8


def printed(*options):
    (page,) = pypdfium2.PdfDocument(marker_sheet(*options))
    return page.render(scale=PX_PER_MM * 25.4 / 72).to_pil().convert("L")


@pytest.mark.parametrize(
    ("paper", "side_mm", "dictionary", "page_mm", "count"),
    [
        ("a4", 20, "DICT_4X4_50", (210, 297), 36),
        ("letter", 20, "DICT_4X4_50", (215.9, 279.4), 30),
        ("a4", 37.5, "DICT_6X6_1000", (210, 297), 8),
        ("letter", 100, "DICT_5X5_50", (215.9, 279.4), 1),
    ],
)
def test_the_markers_print_at_their_true_size(paper, side_mm, dictionary, page_mm, count):
    page = printed(paper, side_mm, dictionary)
    assert np.divide(page.size, PX_PER_MM) == pytest.approx(page_mm, abs=0.2)
    markers = find_markers(decode(encode(page, "PNG")), dictionary)
    assert len(markers) == count
    sides_mm = [marker.side_px / PX_PER_MM for marker in markers]
    assert sides_mm == pytest.approx([side_mm] * count, abs=1 / PX_PER_MM)
    assert np.mean(sides_mm) == pytest.approx(side_mm, rel=0.002)


def test_the_check_bar_is_100_mm():
    heading = np.asarray(printed("a4"))[: 70 * PX_PER_MM] < 128
    assert np.sort(heading.sum(axis=1))[-8] / PX_PER_MM == pytest.approx(100, abs=0.15)


def test_viewers_are_asked_not_to_scale_the_print():
    assert b"/PrintScaling /None" in marker_sheet()


@pytest.mark.parametrize(
    ("options", "words"), [({"side_mm": 0}, "side_mm"), ({"dictionary": "QR"}, "DICT_4X4_50")]
)
def test_an_impossible_marker_is_refused(options, words):
    with pytest.raises(Problem, match=words):
        marker_sheet(**options)
