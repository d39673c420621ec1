"""The printable sheet of marker cards.

It is written in PDF's own operators, since Typst cannot ask a viewer to print at 100%.
"""

from collections.abc import Iterator
from itertools import cycle
from typing import Literal

import numpy as np
from pydantic import ValidationError

from solewatch.analysis import card
from solewatch.analysis.corners import shows_shift
from solewatch.analysis.markers import CARD_EDGE, DEFAULT_DICTIONARY, aruco_dictionary, cells_of
from solewatch.analysis.scale import MarkerScale
from solewatch.errors import Problem

Paper = Literal["a4", "letter"]

CHECK_BAR_MM = 100
_PAPER_MM = {"a4": (210, 297), "letter": (215.9, 279.4)}
_PT_PER_MM = 72 / 25.4
_MARGIN_MM = 15
_HEADING_MM = 58
_CAPTION_MM = 3
_HELVETICA_EMS = dict.fromkeys("0123456789", 0.556) | {" ": 0.278, ".": 0.278, "m": 0.833}
# Below this a C has no room for a wound.
_LEAST_SIDE_FOR_C_MM = 15
_STEPS = (
    'Print at 100% ("actual size") on matt paper or a full-sheet label. Do not use "fit to page".',
    f"Check with a ruler that the bar below is exactly {CHECK_BAR_MM} mm. If not, print again.",
    "Cut along the grey lines, a C's middle too. The best is the smallest C that clears the wound.",
    "Smooth it onto healthy skin, never onto a wound. For a large one, halve a C between squares.",
    "A square card goes 1 cm from the wound. Take the photo straight on, from 20 to 30 cm.",
    "Use a fresh card each time.",
)


def marker_sheet(
    paper: Paper = "a4", side_mm: float = 20, dictionary: str = DEFAULT_DICTIONARY
) -> bytes:
    try:
        marker = MarkerScale(side_mm=side_mm, dictionary=dictionary)
    except ValidationError as error:
        first = error.errors()[0]
        raise Problem("invalid_marker", f"{first['loc'][0]}: {first['msg']}.") from error
    width_mm, height_mm = _PAPER_MM[paper]
    drawing = [
        f"{_PT_PER_MM} 0 0 {_PT_PER_MM} 0 0 cm 0.2 w",
        f"1 0 0 1 {_MARGIN_MM} {height_mm - _MARGIN_MM:f} cm",
        *_heading(marker),
        f"1 0 0 1 0 {-_HEADING_MM} cm 0.75 G",
        *_cards(marker, width_mm - 2 * _MARGIN_MM, height_mm - 2 * _MARGIN_MM - _HEADING_MM),
    ]
    return _pdf("\n".join(drawing), width_mm * _PT_PER_MM, height_mm * _PT_PER_MM)


def _heading(marker: MarkerScale) -> Iterator[str]:
    yield _text(0, -5, 6, f"Solewatch markers, {marker.side_mm:g} mm", font="Bold")
    for number, step in enumerate(_STEPS):
        yield _text(0, -12 - 5.2 * number, 3.8, f"{number + 1}. {step}")
    yield f"{_rectangle(0, -46, CHECK_BAR_MM, 2)} f"
    for tick in range(0, CHECK_BAR_MM + 1, 10):
        yield f"{tick} -46 m {tick} -49 l S {_centred(tick, -53, 3, str(tick))}"
    yield _text(CHECK_BAR_MM + 5, -53, 3, "mm")


def _cards(marker: MarkerScale, width_mm: float, height_mm: float) -> Iterator[str]:
    """Rows of C-shaped cards, as far as they leave room for a row of square ones."""
    square_mm = marker.side_mm * (1 + 2 * CARD_EDGE) + _CAPTION_MM
    sizes = (card.LARGE, card.SMALL, card.SMALL) if marker.side_mm >= _LEAST_SIDE_FOR_C_MM else ()
    for size in sizes:
        card_mm = card.width(size) * marker.side_mm
        if card_mm <= min(width_mm, height_mm - square_mm):
            for column in range(int(width_mm // card_mm)):
                yield from _c_card(size, (column + 0.5) * card_mm, -card_mm / 2, marker.side_mm)
            yield f"1 0 0 1 0 {-card_mm:f} cm"
            height_mm -= card_mm
    yield from _square_cards(marker, width_mm, height_mm)


def _c_card(size: int, x: float, y: float, side_mm: float) -> Iterator[str]:
    tile_mm = card.TILE_SIDE * side_mm
    for across, up in (card.tile_centres(size) * side_mm).tolist():
        yield _marker(card.TILE, x + across - tile_mm / 2, y + up + tile_mm / 2, tile_mm)
    outer, inner = card.width(size) * side_mm / 2, card.opening(size) * side_mm / 2
    yield f"{_rectangle(x - outer, y - outer, 2 * outer, 2 * outer)} S"
    yield f"{_rectangle(x - inner, y - inner, inner + outer, 2 * inner)} S"
    yield _text(x - inner + 2, y - 1, 3, "Cut this part away")


def _square_cards(marker: MarkerScale, width_mm: float, height_mm: float) -> Iterator[str]:
    """Plain markers, which also serve to calibrate a camera."""
    codes = aruco_dictionary(marker.dictionary)
    patterns = cycle(filter(shows_shift, (cells_of(codes, n) for n in range(len(codes.bytesList)))))
    edge_mm = marker.side_mm * CARD_EDGE
    pitch_mm = marker.side_mm + 2 * edge_mm
    card_mm = pitch_mm + _CAPTION_MM
    columns, rows = int(width_mm // pitch_mm), int(height_mm // card_mm)
    for row in range(rows):
        bottom = -(row + 1) * card_mm
        for column in range(columns):
            left = column * pitch_mm
            cells = next(patterns)
            yield _marker(cells, left + edge_mm, bottom + card_mm - edge_mm, marker.side_mm)
            yield f"{_rectangle(left, bottom, pitch_mm, card_mm)} S"
            yield _centred(left + pitch_mm / 2, bottom + 1.2, 2.2, f"{marker.side_mm:g} mm")


def _marker(cells: np.ndarray, left: float, top: float, side_mm: float) -> str:
    cell_mm = side_mm / len(cells)
    squares = (
        _rectangle(left + column * cell_mm, top - (row + 1) * cell_mm, cell_mm, cell_mm)
        for row, column in np.argwhere(~cells).tolist()
    )
    return f"{' '.join(squares)} f"  # filled as one path, so that no hairline shows between cells


def _rectangle(left: float, bottom: float, width: float, height: float) -> str:
    return f"{left:f} {bottom:f} {width:f} {height:f} re"


def _text(x: float, y: float, size: float, words: str, font: str = "Plain") -> str:
    return f"BT /{font} {size} Tf {x:f} {y:f} Td ({words}) Tj ET"


def _centred(x: float, y: float, size: float, words: str) -> str:
    return _text(x - size * sum(_HELVETICA_EMS[it] for it in words) / 2, y, size, words)


def _pdf(drawing: str, width_pt: float, height_pt: float) -> bytes:
    font = "/Type /Font /Subtype /Type1 /BaseFont /Helvetica"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width_pt:g} {height_pt:g}] /Contents 4 0 R "
        f"/Resources << /Font << /Plain << {font} >> /Bold << {font}-Bold >> >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        "<< /Title (Solewatch marker sheet) >>",
    ]
    body, index = "%PDF-1.6\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 5 0 R >>\n"
    return f"{body}{index}{trailer}startxref\n{len(body)}\n%%EOF\n".encode("ascii")
