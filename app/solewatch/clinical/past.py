"""Old records that a later review, examination or closing has overtaken. They raise no alert."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from solewatch.clinical.courses import Case
from solewatch.clinical.findings import Origin, origin_of
from solewatch.clinical.record import Record, When

# A photo hardly shows another part of the foot, or what a clinician found by hand.
_UNLIKE_PHOTO_AFTER = timedelta(days=7)


class _Assessment(NamedTuple):
    when: When
    seq: datetime
    wound_id: UUID | None
    of_photo: bool


class Past:
    def __init__(self, case: Case[Record]) -> None:
        self._case = case

    def holds(self, origin: Origin, wound_id: UUID | None) -> bool:
        """A new result of a patient's own upload is never past, since its date may be wrong."""
        if origin.kind == "report":
            return False
        when, is_estimate = origin.when, origin.kind == "photo" and not origin.judged_by
        seq = self._case.by_scan[origin.id][0].scan.result_seq if is_estimate else when.seq
        trusted = origin.date_is_sure and when.backdated
        for later in self._assessments[wound_id]:
            alike = is_estimate and wound_id and later.wound_id
            if later.of_photo and not alike and later.when.at - when.at < _UNLIKE_PHOTO_AFTER:
                continue
            knew_of_it = later.seq > seq or (trusted and later.when.at <= when.entered_at)
            if knew_of_it and later.when.after(when):
                return True
        return False

    def holds_scan(self, scan_id: UUID) -> bool:
        parts = self._case.by_scan[scan_id]
        return all(self.holds(origin_of(seen.scan), seen.wound_id) for seen in parts)

    @cached_property
    def _assessments(self) -> defaultdict[UUID | None, list[_Assessment]]:
        """Those that bear on each wound, and on none. Latest first, so that a search ends soon."""
        found = defaultdict(list)
        for it in sorted(self._find_assessments(), key=lambda it: it.when.order, reverse=True):
            for wound_id in [None, it.wound_id] if it.wound_id else [None, *self._case.courses]:
                found[wound_id].append(it)
        return found

    def _find_assessments(self) -> Iterator[_Assessment]:
        for seen in self._case.photos:
            scan = seen.scan
            if scan.review_seq and seen.is_sound and scan.outcome != "retake":
                wound_id = seen.wound_id if seen.shows_wound else None
                yield _Assessment(scan.when, scan.review_seq, wound_id, of_photo=True)
        for it in self._case.record.examinations:
            if it.findings:
                yield _Assessment(it.when, it.seq, it.wound_id, of_photo=False)
        for course in self._case.courses.values():
            for event in course.closings:
                yield _Assessment(event.when, event.seq, event.wound_id, of_photo=False)
