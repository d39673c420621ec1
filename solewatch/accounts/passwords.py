import threading
import unicodedata

from passlib.context import CryptContext

_context = CryptContext(schemes=["argon2"])
_at_once = threading.Semaphore(2)  # each hash takes 64 MiB


def hash_password(password: str) -> str:
    with _at_once:
        return str(_context.hash(_as_bytes(password)))


def matches(password: str, password_hash: str | None) -> bool:
    """Takes as long with no hash, so that timing does not tell which accounts exist."""
    with _at_once:
        return bool(_context.verify(_as_bytes(password), password_hash))


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they compose accents. passlib refuses over 4096 bytes.
    return unicodedata.normalize("NFKC", password).encode(errors="replace")[:4096]
