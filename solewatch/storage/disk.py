"""Sealed blobs as files: FOLDER/ab/abcdef01-..."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from solewatch.storage.blobs import UUID_PATTERN, StoredBlob, checked_name
from solewatch.storage.errors import BlobMissing, StorageUnavailable

# An unmounted volume leaves an empty folder, which must not pass for a store that lost its blobs.
MARKER = ".solewatch-store"


class DiskStore:
    """Only `check` creates the folder. If it goes away later, that is an outage."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def check(self) -> None:
        with self._outages():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            (self.folder / MARKER).touch(mode=0o600)
            _sync(self.folder.parent)
        probe = str(uuid4())
        self.write(probe, b"probe")
        self.delete(probe)

    def write(self, name: str, sealed: bytes) -> None:
        path = self._path(name)
        # Named like any blob of its folder, so that a sweep collects it if this process is killed.
        partial = self._path(name[:2] + str(uuid4())[2:])
        with self._outages():
            self._require_store()
            path.parent.mkdir(mode=0o700, exist_ok=True)
            try:
                with open(partial, "xb", opener=_private) as file:
                    file.write(sealed)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
            _sync(path.parent)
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

    def list(self) -> Iterator[StoredBlob]:
        with self._outages():
            self._require_store()
            for subfolder in self.folder.glob("[0-9a-f][0-9a-f]/"):
                for path in subfolder.iterdir():
                    if re.fullmatch(UUID_PATTERN, path.name):
                        with suppress(FileNotFoundError):  # deleted or renamed meanwhile
                            modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                            yield StoredBlob(path.name, modified_at)

    def _path(self, name: str) -> Path:
        return self.folder / checked_name(name)[:2] / name

    def _require_store(self) -> None:
        if not (self.folder / MARKER).exists():
            raise StorageUnavailable(f"The photo folder {self.folder} is missing or not mounted.")

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageUnavailable(
                f"The photo folder {self.folder} cannot be used: {error.strerror}."
            ) from error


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
