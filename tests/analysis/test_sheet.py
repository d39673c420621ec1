import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageOps

from solewatch.analysis import card, polygons
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.corners import SQUARE
from solewatch.analysis.geometry import measure
from solewatch.analysis.markers import find_markers
from solewatch.analysis.photo import decode
from solewatch.analysis.result import Shape
from solewatch.analysis.scale import MarkerScale, find_scale
from solewatch.analysis.sheet import marker_sheet
from solewatch.cli.demo import drawing
from solewatch.errors import Problem
from testkit.photos import encode

PX_PER_MM = 8


def printed(*options):
    (page,) = pypdfium2.PdfDocument(marker_sheet(*options))
    return page.render(scale=PX_PER_MM * 25.4 / 72).to_pil().convert("L")


@pytest.mark.parametrize(
    ("paper", "side_mm", "dictionary", "page_mm", "count", "tile_count"),
    [
        ("a4", 20, "DICT_4X4_50", (210, 297), 6, 86),
        ("letter", 20, "DICT_4X4_50", (215.9, 279.4), 12, 56),
        ("a4", 37.5, "DICT_6X6_1000", (210, 297), 3, 13),
        ("letter", 100, "DICT_5X5_50", (215.9, 279.4), 1, 0),
    ],
)
def test_the_markers_print_at_their_true_size(
    paper, side_mm, dictionary, page_mm, count, tile_count
):
    page = printed(paper, side_mm, dictionary)
    assert np.divide(page.size, PX_PER_MM) == pytest.approx(page_mm, abs=0.2)
    found = find_markers(decode(encode(page, "PNG")), dictionary)
    markers = [marker for marker in found if not marker.is_tile]
    assert (len(markers), len(found)) == (count, count + tile_count)
    sides_mm = [marker.side_px / PX_PER_MM for marker in markers]
    assert sides_mm == pytest.approx([side_mm] * count, abs=1 / PX_PER_MM)
    assert np.mean(sides_mm) == pytest.approx(side_mm, rel=0.002)


@pytest.mark.parametrize(("side_mm", "dictionary"), [(20, "DICT_4X4_50"), (25, "DICT_7X7_1000")])
def test_a_printed_card_measures_a_square_centimetre_in_its_opening(side_mm, dictionary):
    size = card.width(card.LARGE) * side_mm
    box = np.add((15, 73, 15, 73), (0, 0, size, size)) * PX_PER_MM
    cut = printed("a4", side_mm, dictionary).crop(box.tolist())
    photo = decode(encode(ImageOps.expand(cut, 400, 150)))
    wound = Shape(outline=polygons.to_ring((SQUARE * 10 + size / 2) * PX_PER_MM + 400))
    request = MarkerScale(side_mm=side_mm, dictionary=dictionary)
    scale, notes = find_scale(photo, request, find_markers(photo, dictionary), [wound])
    region = measure(wound, id=1, image=photo.size, scale=scale, outline_error=0)
    assert (len(scale.markers), notes) == (13, [])
    assert region.area_cm2 == pytest.approx(1, rel=0.02)


def test_a_printed_card_measures_a_drawn_ulcer_and_is_no_wound_itself():
    analyzer, jpeg = Analyzer.load(), drawing.foot_photo(3, marker=False)
    (bare,) = analyzer.analyze(jpeg).regions
    size, wall = (round(mm * PX_PER_MM) for mm in (66, 14))
    left, top = 15 * PX_PER_MM, 73 * PX_PER_MM
    cut = printed("a4").crop((left, top, left + size, top + size)).convert("RGBA")
    cut.paste((255, 255, 255, 0), (wall, wall, size, size - wall))
    cut = cut.resize((round(66 * drawing.PX_PER_MM),) * 2)
    picture = Image.open(io.BytesIO(jpeg))
    picture.paste(cut, tuple(round(at - cut.width / 2) for at in np.mean(bare.outline, 0)), cut)
    found = analyzer.analyze(encode(picture))
    assert (len(found.regions), len(found.scale.markers), found.quality) == (1, 13, [])
    assert found.area_cm2 == pytest.approx(bare.area_px / drawing.PX_PER_MM**2 / 100, rel=0.1)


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
