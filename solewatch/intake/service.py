"""Checks a photo, stores it, and commits its scan, audit row and job together."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar
from uuid import UUID, uuid4

from pydantic import ValidationError
from sqlalchemy import func, select, update
from sqlalchemy.exc import IntegrityError

from solewatch import jobs, loose_blobs
from solewatch.accounts import throttle
from solewatch.analysis.photo import Header, inspect
from solewatch.analysis.scale import (
    DistanceScale,
    MarkerScale,
    ReferenceScale,
    ScaleRequest,
    reference_scale,
)
from solewatch.audit import service as audit
from solewatch.care import wounds as wound_care
from solewatch.clinic import Actor, Call, Clinic
from solewatch.clinical.risk import Risk
from solewatch.db import added, now
from solewatch.devices import service as devices
from solewatch.errors import Problem, invalid
from solewatch.fields import check_past
from solewatch.http.problems import as_problem
from solewatch.http.uploads import Upload
from solewatch.intake.form import ScanForm, salvage_patient_id
from solewatch.patients import access
from solewatch.patients import service as patients
from solewatch.review import corrections
from solewatch.review.schemas import NewCorrection
from solewatch.scans.tables import Scan, TimeSource
from solewatch.storage.errors import StorageUnavailable
from solewatch.triage import risk, symptoms
from solewatch.triage.refresh import refresh
from solewatch.triage.schemas import RedFlags
from solewatch.triage.tables import Alert
from solewatch.wounds import service as wounds
from solewatch.wounds.schemas import NewWound

Reply = TypeVar("Reply")

_DOUBTFUL_GAP = timedelta(days=180)
_CLOCK_SET_BACK = timedelta(days=1)


def receive(clinic: Clinic, actor: Actor, upload: Upload, key: str | None) -> Scan:
    return receive_with(lambda _, scan: scan, clinic, actor, upload, key)


def receive_with(
    reply: Callable[[Call, Scan], Reply],
    clinic: Clinic,
    actor: Actor,
    upload: Upload,
    key: str | None,
) -> Reply:
    """If the photo is refused its red flags are still recorded, and the refusal carries `risk`.

    `reply` runs before the commit, so that nothing can fail once the scan is made.
    """
    try:
        return _accept(reply, clinic, actor, upload.parsed(ScanForm), upload.photos[0], key or None)
    except Exception as error:
        problem = as_problem(error)
        problem.members["risk"] = _keep_flags(clinic, actor, upload, key or None)
        raise problem from None


def _accept(
    reply: Callable[[Call, Scan], Reply],
    clinic: Clinic,
    actor: Actor,
    form: ScanForm,
    photo: bytes,
    key: str | None,
) -> Reply:
    digest = hashlib.sha256(photo).hexdigest()
    with clinic.call(actor) as call:
        patient_id = _patient_id(call, form.patient_id)
        if earlier := _earlier(call, patient_id, key, digest):
            return reply(call, _repeat(call, earlier, form))
        scan = _new_scan(call, patient_id, form, photo)
        scan.sha256, scan.idempotency_key = digest, key
        throttle.UPLOADS.spend(call, actor.id)
        loose_blobs.note(call, scan.id)

    clinic.head_start.offer(scan.id, photo, scan.scale_request)
    # Never deleted if the commit below raises, since it may have gone through.
    clinic.blobs.put(str(scan.id), photo)
    with clinic.call(actor) as call:
        access.lock(call, patient_id)
        access.check(call, patient_id)
        if not (earlier := _earlier(call, patient_id, key, digest)):
            return reply(call, _insert(call, scan, form))
        view = reply(call, _repeat(call, earlier, form))
    with suppress(StorageUnavailable):  # a concurrent retry won; the sweep is the fallback
        clinic.blobs.delete(str(scan.id))
    return view


def _patient_id(call: Call, given: UUID | None) -> UUID:
    if given is None and call.actor.role != "patient":
        call.require(*access.MEMBERS)
        raise Problem("invalid_input", "patient_id: staff and carers must say whose foot this is")
    return access.check(call, given or patients.own_patient_ids(call, call.actor)[0]).id


def _earlier(call: Call, patient_id: UUID, key: str | None, digest: str) -> Scan | None:
    mine = Scan.uploader_id == call.actor.id, Scan.idempotency_key == key
    scan = call.db.scalar(select(Scan).where(*mine)) if key else None
    if scan and (scan.sha256, scan.patient_id) != (digest, patient_id):
        raise _key_reused()
    return scan


def _key_reused() -> Problem:
    message = "This Idempotency-Key was used for another photo or patient. Use a new key."
    return Problem("idempotency_key_reused", message, 409)


def _new_scan(call: Call, patient_id: UUID, form: ScanForm, photo: bytes) -> Scan:
    header = inspect(photo)
    captured_at, source = _capture_time(call.clinic, form.captured_at, header.taken_at)
    return Scan(
        id=uuid4(),
        patient_id=patient_id,
        wound_id=form.wound_id and wounds.get(call, patient_id, form.wound_id).id,
        wound_unsure=bool(form.wound_unsure),
        uploader_id=call.actor.id,
        by_staff=bool(call.clinician_id),
        sent=form.filing(),
        captured_at=captured_at,
        captured_at_source=source,
        date_doubtful=_is_doubtful(call, patient_id, captured_at, source),
        note=form.note,
        note_unread=bool(form.note and not call.clinician_id),
        media_type=header.media_type,
        size_bytes=len(photo),
        width=header.size.width,
        height=header.size.height,
        scale_request=_scale_request(call, form, header).model_dump(mode="json"),
    )


def _capture_time(
    clinic: Clinic, given: datetime | None, exif: datetime | None
) -> tuple[datetime, TimeSource]:
    def checked(moment: datetime) -> datetime:
        return check_past(moment.replace(tzinfo=moment.tzinfo or clinic.settings.timezone))

    if given:
        try:
            return checked(given), "request"
        except ValueError as error:
            raise invalid([{"type": "time", "loc": ["captured_at"], "msg": str(error)}]) from None
    if exif:
        with suppress(ValueError):  # a camera's wrong clock is no reason to refuse its photo
            return checked(exif), "exif"
    return now(), "upload"


def _is_doubtful(call: Call, patient_id: UUID, captured_at: datetime, source: TimeSource) -> bool:
    """A clock that was set back, the camera's or ours, would make the newest photo the baseline."""
    theirs = Scan.patient_id == patient_id, Scan.voided_at.is_(None), ~Scan.date_doubtful
    span = select(func.min(Scan.captured_at), func.max(Scan.captured_at)).where(*theirs)
    first, last = call.db.execute(span).one()
    if last and last > now() + _CLOCK_SET_BACK:
        return True
    # Staff do add old photos to an old record.
    expected = first if first and call.clinician_id else now()
    return source == "exif" and captured_at < expected - _DOUBTFUL_GAP


