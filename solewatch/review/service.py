"""A clinician's review, and the scale that anyone on the team may set."""

from collections.abc import Sequence
from uuid import UUID

from solewatch.analysis import geometry
from solewatch.analysis.result import Analysis, ImageSize, Region
from solewatch.analysis.scale import ReferenceScale, reference_scale
from solewatch.care import messages
from solewatch.clinic import Call
from solewatch.db import now
from solewatch.errors import Problem
from solewatch.history.schemas import ScanView
from solewatch.patients.access import CLINICIANS, MEMBERS
from solewatch.review import editing
from solewatch.review.schemas import DrawnRegion, NewReview, NewScale
from solewatch.scans import placement, results, sightings
from solewatch.scans.tables import OutlineSource, Review, Scan

_DRAWN_OUTLINE_ERROR = 0.08  # assumed: there is no data here on how well clinicians trace


def review(call: Call, scan_id: UUID, new: NewReview) -> ScanView:
    scan = editing.begin(call, scan_id, "scan.review", CLINICIANS, new.version)
    editing.require_finished(scan)
    if new.regions is None and scan.status == "failed":
        message = "This scan has no analysis to confirm. Draw its outline, or void it."
        raise Problem("not_analysed", message, 409)

    scan.wound_assumed = False
    if new.scale or new.regions is not None:
        _correct(call, scan, new.scale, new.regions)
    if new.wound_id:
        placement.place_scan(call, scan, new.wound_id)
    placed = {n: it.wound_id for n, it in enumerate(new.regions or [], 1) if it.wound_id}
    if placed:
        placement.place_regions(call, scan, placed)
    _set_grades(call, scan, new)

    scan.reviewed_at, scan.reviewer_id = now(), call.actor.id
    call.db.add(
        Review(
            scan_id=scan.id,
            analysis_id=scan.analysis_id,
            author_id=call.actor.id,
            wagner_grade=new.wagner_grade,
        )
    )
    if new.message:
        messages.send(call, scan.patient_id, new.message, scan.id)
    return editing.finish(call, scan)


def set_scale(call: Call, scan_id: UUID, new: NewScale) -> ScanView:
    scan = editing.begin(call, scan_id, "scan.set_scale", MEMBERS, new.version)
    editing.require_finished(scan)
    if scan.status == "failed":
        raise Problem("not_analysed", "This scan has no outline to measure.", 409)
    if call.actor.role != "clinician":
        regions = sightings.measurements_of(call, scan)
        if scan.reviewed_at:
            raise Problem("scan_reviewed", "Only a clinician changes a reviewed scan.", 409)
        if "worsening" in scan.reasons and any(row.scale_method for row in regions):
            message = "This scan shows growth, so only a clinician can change its scale."
            raise Problem("scan_alerting", message, 409)
    _correct(call, scan, ReferenceScale(**new.model_dump(exclude={"version"})), None)
    return editing.finish(call, scan)


def _correct(
    call: Call, scan: Scan, reference: ReferenceScale | None, drawn: Sequence[DrawnRegion] | None
) -> None:
    stored = results.standing(call, scan)
    analysis = results.parsed(stored) if stored else _blank(scan)
    source: OutlineSource = stored.outline_source if stored else "clinician"
    if reference:
        analysis = geometry.rescaled(analysis, reference_scale(reference, analysis.image))
        scan.scale_request = reference.model_dump(mode="json")
    if drawn and analysis.outcome == "no_wound" and not scan.looked_deep:
        # The model graded a foot on which it saw no wound.
        analysis = analysis.model_copy(update={"wagner": None})
        scan.model_grade = scan.model_or_worse = scan.model_confident = None
    if drawn is not None:
        # The tissue shares were of the old outline, and a person has now judged the photo.
        judged = analysis.model_copy(update={"tissue": None, "outcome": "no_wound"})
        analysis = geometry.with_regions(judged, _measured(drawn, analysis), analysis.scale)
        source = "clinician"
    results.add_correction(call, scan, analysis, source)


def _measured(drawn: Sequence[DrawnRegion], analysis: Analysis) -> list[Region]:
    geometry.check_shapes(drawn, analysis.image)
    return [
        geometry.measure(
            shape,
            id=number,
            image=analysis.image,
            scale=analysis.scale,
            outline_error=_DRAWN_OUTLINE_ERROR,
        )
        for number, shape in enumerate(drawn, 1)
    ]


def _blank(scan: Scan) -> Analysis:
    unknown = dict.fromkeys(("scale", "area_px", "area_cm2", "area_cm2_range", "wagner", "tissue"))
    image = ImageSize(width=scan.width, height=scan.height)
    return Analysis(outcome="retake", image=image, quality=[], regions=[], models={}, **unknown)


def _set_grades(call: Call, scan: Scan, new: NewReview) -> None:
    """Each region gets its own copy, which it keeps wherever it is placed later."""
    measurements = sightings.measurements_of(call, scan)
    if new.wagner_grade is not None or new.region_grades:
        scan.graded_at = now()
        scan.clinician_grade = None if new.region_grades else new.wagner_grade
    elif new.regions == []:
        scan.clinician_grade = None
    if new.wagner_grade is not None:
        if len({row.wound_id for row in measurements}) > 1 and not new.region_grades:
            message = "This photo shows several wounds. Grade each in `region_grades`."
            raise Problem("grade_ambiguous", message)
        for row in measurements:
            row.clinician_grade = new.wagner_grade
    for row, grade in placement.matched(measurements, new.region_grades):
        row.clinician_grade = grade

    if not measurements and scan.clinician_grade in (1, 2):
        raise Problem("outline_needed", "Grades 1 and 2 are open ulcers. Draw the outline too.")
    if not measurements and scan.looked_deep and scan.clinician_grade is None:
        message = "This looked like grade 3 or worse and has no outline. Give your own grade."
        raise Problem("grade_needed", message)
