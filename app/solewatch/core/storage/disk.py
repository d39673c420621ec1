"""Sealed blobs as files: FOLDER/ab/abcdef01-..."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from solewatch.core.storage.blobs import MARKER, UUID_PATTERN, checked_name
from solewatch.core.storage.errors import BlobMissing, StorageUnavailable


class DiskStore:
    """Only `check` creates the folder. If it goes away later, that is an outage."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def check(self) -> None:
        with self._outages():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            write_private(self.folder / MARKER, b"\n")
            _sync(self.folder.parent)

    def is_set_up(self) -> bool:
        with self._outages():
            return (self.folder / MARKER).exists()

    def write(self, name: str, sealed: bytes) -> None:
        path = self._path(name)
        with self._outages():
            self._require_store()
            path.parent.mkdir(mode=0o700, exist_ok=True)
            write_private(path, sealed)
            _sync(self.folder)  # every time: another writer may have just made the subfolder

    def read(self, name: str) -> bytes:
        with self._outages():
            try:
                return self._path(name).read_bytes()
            except FileNotFoundError:
                self._require_store()
                raise BlobMissing(f"{name} is not in {self.folder}.") from None

    def delete(self, name: str) -> None:
        path = self._path(name)
        with self._outages():
            for partial in path.parent.glob(f"{name}.*.partial"):  # left by a killed write
                partial.unlink(missing_ok=True)
            try:
                path.unlink()
                _sync(path.parent)  # an erased photo must not come back after a power cut
            except FileNotFoundError:
                self._require_store()

    def exists(self, name: str) -> bool:
        with self._outages():
            try:
                self._path(name).stat()
            except FileNotFoundError:
                self._require_store()
                return False
            return True

    def list(self) -> Iterator[str]:
        with self._outages():
            self._require_store()
            for subfolder in self.folder.glob("[0-9a-f][0-9a-f]/"):
                for path in subfolder.iterdir():
                    if re.fullmatch(UUID_PATTERN, path.name):
                        yield path.name

    def _path(self, name: str) -> Path:
        return self.folder / checked_name(name)[:2] / name

    def _require_store(self) -> None:
        if not self.is_set_up():
            raise StorageUnavailable(f"The photo folder {self.folder} is missing or not mounted.")

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageUnavailable(
                f"The photo folder {self.folder} cannot be used: {error.strerror}."
            ) from error


def write_private(path: Path, content: bytes) -> None:
    """Wholly or not at all, durably, and readable only by its owner."""
    partial = path.with_name(f"{path.name}.{uuid4().hex}.partial")
    try:
        with open(partial, "xb", opener=_private) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _sync(path.parent)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _sync(folder: Path) -> None:
    """Makes the folder's entries durable. Windows cannot open a folder for this."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
