"""Findings that a clinician has marked as known, and so raise no new alert."""

from solewatch.clinical import examination
from solewatch.clinical.courses import Case
from solewatch.clinical.findings import Finding, Origin
from solewatch.clinical.record import Examination, KnownFinding, TriageRecord


def is_known(case: Case[TriageRecord], finding: Finding) -> bool:
    origin = finding.origin
    return origin is not None and any(
        mark.seq < origin.when.seq < mark.ends_at
        and _is_no_worse(case, mark, finding, origin)
        and _is_in_scope(case, mark, finding)
        for mark in case.record.known
    )


def _is_no_worse(
    case: Case[TriageRecord], mark: KnownFinding, finding: Finding, origin: Origin
) -> bool:
    if not (mark.reason == "ischaemia" and finding.reason in examination.ISCHAEMIA):
        lesser = (mark.reason, finding.reason) == ("severe_ischaemia", "ischaemia")
        return lesser or mark.reason == finding.reason
    examinations = case.record.examinations
    found = next(_signs(it) for it in examinations if it.id == origin.id)
    known = [
        signs
        for it in examinations
        if it.seq < mark.seq and mark.wound_id in (None, it.wound_id) and (signs := _signs(it))
    ]
    return found <= (known[-1] if known else {"mild", "reduced_blood_flow"})


def _signs(it: Examination) -> set[str]:
    return examination.signs_of_ischaemia(examination.Findings(**it.findings))


def _is_in_scope(case: Case[TriageRecord], mark: KnownFinding, finding: Finding) -> bool:
    """A mark never covers a wound that came after it, or a photo that may show another."""
    parts = case.by_scan.get(finding.scan_id, []) if finding.scan_id else []
    if any(seen.scan.wound_assumed or (seen.regions and not seen.wound_id) for seen in parts):
        return False
    if finding.origin and finding.origin.kind == "photo" and not finding.wound_id and case.any_open:
        return False
    course = case.course_of(finding.wound_id)
    if course and course.wound.seq > mark.seq:
        return False
    return mark.wound_id in (None, finding.wound_id)
