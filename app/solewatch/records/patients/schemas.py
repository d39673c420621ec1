from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field

from solewatch.clinical.bmi import Amputation, BmiClass
from solewatch.core.fields import Input, Line, Output, PastDay, Text, readable
from solewatch.records.accounts.schemas import Account, Email, Password, Person, Username


def _spelt_as_code(value: Any) -> Any:
    return value.strip().lower().replace(" ", "_") if isinstance(value, str) else value


def _not_metres(value: Any) -> Any:
    if any(0 < height < 3 for height in readable(float, [value])):
        raise ValueError("looks like metres; give centimetres")
    return value


_code = BeforeValidator(_spelt_as_code)
Sex = Annotated[Literal["female", "male", "other"], _code]
DiabetesType = Annotated[Literal["type_1", "type_2", "other"], _code]
AmputationLevel = Annotated[Literal["none", "toe", Amputation], _code]
HeightCm = Annotated[float, Field(ge=50, le=260), BeforeValidator(_not_metres)]
WeightKg = Annotated[float, Field(ge=10, le=500)]


class Details(Input):
    """All of it can be left out, and filled in later. Null means not known."""

    record_number: Line | None = Field(None, description="The clinic's own number")
    phone: Line | None = None
    sex: Sex | None = None
    birth_date: PastDay | None = None
    height_cm: HeightCm | None = None
    weight_kg: WeightKg | None = None
    diabetes_type: DiabetesType | None = None
    neuropathy: bool | None = None
    peripheral_artery_disease: bool | None = None
    smoker: bool | None = None
    amputation_left: AmputationLevel | None = None
    amputation_right: AmputationLevel | None = None
    medications: Text | None = None
    allergies: Text | None = None
    notes: Text | None = None


class NewPatient(Details):
    """Only staff may leave out `username`, `email` and `password`."""

    name: Line
    username: Username | None = None
    email: Email | None = None
    password: Password | None = None


class ProfileChange(Details):
    name: Line | None = None
    training_consent: bool | None = Field(None, description="Photos may be used to train models")


class NewLogin(Input):
    username: Username
    email: Email | None = None


class PatientName(Output):
    id: UUID
    name: str
    birth_date: date | None
    record_number: str | None


class Profile(PatientName):
    created_at: datetime
    phone: str | None
    sex: Sex | None
    height_cm: float | None
    weight_kg: float | None
    bmi: float | None
    bmi_class: BmiClass | None
    adjusted_weight_kg: float | None = Field(description="With amputated parts added back")
    adjusted_bmi: float | None
    adjusted_bmi_class: BmiClass | None
    diabetes_type: DiabetesType | None
    neuropathy: bool | None
    peripheral_artery_disease: bool | None
    smoker: bool | None
    amputation_left: AmputationLevel | None
    amputation_right: AmputationLevel | None
    medications: str | None
    allergies: str | None
    notes: str | None
    training_consent: bool
    training_consent_at: datetime | None
    photo_interval_days: int


class PastWeight(Output):
    weight_kg: float
    recorded_at: datetime


class Me(Account):
    patient_id: UUID | None = Field(description="The caller's own record")
    patient_ids: list[UUID] = Field(description="The caller's own record, or a carer's dependants")


class Access(Output):
    login: Person | None = Field(description="The patient's own account")
    care_team: list[Person]
    carers: list[Person]


class AuditEntry(Output):
    at: datetime
    action: str
    actor: Person | None = Field(description="Null for the service itself, or an erased account")
    patient_id: UUID | None
    subject_id: UUID | None
    request_id: str | None
