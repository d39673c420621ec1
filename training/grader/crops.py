"""Cuts a clinic's graded photos down to what the analysis will show the grader."""

from collections.abc import Callable
from pathlib import Path

import cv2
from rich.progress import track

from solewatch.analysis.grading import VIEW_PX, crop_around, painted_out
from solewatch.analysis.markers import find_markers, marker_mask
from solewatch.analysis.networks import Network, Window, resized
from solewatch.analysis.outlining import map_wounds
from solewatch.analysis.photo import decode
from solewatch.errors import SetupError
from training import dataset, photos
from training.dataset import Entry, Split
from training.grader.labels import GradedCrop
from training.photos import ImportedPhoto, Pixels

_STORED_PX = 2 * VIEW_PX


def graded(data: Path, split: Split) -> list[Entry]:
    return [e for e in dataset.read(data) if e.split == split and e.grade is not None]


def load(data: Path, split: Split, runs: Path) -> list[GradedCrop]:
    """The crops that `cut` left in `runs`."""
    return [
        GradedCrop(ImportedPhoto(_path(runs, entry)), entry.grade, str(entry.group))
        for entry in graded(data, split)
        if entry.grade is not None
    ]


def cut(data: Path, runs: Path, segmenter: Callable[[], Network]) -> None:
    """A crop that is already there stays. The segmenter is asked for only if a mask is missing."""
    training = graded(data, "train")
    if len({entry.grade for entry in training}) < 2:
        raise SetupError(f"A grader needs photos of two different grades, and {data} has fewer.")
    entries = [e for e in training + graded(data, "tune") if not _path(runs, e).exists()]
    network = segmenter() if any(entry.shows is None for entry in entries) else None
    for entry in track(entries, "crops", transient=True):
        path = _path(runs, entry)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(photos.as_jpeg(_crop(data, entry, None if entry.shows else network)))
        partial.replace(path)


def _crop(data: Path, entry: Entry, segmenter: Network | None) -> Pixels:
    """Around all the wounds, since the grade is the worst one's. With none, the whole frame."""
    labelled = photos.of_entry(data, entry)
    photo = decode(labelled.path.read_bytes())
    under_markers = marker_mask(find_markers(photo), photo.size, photo.rgb.shape)
    wounds = labelled.mask
    if segmenter:
        wounds = (map_wounds(segmenter, photo.rgb, under_markers).logits > 0).astype(wounds.dtype)
    frame, box = Window.whole(photo.rgb), Window(*cv2.boundingRect(wounds))
    near = crop_around(box, frame) if box.span else frame
    return resized(painted_out(photo.rgb, under_markers)[near.slices], _STORED_PX, _STORED_PX)


def _path(runs: Path, entry: Entry) -> Path:
    return runs / "crops" / f"{entry.name}.jpg"
