"""Registers patients, and keeps their profiles."""

import unicodedata
from typing import Any
from uuid import UUID

from sqlalchemy import select

from solewatch.accounts import logins, throttle
from solewatch.accounts import service as accounts
from solewatch.accounts.schemas import AccountChange, NewAccount
from solewatch.accounts.tables import User
from solewatch.audit import service as audit
from solewatch.clinic import Actor, Call, Clinic, Work
from solewatch.clinical import bmi
from solewatch.db import added, now
from solewatch.errors import Problem
from solewatch.fields import Page, Paging
from solewatch.patients import access
from solewatch.patients.schemas import (
    Me,
    NewPatient,
    PastWeight,
    PatientName,
    Profile,
    ProfileChange,
)
from solewatch.patients.tables import Member, Patient, Weight

_LOGIN_FIELDS = ("username", "email", "password")


def register(work: Work, new: NewPatient, address: str) -> Profile:
    if missing := [name for name in _LOGIN_FIELDS if getattr(new, name) is None]:
        raise Problem("invalid_input", f"Registration needs: {', '.join(missing)}.")
    _count_registration(work.clinic, address)
    return _create(work, new)


def enrol(call: Call, new: NewPatient) -> Profile:
    call.require("clinician", "admin")
    if (new.email or new.password) and not new.username:
        raise Problem("invalid_input", "An email or a password needs a username too.")
    profile = _create(call, new)
    if call.actor.role == "clinician":
        call.db.add(Member(patient_id=profile.id, user_id=call.actor.id))
    return profile


def register_carer(work: Work, new: NewAccount, address: str) -> User:
    _count_registration(work.clinic, address)
    return accounts.register(work, "carer", new.name, new)


def get(call: Call, patient_id: UUID) -> Profile:
    return describe(call.clinic, access.read(call, patient_id, "profile.read"))


def change(call: Call, patient_id: UUID, change: ProfileChange) -> Profile:
    patient = access.write(call, patient_id, "profile.change", ("patient", "clinician"))
    values = change.model_dump(exclude_unset=True)
    consent = values.pop("training_consent", None)
    if consent is not None and consent != bool(patient.training_consent_at):
        patient.training_consent_at = now() if consent else None
        audit.record(call, "consent.give" if consent else "consent.withdraw", patient.id)
    values["name"] = change.name or patient.name
    _apply(call, patient, values)
    for user in access.members(call, patient.id, "patient"):
        user.name = patient.name
    return describe(call.clinic, patient)


def weights(call: Call, patient_id: UUID, paging: Paging) -> Page[PastWeight]:
    access.read(call, patient_id, "weights.read")
    query = select(Weight).where(Weight.patient_id == patient_id)
    rows, next_offset = paging.fetch(call.db, query.order_by(Weight.recorded_at.desc()))
    return Page(items=[PastWeight.of(weight) for (weight,) in rows], next_offset=next_offset)


def search(call: Call, text: str, paging: Paging) -> Page[PatientName]:
    """Every word must occur in the name, the record number or the birth date."""
    query = select(Patient).order_by(Patient.search_text, Patient.id)
    if call.actor.role != "admin":
        query = query.where(access.visible_to(call))
    for word in _searchable(text).split():
        query = query.where(Patient.search_text.contains(word, autoescape=True))
    rows, next_offset = paging.fetch(call.db, query)
    audit.record(call, "patients.search")
    return Page(items=[PatientName.of(patient) for (patient,) in rows], next_offset=next_offset)


def me(call: Call) -> Me:
    ids = own_patient_ids(call, call.actor)
    own = ids[0] if ids and call.actor.role == "patient" else None
    return Me.of(call.db.get_one(User, call.actor.id), patient_id=own, patient_ids=ids)


def change_account(call: Call, change: AccountChange) -> Me:
    user = call.db.get_one(User, call.actor.id)
    if change.email:
        if not change.current_password:
            raise Problem("invalid_input", "Changing the email needs `current_password`.")
        logins.confirm_password(call, change.current_password.get_secret_value())
        accounts.change_email(call, user, change.email)
    if change.name and call.actor.role == "patient":
        raise Problem("invalid_input", "A patient's name is changed in their profile.")
    user.name = change.name or user.name
    audit.record(call, "account.change", subject_id=user.id)
    return me(call)


def own_patient_ids(work: Work, actor: Actor) -> list[UUID]:
    if actor.role not in ("patient", "carer"):
        return []
    query = select(Member.patient_id).where(Member.user_id == actor.id).order_by(Member.added_at)
    return list(work.db.scalars(query))


def describe(clinic: Clinic, patient: Patient) -> Profile:
    levels = (patient.amputation_left, patient.amputation_right)
    index = bmi.assess(
        patient.height_cm,
        patient.weight_kg,
        age_years=bmi.age_on(patient.birth_date, clinic.today()) if patient.birth_date else None,
        amputations=[part for lost in levels for part in bmi.SHARE_OF_BODY_WEIGHT if part == lost],
        asian_action_points=clinic.settings.asian_bmi_action_points,
    )
    return Profile.of(patient, training_consent=bool(patient.training_consent_at), **dict(index))


def _count_registration(clinic: Clinic, address: str) -> None:
    # By itself, so that refused tries count too: they tell which usernames exist.
    with clinic.work() as work:
        throttle.REGISTRATIONS.spend(work, address)


def _create(work: Work, new: NewPatient) -> Profile:
    user = None
    if new.username:
        password = new.password.get_secret_value() if new.password else None
        user = accounts.create(work, "patient", new.name, new.username, new.email, password)
    patient = added(work.db, Patient(name=new.name, search_text=""))
    _apply(work, patient, new.model_dump(exclude=set(_LOGIN_FIELDS)))
    if user:
        work.db.add(Member(patient_id=patient.id, user_id=user.id))
    registrant_id = user.id if user and not work.actor_id else None
    audit.record(work, "patient.create", patient.id, actor_id=registrant_id)
    return describe(work.clinic, patient)


def _apply(work: Work, patient: Patient, values: dict[str, Any]) -> None:
    if values.get("weight_kg") not in (None, patient.weight_kg):
        work.db.add(Weight(patient_id=patient.id, weight_kg=values["weight_kg"]))
    for name, value in values.items():
        setattr(patient, name, value)
    parts = (patient.name, patient.record_number, patient.birth_date)
    patient.search_text = _searchable(" ".join(str(part) for part in parts if part))


def _searchable(text: str) -> str:
    """Without case or accents, so that "jose" finds José."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if c.isprintable() and not unicodedata.combining(c))
