"""Which wound each region of a scan is. Two ulcers never share a curve unless a person says so."""

from collections.abc import Mapping, Sequence
from typing import TypeVar
from uuid import UUID

from solewatch.analysis.geometry import clusters
from solewatch.analysis.result import Analysis
from solewatch.clinic import Work
from solewatch.clinical.healing import jumps
from solewatch.db import added
from solewatch.errors import Problem
from solewatch.scans import sightings
from solewatch.scans.sightings import Sighting
from solewatch.scans.tables import Measurement, Scan
from solewatch.wounds import service as wounds
from solewatch.wounds.tables import OPEN, Wound

Value = TypeVar("Value")


def place_by_rule(
    work: Work, scan: Scan, analysis: Analysis, measurements: Sequence[Measurement]
) -> None:
    """Places the regions that have no wound yet, where only one answer is likely."""
    assumed_before = scan.wound_id if scan.wound_assumed else None
    if assumed_before:
        _put(scan, measurements, None)
    by_id = {row.region_id: row for row in measurements}
    groups = [[by_id[id] for id in ids] for ids in clusters(analysis.regions, analysis.scale)]

    if any(row.wound_id for row in measurements):
        for group in groups:
            neighbours = {row.wound_id for row in group} - {None}
            for row in group if len(neighbours) == 1 else []:
                row.wound_id = next(iter(neighbours))
        _sum_up(scan, measurements)
    elif len(groups) > 1:
        _put(scan, measurements, None)
    elif scan.wound_id:
        _put(scan, measurements, scan.wound_id)
    else:
        _assume(work, scan, measurements, assumed_before)


def place_scan(work: Work, scan: Scan, wound_id: UUID | None) -> None:
    if wound_id:
        wounds.get(work, scan.patient_id, wound_id)
    _put(scan, sightings.measurements_of(work, scan), wound_id)


def place_regions(work: Work, scan: Scan, wound_ids: Mapping[int, UUID | None]) -> None:
    measurements = sightings.measurements_of(work, scan)
    for row, wound_id in matched(measurements, wound_ids):
        row.wound_id = wound_id and wounds.get(work, scan.patient_id, wound_id).id
    _sum_up(scan, measurements)


def matched(
    measurements: Sequence[Measurement], by_region: Mapping[int, Value]
) -> list[tuple[Measurement, Value]]:
    rows = {row.region_id: row for row in measurements}
    if unknown := by_region.keys() - rows.keys():
        raise Problem("unknown_region", f"This scan has no region {min(unknown)}.")
    return [(rows[region_id], value) for region_id, value in by_region.items()]


def _assume(
    work: Work, scan: Scan, measurements: Sequence[Measurement], assumed_before: UUID | None
) -> None:
    if scan.looked_deep and not measurements:
        return  # perhaps a black toe, which says nothing of an ulcer elsewhere
    on_record = wounds.of_patient(work, scan.patient_id)
    if measurements and not on_record:
        first = added(work.db, Wound(patient_id=scan.patient_id, opened_by="photo"))
        _put(scan, measurements, first.id)
        return
    candidates = [assumed_before] if assumed_before else _open_then_or_now(work, scan, on_record)
    if len(candidates) == 1 and not _jumps(work, Sighting(scan, candidates[0], measurements)):
        _put(scan, measurements, candidates[0])
        scan.wound_assumed = True


def _open_then_or_now(work: Work, scan: Scan, on_record: Sequence[Wound]) -> list[UUID]:
    events = wounds.events_by_wound(work, scan.patient_id)
    return [
        wound.id
        for wound in on_record
        if wound.status in OPEN
        or any(it.kind == wound.status and it.at >= scan.captured_at for it in events[wound.id])
    ]


def _jumps(work: Work, new: Sighting) -> bool:
    reading = new.reading()
    if reading is None:
        return False
    others = [
        other
        for seen in sightings.of_patient(work, new.scan.patient_id)
        if seen.wound_id == new.wound_id and (other := seen.reading())
    ]
    nearest = min(others, key=lambda r: abs(r.captured_at - reading.captured_at), default=None)
    return nearest is not None and jumps(nearest, reading)


def _put(scan: Scan, measurements: Sequence[Measurement], wound_id: UUID | None) -> None:
    for row in measurements:
        row.wound_id = wound_id
    scan.wound_id, scan.wound_assumed = wound_id, False


def _sum_up(scan: Scan, measurements: Sequence[Measurement]) -> None:
    if wound_ids := {row.wound_id for row in measurements}:
        scan.wound_id = wound_ids.pop() if len(wound_ids) == 1 else None
        scan.wound_assumed = False
