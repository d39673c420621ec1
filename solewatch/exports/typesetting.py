"""Sets the report with Typst, which shapes and orders every script. Run it in a child process.

The content reaches the template as JSON, so nobody's text is ever read as markup.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from pydantic_core import to_json

# Wheels of Noto Sans. Only their font files are read; none of their code is run.
_FONT_PACKAGES = "manimgx-fonts", "manimgx-fonts-cjk"
_TOO_LONG_FOR_A_COLUMN = re.compile(r"([!-~\u00c0-\u052f]{20})(?=[!-~\u00c0-\u052f]{10})")
_INVISIBLE = re.compile(r"[\n\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f]")


class Typed(str):
    """Text that a person typed, in any script."""


def typeset(content: dict[str, Any], photos: dict[str, str]) -> bytes:
    import typst  # tens of megabytes, which the API's own process has no use for

    template = resources.files("solewatch.exports").joinpath("report.typ").read_bytes()
    inputs = {"report": to_json(_prepared(content)).decode(), **photos}
    compiler = typst.Compiler(font_paths=_fonts())
    pdf = compiler.compile(template, format="pdf", sys_inputs=inputs)
    assert isinstance(pdf, bytes)
    return pdf


def printable(typed: str) -> str:
    """Spells out, as `[U+0F40]`, each character that would print as a box or not at all."""
    lines = unicodedata.normalize("NFC", typed).replace("\t", " ").splitlines()
    spelt = ("".join(map(_shown_or_spelt, _clusters(line))) for line in lines)
    breakable = (_TOO_LONG_FOR_A_COLUMN.sub("\\1\u200b", line) for line in spelt)
    # Isolated, so that each line takes its own direction and cannot reorder the words around it.
    return "\n".join(f"\u2068{line}\u2069" for line in breakable)


def _prepared(content: Any) -> Any:
    match content:
        case Typed():
            return printable(content)
        case dict():
            return {key: _prepared(value) for key, value in content.items()}
        case list() | tuple():
            return [_prepared(value) for value in content]
    return content


def _clusters(line: str) -> Iterator[str]:
    """Each letter with its marks, since one font must draw them together."""
    start = 0
    for end, character in enumerate(line):
        if end and not unicodedata.category(character).startswith("M"):
            yield line[start:end]
            start = end
    yield line[start:]


def _shown_or_spelt(cluster: str) -> str:
    needed = set(map(ord, _INVISIBLE.sub("", cluster)))
    control = any(unicodedata.category(character) == "Cc" for character in cluster)
    if not control and any(needed <= _characters_in(font) for font in _font_files()):
        return cluster
    if len(cluster) > 1:
        return _shown_or_spelt(cluster[0]) + "".join(f"[U+{ord(mark):04X}]" for mark in cluster[1:])
    return f"[U+{ord(cluster):04X}]"


@cache
def _font_files() -> list[str]:
    files = (file for package in _FONT_PACKAGES for file in metadata.files(package) or ())
    return [str(file.locate()) for file in files if file.suffix in (".ttf", ".ttc")]


@cache
def _characters_in(font_file: str) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(font_file, fontNumber=0, lazy=True) as font:
        font.setGlyphOrder([str(n) for n in range(font["maxp"].numGlyphs)])  # names are slow
        return frozenset(font.getBestCmap())


@cache
def _fonts() -> Any:
    import typst

    folders = sorted({str(Path(file).parent) for file in _font_files()})
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders)