def _scale_request(call: Call, form: ScanForm, header: Header) -> ScaleRequest:
    if form.device_id and form.distance_mm:
        calibration = devices.calibration_of(call, form.device_id)
        return DistanceScale(calibration=calibration, distance_mm=form.distance_mm)
    if form.reference_mm is None:
        settings = call.clinic.settings
        side_mm = form.marker_mm or settings.marker_mm
        return MarkerScale(side_mm=side_mm, dictionary=settings.marker_dictionary)
    try:
        reference = ReferenceScale(
            start=(form.reference_x1, form.reference_y1),
            end=(form.reference_x2, form.reference_y2),
            length_mm=form.reference_mm,
        )
    except ValidationError as error:
        raise invalid({**fault, "loc": ["reference_mm"]} for fault in error.errors()) from None
    reference_scale(reference, header.size)  # refuses points that do not fit the photo
    return reference


def _insert(call: Call, scan: Scan, form: ScanForm) -> Scan:
    if not loose_blobs.claim(call, scan.id):
        raise StorageUnavailable("The photo took so long to store that it may have been swept.")
    if scan.wound_id:
        wounds.get(call, scan.patient_id, scan.wound_id)  # it may have gone meanwhile
    scan.upload_seq = scan.result_seq = call.seq
    if form.new_wound_side:
        scan.wound_id = _new_wound(call, scan, form)
        scan.wound_unsure = scan.wound_id is None
    try:
        added(call.db, scan)
    except IntegrityError:  # the same key at the same moment, for another patient
        raise _key_reused() from None
    audit.record(call, "scan.upload", scan.patient_id, scan.id)
    call.enqueue(jobs.ANALYSE, scan.id)
    _add_flags(call, scan, form)
    return scan


