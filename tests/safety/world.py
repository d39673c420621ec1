"""The real services on a clock that can be set, and what they show of a patient."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import UUID

from sqlalchemy import delete, select, update

from solewatch.accounts import service as accounts
from solewatch.accounts.tables import Counter, User
from solewatch.clinic import Actor
from solewatch.errors import Problem
from solewatch.history import series
from solewatch.http.uploads import Upload
from solewatch.intake import service as intake
from solewatch.notifications.events import CALL_WEBHOOK
from solewatch.patients import service as patients
from solewatch.patients.schemas import NewPatient
from solewatch.patients.tables import Member, Patient
from solewatch.scans.tables import Scan
from solewatch.triage import risk
from solewatch.triage.tables import Alert
from solewatch.worker import reanalysis
from solewatch.worker import scans as worker
from tests.harness import Scripted, analysis, circle, jpeg

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
# With no worker nothing is delivered. It only makes the services queue their notifications.
SETTINGS = {"webhook_url": "https://hook.invalid/", "webhook_secret": "s" * 16}

_ROLES = {
    "patient": "patient",
    "carer": "carer",
    "nurse": "clinician",
    "doctor": "clinician",
    "admin": "admin",
}
_PREVIEW = jpeg(size=(8, 6))
_ALERTS = select(Alert.__table__)
_SCANS = select(
    Scan.id,
    Scan.version,
    Scan.note,
    Scan.captured_at,
    Scan.date_doubtful,
    Scan.voided_at,
    Scan.answered_at,
)


class Clock(datetime):
    """Takes the place of `solewatch.db.datetime`."""

    time = START

    @classmethod
    def now(cls, tz=None):
        Clock.time += timedelta(milliseconds=1)
        return Clock.time


@dataclass
class View:
    """One patient, as the services show them."""

    risk: object
    alerts: dict
    scans: dict
    wounds: dict
    entries: dict
    """For each scan, what it shows of each wound. Regions on no wound are under None."""

    @property
    def open(self):
        return {id: it for id, it in self.alerts.items() if not it.resolved_at}


class World:
    def __init__(self, clinic):
        self.clinic = replace(clinic, jobs=self)
        self.sent = []
        self.people = {}
        with clinic.work() as work:
            for name, role in _ROLES.items():
                user = accounts.create(work, role, name, name, f"{name}@example.org", None)
                self.people[name] = Actor(user.id, role, name)
        self._names = {str(it.id): name for name, it in self.people.items()}

    def enqueue(self, _, job, *arguments):
        """Takes the job queue's place, to hear who is told what."""
        if job == CALL_WEBHOOK:
            _, event, patient_id, *readers = arguments
            self.sent += [(event, patient_id, self._names.get(str(it), it)) for it in readers]

    def reset(self):
        Clock.time = START
        with self.clinic.work() as work:
            work.db.execute(delete(Patient))
            work.db.execute(delete(Counter))
            work.db.execute(update(User).values(active=True))

    def enrol(self, *members):
        with self.clinic.work() as work:
            id = patients._create(work, NewPatient(name="Pat Example")).id
            work.db.add_all(Member(patient_id=id, user_id=self.people[it].id) for it in members)
        return id

    def call(self, who, service, *arguments):
        with self.clinic.call(self.people[who]) as call:
            return service(call, *arguments)

    def upload(self, who, file, key, fields, reply=lambda _, scan: scan):
        given = {name: [str(value)] for name, value in fields.items() if value is not None}
        return intake.receive_with(reply, self.clinic, self.people[who], Upload(given, [file]), key)

    def analyse(self, scan_id, seen):
        outcome = seen or Problem("undecodable_photo", "It could not be decoded.")
        worker.analyse(self.clinic, Scripted(outcome, _PREVIEW), scan_id)

    def reanalyse(self, patient_id, model, by_file):
        sandbox = SimpleNamespace(run=lambda _, __, file, *___: (by_file[file], _PREVIEW))
        hashes = {"segmenter": model, "grader": model}
        reanalysis.reanalyse(self.clinic, sandbox, hashes, str(patient_id))

    def view(self, patient_id):
        with self.clinic.work() as work:
            history = series.describe(work, patient_id)
            alerts = work.db.execute(_ALERTS.where(Alert.patient_id == patient_id)).all()
            scans = work.db.execute(_SCANS.where(Scan.patient_id == patient_id)).all()
            current = risk.of_patient(work, patient_id)
        entries = defaultdict(dict)
        placed = [(it.id, it.scans) for it in history.wounds]
        for wound_id, shown in [*placed, (None, history.unassigned)]:
            for entry in shown:
                entries[entry.id][wound_id] = entry
        return View(
            current,
            {it.id: self._alert(it) for it in alerts},
            {it.id: it for it in scans},
            {it.id: it for it in history.wounds},
            dict(entries),
        )

    def _alert(self, row):
        owner = self._names.get(str(row.acknowledger_id))
        return SimpleNamespace(**row._asdict(), record=UUID(row.key.split()[1]), owner=owner)


def outline(ulcer):
    return circle(ulcer.area, x=ulcer.x, points=6)


def model_result(ulcers, frame, *, scaled=True, retake=False, model="a"):
    """`frame` is the grade of a photo with no outline."""
    grade = [it.estimate for it in ulcers] or frame
    outcome = "retake" if retake else None
    return analysis(*map(outline, ulcers), grade=grade, scaled=scaled, outcome=outcome, model=model)
