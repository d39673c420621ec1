"""Field types and base classes that all requests and replies share."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
)
from sqlalchemy import Select
from sqlalchemy.orm import Session

from solewatch.core.db import now
from solewatch.errors import invalid

Item = TypeVar("Item")

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_CLOCK_DRIFT = timedelta(minutes=5)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def check_past(moment: datetime) -> datetime:
    if moment > now() + _CLOCK_DRIFT:
        raise ValueError("is in the future")
    if moment < EARLIEST:
        raise ValueError(f"is before {EARLIEST.year}")
    return moment


def _check_past_day(day: date) -> date:
    if day > now().date() + timedelta(days=1):  # it may be tomorrow further east
        raise ValueError("is in the future")
    if day.year < 1900:
        raise ValueError("is before 1900")
    return day


Line = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$"
    ),
]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=10_000, pattern=r"^[^\x00]*$")
]
PastTime = Annotated[AwareDatetime, AfterValidator(check_past)]
PastDay = Annotated[date, AfterValidator(_check_past_day)]


def appended(text: str | None, more: str) -> str:
    """Adds `more` as a line of its own, unless it repeats or continues what was written."""
    if not text or more.startswith(text):
        return more
    return text if f"\n{more}\n" in f"\n{text}\n" else f"{text}\n{more}"


def readable(kind: type[Item], values: Iterable[object]) -> list[Item]:
    """Those of `values` that can be read as a `kind`."""
    read = []
    for value in values:
        with suppress(ValidationError):
            read.append(_adapter(kind).validate_python(value))
    return read


def validated(kind: Any, value: Item, name: str) -> Item:
    """For a value that FastAPI was told to skip, so that its route can keep red flags first."""
    try:
        checked: Item = _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise invalid({**it, "loc": (name, *it["loc"])} for it in error.errors()) from None
    return checked


class Input(BaseModel):
    """A misspelt field is refused, since dropping it could drop a symptom."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @field_validator("*", mode="before")
    @classmethod
    def _blank_is_null(cls, value: Any) -> Any:
        return None if value == "" else value


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, frozen=True)

    @classmethod
    def of(cls: type["Reply"], row: object, **values: Any) -> "Reply":
        """Takes from `row` each field that `values` does not give."""
        copied = {name: getattr(row, name) for name in cls.model_fields.keys() - values.keys()}
        return cls.model_validate(copied | values)


Reply = TypeVar("Reply", bound=Output)


class Page(Output, Generic[Item]):
    items: list[Item]
    next_offset: int | None = Field(description="The `offset` of the next page, if there is one")


@dataclass(frozen=True)
class Paging:
    offset: int = 0
    limit: int = 50

    def fetch(self, db: Session, query: Select[*tuple[Any, ...]]) -> tuple[list[Any], int | None]:
        """This page's rows, and the offset of the next page."""
        rows = list(db.execute(query.offset(self.offset).limit(self.limit + 1)))
        return rows[: self.limit], self.offset + self.limit if len(rows) > self.limit else None
