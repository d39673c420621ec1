"""Sets the report with Typst, which shapes and orders every script. Run it in a child process.

The content reaches the template as JSON, so nobody's text is ever read as markup.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from pydantic_core import to_json

_FONTS = Path(__file__).with_name("fonts")  # written by requirements/fonts.py
_CACHED_DOCUMENTS = 11
_MAIN_FONT = "NotoSans-Regular.ttf"
# Besides marks: a joiner and what follows it, the Thai and Lao vowel "am", and skin tones.
_ATTACHES = re.compile(r"[\u200d\u0e33\u0eb3\U0001f3fb-\U0001f3ff]|(?<=\u200d).")
_TOO_LONG_FOR_A_COLUMN = re.compile(r"([!-~\u00c0-\u052f]{20})(?=[!-~\u00c0-\u052f]{10})")
_INVISIBLE = re.compile(r"[\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f]")


class Typed(str):
    """Text that a person typed, in any script."""


def typeset(content: dict[str, Any], photos: dict[str, str]) -> bytes:
    import typst  # tens of megabytes, which the API's own process has no use for

    template = resources.files("solewatch.workflows.exports").joinpath("report.typ").read_bytes()
    inputs = {"report": to_json(_prepared(content)).decode(), **photos}
    compiler = typst.Compiler(font_paths=_fonts())
    pdf = compiler.compile(template, format="pdf", sys_inputs=inputs)
    for _ in range(_CACHED_DOCUMENTS):  # pushes the photos and the record out of Typst's cache
        compiler.compile(b"", sys_inputs=None)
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
    """Each letter with whatever attaches to it, since one font must draw them together."""
    start = 0
    for end, character in enumerate(line[1:], 1):
        # An unassigned character may be a mark that is newer than Python's tables.
        mark = unicodedata.category(character) in ("Mn", "Mc", "Me", "Cn")
        if not (mark or _ATTACHES.match(line, end)):
            yield line[start:end]
            start = end
    yield line[start:]


def _shown_or_spelt(cluster: str) -> str:
    parts = cluster, *cluster.split("\u200d")  # Typst may break a cluster after a joiner
    if all(_can_be_drawn(_INVISIBLE.sub("", part)) for part in parts):
        return cluster
    base = cluster[0] if _can_be_drawn(cluster[0]) else ""
    return base + "".join(f"[U+{ord(character):04X}]" for character in cluster[len(base) :])


def _can_be_drawn(cluster: str) -> bool:
    if not cluster:
        return True
    needed, base = set(cluster), cluster[0]
    if unicodedata.category(base) == "Cc":
        return False
    fonts = _characters_by_font()
    if base in fonts[_MAIN_FONT]:
        return needed <= fonts[_MAIN_FONT]
    # Typst falls back on any font that has the first character, whatever follows it.
    candidates = [held for held in fonts.values() if base in held]
    return bool(candidates) and all(needed <= held for held in candidates)


@cache
def _characters_by_font() -> dict[str, set[str]]:
    listed = json.loads((_FONTS / "characters.json").read_bytes())
    return {font: set(characters) for font, characters in listed.items()}


@cache
def _fonts() -> Any:
    import typst

    return typst.Fonts(
        include_system_fonts=False, include_embedded_fonts=False, font_paths=[_FONTS]
    )
