"""The files in the sources, and how a mask or a table's row finds its photo among them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from solewatch.analysis.containers import SUFFIXES
from solewatch.errors import SetupError
from solewatch.workflows.exports.training_set import LABELS, NOTICE
from training.importing import words

PICTURES = (*SUFFIXES, ".bmp", ".gif", ".tif", ".tiff", ".dng")
TABLES = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")

_STRAY = re.compile(rf"\..*|~\$.*|__macosx|@eadir|thumbs\.db|desktop\.ini|{re.escape(NOTICE)}")


@dataclass(frozen=True)
class File:
    path: Path
    folders: tuple[str, ...]
    """From the source's own name down."""

    @property
    def type(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def ancestors(self) -> list[str]:
        return [words.plain(part) for part in self.path.parent.resolve().parts]

    @cached_property
    def place(self) -> frozenset[str]:
        return words.place_of(self.folders)

    def __str__(self) -> str:
        return str(self.path)


def find(sources: Sequence[Path]) -> list[File]:
    """Each file once, without those that an operating system leaves about."""
    found: dict[Path, File] = {}
    for file in (file for source in sources for file in _walk(source)):
        found.setdefault(file.path.parent.resolve() / file.path.name, file)
    return list(found.values())


class Finder:
    """Each method gives the photos that fit best. More than one is ambiguous."""

    def __init__(self, photos: Iterable[File]) -> None:
        self._named: dict[str, list[File]] = defaultdict(list)
        self._nicknamed: dict[str, list[File]] = defaultdict(list)
        self._placed: dict[tuple[str, frozenset[str]], list[File]] = defaultdict(list)
        self._at: dict[tuple[str, ...], list[File]] = defaultdict(list)
        for photo in photos:
            for name in map(words.plain, (photo.path.name, photo.path.stem)):
                self._named[name].append(photo)
                self._placed[name, photo.place].append(photo)
                self._at[*photo.ancestors, name].append(photo)
            self._nicknamed[words.without_photo_affix(photo.path.stem)].append(photo)

    def of_mask(self, mask: File) -> list[File]:
        """Its folders must agree with the photo's, as two patients may each have an IMG_0001."""
        name = words.without_mask_affix(mask.path.stem)
        if exact := self._placed.get((name, mask.place)):
            return exact
        namesakes = self._named.get(name) or self._nicknamed.get(name, [])
        return [it for it in namesakes if it.place == mask.place] or [
            it for it in namesakes if it.place < mask.place or it.place > mask.place
        ]

    def of_cell(self, cell: str, table: File) -> list[File]:
        """A cell may hold a path from the table, one from another computer, or a bare name."""
        *folders, name = [words.plain(it) for it in re.split(r"[/\\]+", cell) if it != "."] or [""]
        if exact := self._at.get((*table.ancestors, *folders, name)):
            return exact
        namesakes = self._named.get(name) or self._named.get(name.removesuffix(".0"), [])
        shared = {photo: _shared_ending(folders, photo.ancestors) for photo in namesakes}
        most = max(shared.values(), default=0)
        if any(map(words.is_label, folders[: len(folders) - most])):
            return []  # it names another patient's or grade's folder
        return [photo for photo in namesakes if shared[photo] == most]


def _shared_ending(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _walk(source: Path) -> Iterator[File]:
    if source.is_file():
        yield File(source, (source.resolve().parent.name,))
        return

    def stop(error: OSError) -> None:
        raise error

    for folder, subfolders, names in os.walk(source, onerror=stop, followlinks=True):
        if NOTICE in names and LABELS not in names:
            raise SetupError(f"The export into {folder} did not finish. Run it again.")
        subfolders[:] = _wanted(subfolders)
        folders = (source.resolve().name, *Path(folder).relative_to(source).parts)
        yield from (File(Path(folder, name), folders) for name in _wanted(names))


def _wanted(names: list[str]) -> list[str]:
    return sorted(name for name in names if not _STRAY.fullmatch(name.lower()))