def _repeat(call: Call, scan: Scan, form: ScanForm) -> Scan:
    access.write_row(call, Scan, scan.id, "scan.upload_again")
    _add_to_note(call, scan, form.note)
    _refile(call, scan, form)
    _add_flags(call, scan, form)
    return scan


def _new_wound(call: Call, scan: Scan, form: ScanForm) -> UUID | None:
    new = NewWound(side=form.new_wound_side, site=form.new_wound_site)
    return wound_care.open_once(call, scan.patient_id, new, scan_id=scan.id, ask=True)


def _add_to_note(call: Call, scan: Scan, note: str | None) -> None:
    """A retry can add words, and never takes any back."""
    if not note or note in (scan.note or ""):
        return
    scan.note = note if (scan.note or "") in note else f"{scan.note}\n{note}"
    scan.note_unread, scan.version = not call.clinician_id, scan.version + 1
    read_before = Alert.patient_id == scan.patient_id, Alert.key == f"note_unread {scan.id}"
    call.db.execute(update(Alert).where(*read_before).values(reopens=True, seq=call.seq))


def _refile(call: Call, scan: Scan, form: ScanForm) -> None:
    """A retry's other wound or date is a correction. Another scale is refused by name."""
    changed = {name for name, value in form.filing().items() - scan.sent.items()}
    if others := sorted(changed - {"wound", "captured_at"}):
        message = f"This photo had already arrived, so its new {', '.join(others)} was not saved."
        raise Problem("upload_changed", message, 409, members={"scan_id": scan.id})
    scan.sent = scan.sent | form.filing()
    if "wound" in changed:
        with call.savepoint(keep=False):  # the correction opens it, unless it has to wait
            is_new = form.new_wound_side and _new_wound(call, scan, form)
        new = NewWound(side=form.new_wound_side, site=form.new_wound_site) if is_new else None
        asked = NewCorrection(
            kind="change_wound", scan_id=scan.id, wound_id=form.wound_id, new_wound=new
        )
        corrections.request(call, scan.patient_id, asked)
    if "captured_at" in changed:
        captured_at, _ = _capture_time(call.clinic, form.captured_at, None)
        asked = NewCorrection(kind="change_date", scan_id=scan.id, captured_at=captured_at)
        corrections.request(call, scan.patient_id, asked)


def _add_flags(call: Call, scan: Scan, form: ScanForm) -> None:
    # Flags on a voided scan would be void too, so they stand by themselves.
    carrier = None if scan.voided_at else scan
    symptoms.record(call, scan.patient_id, form, carrier, scan.idempotency_key)
    refresh(call, scan.patient_id)


def _keep_flags(clinic: Clinic, actor: Actor, upload: Upload, key: str | None) -> Risk:
    flags = RedFlags.salvaged(upload.fields)
    try:
        with clinic.call(actor) as call:
            patient_id = _patient_id(call, salvage_patient_id(upload.fields))
            access.write(call, patient_id, "scan.refused")
            symptoms.record(call, patient_id, flags, None, key)
            refresh(call, patient_id)
            return risk.of_refused_photo(call, patient_id, flags)
    except Exception as error:
        as_problem(error)  # logs what is not the caller's fault
        return risk.of_unrecorded(flags, clinic.settings.clinic_phone, "photo_refused")
