"""What each scan shows of each wound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean
from typing import Literal
from uuid import UUID

from solewatch.clinical.grades import DEEP, Grade, worst_of
from solewatch.clinical.healing import Reading, repeat_error
from solewatch.clinical.record import Examination, Region, Scan

Exclusion = Literal[
    "duplicate",
    "not_analysed",
    "retake",
    "no_wound",
    "unplaced",
    "date_doubtful",
    "unchecked_outline",
    "cut_off",
    "no_scale",
    "scale_doubtful",
]

_grade = cache(Grade)  # a long series has few different ones


@dataclass(frozen=True)
class WoundPhoto:
    scan: Scan
    wound_id: UUID | None
    regions: Sequence[Region]
    whole_scan: bool = True
    copy_of: Scan | None = None
    """The scan that brought the same file first."""
    belied: bool = False
    """Its typed scale gives a size that the wound's others contradict."""

    @cached_property
    def excluded(self) -> Exclusion | None:
        """Why it stays out of the trend."""
        if self.copy_of:
            return "duplicate"
        if self.scan.outcome is None:
            return "not_analysed"
        if self.scan.outcome == "retake":
            return "retake"
        if not self.shows_wound:
            return "no_wound"
        if self.wound_id is None:
            return "unplaced"
        if self.scan.date_doubtful:
            return "date_doubtful"
        if any(region.outline_error is None for region in self.regions):
            return "unchecked_outline"
        if any(region.cut_off for region in self.regions):
            return "cut_off"
        if self.total("area_cm2") is None:
            return "no_scale"
        return "scale_doubtful" if self.scale_doubtful else None

    @property
    def scale_doubtful(self) -> bool:
        return self.belied or bool(self.regions and self.scan.scale_check == "doubted")

    @property
    def needs_checking(self) -> bool:
        """Its scale was typed or read from a ruler, and no clinician has confirmed it."""
        unmarked = self.regions and self.regions[0].scale_method not in ("marker", None)
        return bool(unmarked) and self.scan.scale_check is None

    @property
    def depth_cm(self) -> float | None:
        return max((it.depth_cm for it in self.regions if it.depth_cm is not None), default=None)

    @property
    def shows_wound(self) -> bool:
        """It has an outline, or a clinician has said that its wound has closed."""
        return bool(self.regions or (self.scan.found_closed and self.wound_id))

    @property
    def is_sound(self) -> bool:
        """It is no copy, and neither its date nor its wound is in doubt."""
        return not (self.copy_of or self.scan.date_doubtful or self.scan.wound_assumed)

    def total(self, field: str) -> float | None:
        values = [getattr(region, field) for region in self.regions]
        return None if None in values else round(sum(values), 4)

    def area_range(self) -> tuple[float, float] | None:
        low, high = self.total("area_low_cm2"), self.total("area_high_cm2")
        return (low, high) if low and high else None

    @cached_property
    def reading(self) -> Reading | None:
        if self.excluded:
            return None
        errors = [repeat_error(r.outline_error or 0, r.scale_error or 0) for r in self.regions]
        areas = [region.area_cm2 or 0 for region in self.regions]
        return Reading(
            captured_at=self.scan.captured_at,
            area_cm2=sum(areas),
            perimeter_cm=self.total("perimeter_cm"),
            error=fmean(errors, areas) if any(areas) else repeat_error(0, 0),
            area_cm2_range=self.area_range(),
            assumed=self.scan.wound_assumed,
        )

    def grade(self, examination: Examination | None = None) -> Grade | None:
        """A clinician's outranks an examination's, which outranks the model's."""
        return self.clinician_grade() or examined_grade(examination) or self.model_grade()

    def clinician_grade(self) -> Grade | None:
        given = [region.clinician_grade for region in self.regions]
        given.append(self.scan.clinician_grade if self.whole_scan else None)
        worst = worst_of(given)
        if worst is None:
            return None
        return _grade(grade=worst, or_worse=False, confident=True, source="clinician")

    def model_grade(self) -> Grade | None:
        """That of its outlines. A scan with none has the whole frame's."""
        scan = self.scan
        worst = worst_of([region.model_grade for region in self.regions] or [scan.model_grade])
        if worst is None:
            return None
        # The model states its confidence only for the scan's worst region.
        is_worst = worst == scan.model_grade
        return _grade(
            grade=worst,
            or_worse=bool(is_worst and scan.model_or_worse),
            confident=bool(is_worst and scan.model_confident),
            source="model",
        )

    def severe_estimate(self) -> int | None:
        """A model's grade of 3 or worse, unless a clinician has given that part a lower one."""
        scan = self.scan
        if not scan.looked_deep:
            return None
        parts = [(it.model_grade or 0, it.clinician_grade) for it in self.regions]
        parts = parts or [(scan.model_grade or 0, None)]
        if (scan.model_grade or 0) < DEEP:  # an earlier model said so, of any part of the photo
            parts = [(DEEP, given) for _, given in parts]
        standing = []
        for estimate, given in parts:
            given = scan.clinician_grade if given is None else given
            if estimate >= DEEP and (given is None or given >= estimate):
                standing.append(estimate)
        return worst_of(standing)


def photos_in(scans: Sequence[tuple[Scan, Sequence[Region]]]) -> list[WoundPhoto]:
    """A scan gives one for each wound in it."""
    originals = _originals(scan for scan, _ in scans)
    found = []
    for scan, regions in scans:
        by_wound = defaultdict(list)
        for region in regions:
            by_wound[region.wound_id].append(region)
        original = originals[scan.sha256]
        for wound_id, own in by_wound.items() or [(scan.wound_id, [])]:
            copy_of = None if original is scan else original
            found.append(WoundPhoto(scan, wound_id, own, len(by_wound) < 2, copy_of))
    return found


def examined_grade(examination: Examination | None) -> Grade | None:
    """None where the findings establish nothing, so that a gap never reads as grade 0."""
    if examination is None:
        return None
    at_least, at_most = (examination.scores["wagner"][end] for end in ("at_least", "at_most"))
    if at_least == 0 < at_most:
        return None
    complete = at_least == at_most
    return _grade(grade=at_least, or_worse=not complete, confident=complete, source="examination")


def _originals(scans: Iterable[Scan]) -> dict[str, Scan]:
    """For each file, the first scan that did not fail."""
    last_first = sorted(scans, key=lambda it: (it.status == "failed", it.upload_seq), reverse=True)
    return {scan.sha256: scan for scan in last_first}
