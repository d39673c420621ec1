"""Registers patients, and keeps their profiles."""

import unicodedata
from typing import Any
from uuid import UUID

from sqlalchemy import select

from solewatch.clinical import bmi
from solewatch.core.db import added, now
from solewatch.core.fields import Page, Paging
from solewatch.core.runtime import Actor, Runtime, Transaction, UserTransaction
from solewatch.errors import Problem
from solewatch.records.accounts import logins, throttle
from solewatch.records.accounts import service as accounts
from solewatch.records.accounts.schemas import AccountChange, NewAccount
from solewatch.records.accounts.tables import User
from solewatch.records.audit import service as audit
from solewatch.records.patients import access
from solewatch.records.patients.schemas import (
    Me,
    NewPatient,
    PastWeight,
    PatientName,
    Profile,
    ProfileChange,
)
from solewatch.records.patients.tables import Member, Patient, Weight

_LOGIN_FIELDS = ("username", "email", "password")


def register(tx: Transaction, new: NewPatient, address: str) -> Profile:
    if missing := [name for name in _LOGIN_FIELDS if getattr(new, name) is None]:
        raise Problem("invalid_input", f"Registration needs: {', '.join(missing)}.")
    _count_registration(tx.runtime, address)
    return _create(tx, new)


def enrol(tx: UserTransaction, new: NewPatient) -> Profile:
    tx.require("clinician", "admin")
    if (new.email or new.password) and not new.username:
        raise Problem("invalid_input", "An email or a password needs a username too.")
    profile = _create(tx, new)
    if tx.actor.role == "clinician":
        tx.db.add(Member(patient_id=profile.id, user_id=tx.actor.id))
    return profile


def register_carer(tx: Transaction, new: NewAccount, address: str) -> User:
    _count_registration(tx.runtime, address)
    return accounts.register(tx, "carer", new.name, new)


def get(tx: UserTransaction, patient_id: UUID) -> Profile:
    return describe(tx.runtime, access.read(tx, patient_id, "profile.read"))


def change(tx: UserTransaction, patient_id: UUID, change: ProfileChange) -> Profile:
    patient = access.write(tx, patient_id, "profile.change", ("patient", "clinician"))
    values = change.model_dump(exclude_unset=True)
    consent = values.pop("training_consent", None)
    if consent is not None and consent != bool(patient.training_consent_at):
        patient.training_consent_at = now() if consent else None
        audit.record(tx, "consent.give" if consent else "consent.withdraw", patient.id)
    values["name"] = change.name or patient.name
    _apply(tx, patient, values)
    for user in access.members(tx, patient.id, "patient"):
        user.name = patient.name
    return describe(tx.runtime, patient)


def weights(tx: UserTransaction, patient_id: UUID, paging: Paging) -> Page[PastWeight]:
    access.read(tx, patient_id, "weights.read")
    query = select(Weight).where(Weight.patient_id == patient_id)
    rows, next_offset = paging.fetch(tx.db, query.order_by(Weight.recorded_at.desc()))
    return Page(items=[PastWeight.of(weight) for (weight,) in rows], next_offset=next_offset)


def search(tx: UserTransaction, text: str, paging: Paging) -> Page[PatientName]:
    """Every word must occur in the name, the record number or the birth date."""
    query = select(Patient).order_by(Patient.search_text, Patient.id)
    if tx.actor.role != "admin":
        query = query.where(access.visible_to(tx))
    for word in _searchable(text).split():
        query = query.where(Patient.search_text.contains(word, autoescape=True))
    rows, next_offset = paging.fetch(tx.db, query)
    audit.record(tx, "patients.search")
    return Page(items=[PatientName.of(patient) for (patient,) in rows], next_offset=next_offset)


def me(tx: UserTransaction) -> Me:
    ids = own_patient_ids(tx, tx.actor)
    own = ids[0] if ids and tx.actor.role == "patient" else None
    return Me.of(tx.db.get_one(User, tx.actor.id), patient_id=own, patient_ids=ids)


def change_account(tx: UserTransaction, change: AccountChange) -> Me:
    user = tx.db.get_one(User, tx.actor.id)
    if change.email:
        if not change.current_password:
            raise Problem("invalid_input", "Changing the email needs `current_password`.")
        logins.confirm_password(tx, change.current_password.get_secret_value())
        accounts.change_email(tx, user, change.email)
    if change.name and tx.actor.role == "patient":
        raise Problem("invalid_input", "A patient's name is changed in their profile.")
    user.name = change.name or user.name
    audit.record(tx, "account.change", subject_id=user.id)
    return me(tx)


def own_patient_ids(tx: Transaction, actor: Actor) -> list[UUID]:
    if actor.role not in ("patient", "carer"):
        return []
    query = select(Member.patient_id).where(Member.user_id == actor.id).order_by(Member.added_at)
    return list(tx.db.scalars(query))


def describe(runtime: Runtime, patient: Patient) -> Profile:
    levels = (patient.amputation_left, patient.amputation_right)
    index = bmi.assess(
        patient.height_cm,
        patient.weight_kg,
        age_years=bmi.age_on(patient.birth_date, runtime.today()) if patient.birth_date else None,
        amputations=[part for lost in levels for part in bmi.SHARE_OF_BODY_WEIGHT if part == lost],
        asian_action_points=runtime.settings.asian_bmi_action_points,
    )
    return Profile.of(patient, training_consent=bool(patient.training_consent_at), **dict(index))


def _count_registration(runtime: Runtime, address: str) -> None:
    # Refused tries reveal which usernames exist, so they count too, in a transaction of their own.
    with runtime.transaction() as tx:
        throttle.REGISTRATIONS.spend(tx, address)


def _create(tx: Transaction, new: NewPatient) -> Profile:
    user = None
    if new.username:
        password = new.password.get_secret_value() if new.password else None
        user = accounts.create(tx, "patient", new.name, new.username, new.email, password)
    patient = added(tx.db, Patient(name=new.name, search_text=""))
    _apply(tx, patient, new.model_dump(exclude=set(_LOGIN_FIELDS)))
    if user:
        tx.db.add(Member(patient_id=patient.id, user_id=user.id))
    registrant_id = user.id if user and not tx.actor_id else None
    audit.record(tx, "patient.create", patient.id, actor_id=registrant_id)
    return describe(tx.runtime, patient)


def _apply(tx: Transaction, patient: Patient, values: dict[str, Any]) -> None:
    if values.get("weight_kg") not in (None, patient.weight_kg):
        tx.db.add(Weight(patient_id=patient.id, weight_kg=values["weight_kg"]))
    for name, value in values.items():
        setattr(patient, name, value)
    parts = (patient.name, patient.record_number, patient.birth_date)
    patient.search_text = _searchable(" ".join(str(part) for part in parts if part))


def _searchable(text: str) -> str:
    """Without case or accents, so that "jose" finds José."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in letters if c.isprintable() and not unicodedata.combining(c))
