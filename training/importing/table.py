"""Reads a spreadsheet's table of photos, with their grades or patients."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from training.importing import words

_SEPARATORS = ",;\t|"
# Each column's headings, without spaces or punctuation. An earlier pattern outranks a later one.
_HEADINGS = {
    "file": (
        r"(image|img|photo|picture|foto)?(file(name|path)?|path)",
        r"(image|img|photo|picture|foto)(name|id|no|number)?",
    ),
    "grade": (
        r"(ulcer|wound|dfu)?"
        r"((meggitt)?wagner(grade|score|stage|class|classification)?|grade(wagner)?)",
        r"label|class",
    ),
    "patient": (
        r"(patient|subject|participant|person|pt)(id|no|nr|number|code)?|mrn|pseudonym",
        r"(patient|subject)name|case(id|no|number)?|group",
    ),
}
_OTHER_SCALES = re.compile(r"texas|\but\b|pedis|idsa|iwgdf|sinbad|wifi")


@dataclass(frozen=True)
class Row:
    number: int
    file: str
    grade: str
    patient: str
    overlong: bool
    """It has more cells than the header, so they may have shifted."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]
    """The heading that was taken for the file, the grade and the patient."""
    rows: list[Row]


def read(path: Path) -> Table:
    """Raises `ValueError` with the cause. Whatever stands above the header is a title."""
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError('It is not UTF-8 text. Save it as "CSV UTF-8"')
    for separator in _SEPARATORS:
        try:
            lines = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"It cannot be read as CSV: {error}") from error
        for top, header in enumerate(lines):
            places = _columns(header)
            if places:
                numbered = enumerate(lines[top + 1 :], start=top + 2)
                rows = [
                    _row(number, cells, places, len(header))
                    for number, cells in numbered
                    if "".join(cells).strip() and cells != header
                ]
                return Table({name: header[at].strip() for name, at in places.items()}, rows)
    raise ValueError('It has no header row with a "file" column and a "grade" or "patient" column')


def _columns(header: list[str]) -> dict[str, int]:
    """Empty if this row is no header."""
    headings = [
        "" if _OTHER_SCALES.search(cell) else re.sub(r"\(.*\)|[^a-z]", "", cell)
        for cell in map(words.plain, header)
    ]
    found: dict[str, list[int]] = {}
    for name, patterns in _HEADINGS.items():
        for pattern in reversed(patterns):
            if places := [at for at, text in enumerate(headings) if re.fullmatch(pattern, text)]:
                found[name] = places
    if "file" not in found or len(found) < 2:
        return {}
    for name, places in found.items():
        if len(places) > 1:
            rivals = " and ".join(f'"{header[at].strip()}"' for at in places)
            raise ValueError(f"The columns {rivals} could each be the {name}. Rename all but one")
    return {name: places[0] for name, places in found.items()}


def _row(number: int, cells: list[str], places: dict[str, int], width: int) -> Row:
    if any("\n" in cell for cell in cells[-1:]) and len(cells) < width:
        raise ValueError(f"Row {number} opens a quotation mark and never closes it")
    named = {name: cells[at].strip() for name, at in places.items() if at < len(cells)}
    file, grade, patient = (named.get(name, "") for name in _HEADINGS)
    return Row(number, file, grade, patient, overlong=bool("".join(cells[width:]).strip()))
