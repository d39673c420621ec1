"""Finds the installation's keys, and checks that they are the ones its data was written with."""

import os
from pathlib import Path

from sqlalchemy import Engine, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from solewatch.config import Settings
from solewatch.db import Base, Stamp, upsert
from solewatch.errors import SetupError
from solewatch.storage.keys import Keyring, new_key


class KeyInUse(Base):
    __tablename__ = "keys_in_use"

    fingerprint: Mapped[str] = mapped_column(primary_key=True)
    first_used_at: Mapped[Stamp]


def key_file(settings: Settings) -> Path:
    return settings.data_dir / "keys"


def load_keyring(settings: Settings, engine: Engine) -> Keyring:
    with Session(engine) as db, db.begin():
        needed = set(db.scalars(select(KeyInUse.fingerprint)))
        file = key_file(settings)
        if not (settings.keys or file.exists()):
            if needed:
                raise SetupError(
                    f"{file} is missing, and the photos cannot be read without it. "
                    "Put it back, or set SOLEWATCH_KEYS."
                )
            _create(file)
        keyring = Keyring.parse(
            settings.keys.get_secret_value() if settings.keys else file.read_text()
        )
        if missing := needed - set(keyring.fingerprints):
            raise SetupError(
                f"This database needs the key with fingerprint {', '.join(sorted(missing))}. "
                f"Add it to {'SOLEWATCH_KEYS' if settings.keys else file}."
            )
        record_use(db, keyring)
    return keyring


def record_use(db: Session, keyring: Keyring) -> str:
    """Makes start-up demand the key that seals, and returns its fingerprint."""
    fingerprint = keyring.fingerprints[0]
    db.execute(upsert(db, KeyInUse).values(fingerprint=fingerprint).on_conflict_do_nothing())
    return fingerprint


def _create(file: Path) -> None:
    file.touch(mode=0o600, exist_ok=False)
    with file.open("w") as opened:
        print(new_key(), file=opened, flush=True)
        os.fsync(opened.fileno())
