"""A backup's folder: sealed rows, sealed photos, and an index that is written last.

Rows are read and written through the schema that the database has, never through today's classes,
so a backup of any revision can be made and restored, on either kind of database.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, ValidationError

from solewatch.core import jobs
from solewatch.core.storage.disk import DiskStore, write_private
from solewatch.core.storage.errors import BlobMissing, BlobUnreadable
from solewatch.core.storage.keys import Keyring, sealed_with
from solewatch.errors import SetupError

Rows = list[dict[str, Any]]

# These describe running processes and the live store, and mean nothing anywhere else.
NOT_RECORDS = {"alembic_version", "keys_in_use", "leases", "loose_blobs", "previews"}

_MANIFEST = "manifest.json"
_PHOTOS_AT_ONCE = 4


class BackupIndex(BaseModel):
    format: Literal[1] = 1
    id: UUID
    taken_at: datetime
    revision: str
    key_fingerprints: set[str]
    parts: dict[str, int]
    """How many files each table's rows fill."""


@dataclass(frozen=True)
class Copied:
    manifest: BackupIndex
    rows: int
    photos: int
    lost_photos: list[str]
    """Scans whose photo was missing or damaged. Everything else was copied."""


def read_manifest(folder: Path) -> BackupIndex:
    try:
        return BackupIndex.model_validate_json((folder / _MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise SetupError(f"{folder} is not a finished backup: it has no {_MANIFEST}.") from None
    except ValidationError:
        raise SetupError(f"{folder / _MANIFEST} is damaged, or from a newer Solewatch.") from None


@dataclass(frozen=True)
class Archive:
    folder: Path
    manifest: BackupIndex
    keyring: Keyring

    @property
    def photos(self) -> DiskStore:
        return DiskStore(self.folder / "photos")

    def add_rows(self, table: str, rows: Rows) -> None:
        path, name = self._part(table, self.manifest.parts.setdefault(table, 0))
        path.parent.mkdir(mode=0o700, exist_ok=True)
        sealed = self.keyring.seal(zlib.compress(json.dumps(rows, default=_as_text).encode()), name)
        write_private(path, sealed)
        self.manifest.key_fingerprints.add(sealed_with(sealed))
        self.manifest.parts[table] += 1

    def rows(self, table: str) -> Iterator[Rows]:
        for number in range(self.manifest.parts.get(table, 0)):
            path, name = self._part(table, number)
            try:
                yield json.loads(zlib.decompress(self.keyring.open(path.read_bytes(), name)))
            except (FileNotFoundError, BlobUnreadable):
                raise SetupError(f"The backup's file {path} is missing or damaged.") from None

    def finish(self) -> None:
        write_private(self.folder / _MANIFEST, self.manifest.model_dump_json(indent=2).encode())

    def _part(self, table: str, number: int) -> tuple[Path, str]:
        return self.folder / "rows" / f"{table}.{number}", f"{self.manifest.id} {table} {number}"


def reflect(connection: sa.Connection) -> sa.MetaData:
    """Our tables, as the database has them."""
    theirs = jobs.embedded_tables() if connection.dialect.name == "sqlite" else ()
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda name, _: name not in theirs)
    return metadata


def record_tables(connection: sa.Connection) -> list[sa.Table]:
    """Parents first."""
    return [table for table in reflect(connection).sorted_tables if table.name not in NOT_RECORDS]


def typed(table: sa.Table, rows: Rows) -> Rows:
    """An archive's rows as `table` takes them."""
    parsers: dict[type, Callable[[str], object]] = {
        sa.Uuid: UUID,
        sa.DateTime: datetime.fromisoformat,
        sa.Date: date.fromisoformat,
    }
    for column in table.columns:
        for kind, parse in parsers.items():
            for row in rows if isinstance(column.type, kind) else ():
                row[column.name] = row[column.name] and parse(row[column.name])
    return rows


def each_photo(names: Sequence[str], task: Callable[[str], object]) -> list[str]:
    """Runs `task` on each, and returns those that it found missing or damaged."""

    def attempt(name: str) -> str | None:
        try:
            task(name)
        except (BlobMissing, BlobUnreadable):
            return name
        return None

    lost: list[str] = []
    with ThreadPoolExecutor(_PHOTOS_AT_ONCE) as threads:
        for start in range(0, len(names), 100):
            lost += filter(None, threads.map(attempt, names[start : start + 100]))
    return lost


def _as_text(value: object) -> str:
    match value:
        case UUID():
            return value.hex  # as SQLite keeps it
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC).isoformat()
        case date():
            return value.isoformat()
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
