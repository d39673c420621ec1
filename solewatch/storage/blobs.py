"""Blobs that are encrypted before they reach a store."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from solewatch.storage.keys import Keyring, sealed_with

UUID_PATTERN = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@dataclass(frozen=True)
class StoredBlob:
    name: str
    modified_at: datetime


class Store(Protocol):
    """Keeps sealed bytes under lower-case UUIDs. Any call may raise `StorageUnavailable`."""

    def check(self) -> None:
        """Sets the store up if it is new, and proves that it takes a write. For start-up."""

    def write(self, name: str, sealed: bytes) -> None:
        """Stores or replaces the blob, wholly or not at all. It is durable when this returns."""

    def read(self, name: str) -> bytes:
        """Raises `BlobMissing` only when the store itself is there."""

    def delete(self, name: str) -> None:
        """Does nothing if the blob is already gone."""

    def exists(self, name: str) -> bool: ...

    def list(self) -> Iterator[StoredBlob]:
        """Every blob, in no order, and none of the other files that may share the place.

        What a killed write left is listed under a UUID that no record has, so that a sweep for
        unreferenced blobs deletes it too.
        """


def checked_name(name: str) -> str:
    if not re.fullmatch(UUID_PATTERN, name):
        raise ValueError(f"A blob's name must be a lower-case UUID, not {name!r}.")
    return name


@dataclass(frozen=True)
class Blobs:
    store: Store
    keyring: Keyring

    def put(self, name: str, data: bytes) -> None:
        self.store.write(name, self.keyring.seal(data, name))

    def get(self, name: str) -> bytes:
        return self.keyring.open(self.store.read(name), name)

    def delete(self, name: str) -> None:
        self.store.delete(name)

    def rotate(self, name: str) -> bool:
        """Seals the blob again if it has an older key, and says whether it did."""
        sealed = self.store.read(name)
        if sealed_with(sealed) == self.keyring.fingerprints[0]:
            return False
        self.put(name, self.keyring.open(sealed, name))
        return True
