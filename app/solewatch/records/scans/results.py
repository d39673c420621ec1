"""Stores a scan's analyses, and makes one of them the one that stands."""

import hashlib
import json
from collections.abc import Mapping

from sqlalchemy import select

from solewatch.analysis import geometry, plausibility
from solewatch.analysis.result import Analysis, Region
from solewatch.clinical.grades import DEEP, worst_of
from solewatch.core.db import added
from solewatch.core.runtime import Transaction
from solewatch.records.scans import placement
from solewatch.records.scans.reading import measurements_of
from solewatch.records.scans.tables import Measurement, OutlineSource, Scan, StoredAnalysis


def model_key(hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def standing(tx: Transaction, scan: Scan) -> StoredAnalysis | None:
    return tx.db.get(StoredAnalysis, scan.analysis_id) if scan.analysis_id else None


def parsed(stored: StoredAnalysis) -> Analysis:
    return Analysis.model_validate(stored.result)


def all_of(tx: Transaction, scan: Scan) -> list[StoredAnalysis]:
    query = select(StoredAnalysis).where(StoredAnalysis.scan_id == scan.id)
    return list(tx.db.scalars(query.order_by(StoredAnalysis.created_at)))


def add_model_result(
    tx: Transaction, scan: Scan, analysis: Analysis, *, stands: bool = True
) -> None:
    """It does not replace what a clinician has reviewed, nor take back a wound that was seen."""
    key = model_key(analysis.models)
    earlier = [stored.key for stored in all_of(tx, scan) if stored.by_model]
    if earlier and earlier[-1].startswith(key):
        return
    if key in earlier:  # the clinic has gone back to these models
        key = f"{key} {len(earlier)}"
    stored = _store(tx, scan, analysis, key, "model", by_model=True)
    if not stands or scan.reviewed_at or (scan.outcome == "wound" and not analysis.regions):
        return
    if scan.analysis_id is None:
        scan.result_seq = tx.seq
    scan.version += 1
    _adopt(tx, scan, stored, analysis)


def add_correction(tx: Transaction, scan: Scan, analysis: Analysis, source: OutlineSource) -> None:
    """One at most for each edit of the scan. It is named after the version that the edit makes."""
    stored = _store(tx, scan, analysis, f"edit {scan.version + 1}", source, by_model=False)
    _adopt(tx, scan, stored, analysis)


def _store(
    tx: Transaction, scan: Scan, analysis: Analysis, key: str, source: OutlineSource, by_model: bool
) -> StoredAnalysis:
    stored = StoredAnalysis(
        scan_id=scan.id,
        key=key,
        author_id=tx.actor_id,
        by_model=by_model,
        outline_source=source,
        result=analysis.model_dump(mode="json"),
    )
    return added(tx.db, stored)


def _adopt(tx: Transaction, scan: Scan, stored: StoredAnalysis, analysis: Analysis) -> None:
    before = standing(tx, scan)
    earlier = parsed(before) if before else None
    old_regions = earlier.regions if earlier else []
    old = {row.region_id: row for row in measurements_of(tx, scan)}

    measurements = []
    for region in analysis.regions:
        row = _measurement(stored, analysis, region)
        overlapped = [old[other.id] for other in geometry.replaced_by(region, old_regions)]
        # One outline round two wounds' regions inherits neither, and waits to be placed.
        if len({other.wound_id for other in overlapped}) == 1:
            row.wound_id = overlapped[0].wound_id
        row.clinician_grade = worst_of(other.clinician_grade for other in overlapped)
        probed = old.values() if len(analysis.regions) == 1 and not overlapped else overlapped
        depths = (other.depth_cm for other in probed if other.depth_cm is not None)
        row.depth_cm = max(depths, default=None)
        measurements.append(row)

    wagner = analysis.wagner
    scan.model_grade = wagner.grade if wagner else None
    scan.model_or_worse = wagner.or_worse if wagner else None
    scan.model_confident = wagner.confident if wagner else None
    scan.looked_deep = scan.looked_deep or (scan.model_grade or 0) >= DEEP
    scan.analysis_id, scan.outcome, scan.status = stored.id, analysis.outcome, "done"
    scan.failure_code = scan.failure_message = None
    tx.db.add_all(measurements)
    if not (scan.scale_check == "confirmed" and earlier and earlier.scale == analysis.scale):
        scan.scale_check = "doubted" if plausibility.is_doubted(analysis) else None
    reanalysed = stored.by_model and before is not None
    placement.place_by_rule(tx, scan, analysis, measurements, reanalysed=reanalysed)


def _measurement(stored: StoredAnalysis, analysis: Analysis, region: Region) -> Measurement:
    low, high = region.area_cm2_range or (None, None)
    return Measurement(
        scan_id=stored.scan_id,
        analysis_id=stored.id,
        region_id=region.id,
        source=stored.outline_source,
        scale_method=analysis.scale.method if analysis.scale else None,
        model=analysis.models.get("segmenter") if stored.outline_source == "model" else None,
        cut_off=region.cut_off,
        area_cm2=region.area_cm2,
        area_low_cm2=low,
        area_high_cm2=high,
        length_cm=region.length_cm,
        width_cm=region.width_cm,
        perimeter_cm=region.perimeter_cm,
        outline_error=region.outline_error,
        scale_error=analysis.scale.area_error if analysis.scale else None,
        model_grade=region.wagner_grade,
    )
