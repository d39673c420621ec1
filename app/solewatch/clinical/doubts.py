"""Sizes that a wound's own history makes hard to believe."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from solewatch.clinical import by_hand
from solewatch.clinical.healing import Reading, jumps
from solewatch.clinical.photos import WoundPhoto
from solewatch.clinical.record import HandMeasurement

# Growth raises an alert of its own, so it is doubted less readily than shrinking.
_MOST_GROWTH = 20


def belied_by(new: Reading, others: Sequence[Reading]) -> Reading | None:
    """The nearest in time of `others`, which are in order, if both cannot be right."""
    at = bisect(others, new.captured_at, key=_time)
    beside = others[max(0, at - 1) : at + 1]
    nearest = min(beside, key=lambda it: abs(it.captured_at - new.captured_at), default=None)
    if nearest is None:
        return None
    first, second = sorted((nearest, new), key=_time)
    grew_believably = first.area_cm2 < second.area_cm2 <= _MOST_GROWTH * first.area_cm2
    return nearest if jumps(first, second) and not grew_believably else None


def with_doubts(
    photos: Sequence[WoundPhoto], measurements: Iterable[HandMeasurement]
) -> list[WoundPhoto]:
    """Checks each typed scale against the other sizes, and the typed ones that came before it."""
    typed = [at for at, seen in enumerate(photos) if seen.needs_checking]
    checked = list(photos)
    if not typed:
        return checked
    believed: defaultdict[UUID | None, list[Reading]] = defaultdict(list)
    for seen in photos:
        if seen.regions and seen.reading and seen.is_sound and not seen.needs_checking:
            insort(believed[seen.wound_id], seen.reading, key=_time)
    for it in measurements:
        insort(believed[it.wound_id], by_hand.reading(it), key=_time)
    for at in sorted(typed, key=lambda at: photos[at].scan.upload_seq):
        seen = photos[at]
        if seen.reading and belied_by(seen.reading, believed[seen.wound_id]):
            checked[at] = replace(seen, belied=True)
        elif seen.reading and seen.is_sound:
            insort(believed[seen.wound_id], seen.reading, key=_time)
    return checked


def _time(reading: Reading) -> datetime:
    return reading.captured_at
