"""The encryption keys, and what is sealed with them.

A sealed value is: version (1 byte), key id (8), nonce (12), AES-256-GCM ciphertext and tag (16).
"""

import io
import os
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from solewatch.core.storage.errors import BlobUnreadable, KeyMissing
from solewatch.errors import SetupError

VERSION = b"\x01"
KEY_BYTES = 32
KEY_ID_BYTES = 8
NONCE_BYTES = 12
TAG_BYTES = 16
NONCE_START = len(VERSION) + KEY_ID_BYTES
HEADER_BYTES = NONCE_START + NONCE_BYTES


def new_key() -> str:
    return urlsafe_b64encode(os.urandom(KEY_BYTES)).decode()


class Keyring:
    """The first key seals. The others only open what they sealed before it came."""

    def __init__(self, keys: Sequence[bytes]) -> None:
        self._keys = {_hkdf(key, "key id")[:KEY_ID_BYTES].hex(): key for key in keys}

    def _by_fingerprint(self) -> dict[str, bytes]:
        return self._keys

    @property
    def fingerprints(self) -> list[str]:
        return list(self._by_fingerprint())

    @staticmethod
    def parse(text: str) -> "Keyring":
        """Reads keys as `new_key` writes them, separated by commas or lines."""
        entries = text.removeprefix("\ufeff").replace(",", " ").split()
        if not entries:
            raise SetupError("No encryption key was given.")
        for number, entry in enumerate(entries, 1):
            # "+" and "/" are what `openssl rand -base64 32` writes in place of "-" and "_".
            if not re.fullmatch(r"[A-Za-z0-9_+/-]{43}=?", entry):
                raise SetupError(
                    f"Encryption key {number} of {len(entries)} is not 32 bytes in base64 "
                    "(44 characters). Check that it was copied whole, without quotes."
                )
        return Keyring([urlsafe_b64decode(entry[:43] + "=") for entry in entries])

    def derive(self, purpose: str) -> list[bytes]:
        """A 32-byte secret for this purpose alone from each key, the current one first."""
        return [_hkdf(key, f"purpose {purpose}") for key in self._by_fingerprint().values()]

    def seal(self, plain: bytes, bound_to: str) -> bytes:
        """Encrypts `plain` so that it opens only under the name `bound_to`."""
        (key_id, key), *_ = self._by_fingerprint().items()
        nonce = os.urandom(NONCE_BYTES)
        header = VERSION + bytes.fromhex(key_id) + nonce
        sealed = io.BytesIO(bytes(HEADER_BYTES + len(plain) + TAG_BYTES))  # filled without a copy
        sealed.write(header)
        with sealed.getbuffer()[HEADER_BYTES:] as body:
            _cipher(key).encrypt_into(nonce, plain, header + bound_to.encode(), body)
        return sealed.getvalue()

    def open(self, sealed: bytes, bound_to: str) -> bytes:
        header, key_id = sealed[:HEADER_BYTES], sealed_with(sealed)
        if len(header) < HEADER_BYTES or not header.startswith(VERSION):
            raise BlobUnreadable(f"{bound_to} is damaged, or in an unknown format.")
        if not (key := self._by_fingerprint().get(key_id)):
            raise KeyMissing(f"{bound_to} needs the key {key_id}, which was not given.")
        body = memoryview(sealed)[HEADER_BYTES:]  # a view, so that the photo is not copied
        try:
            return _cipher(key).decrypt(header[NONCE_START:], body, header + bound_to.encode())
        except InvalidTag:
            raise BlobUnreadable(f"{bound_to} was altered, or sealed under another name.") from None


class KeyFile(Keyring):
    """Follows its file, so that a rotation reaches every process without a restart."""

    def __init__(self, file: Path) -> None:
        self._file, self._text = file, ""
        self._read()

    def _by_fingerprint(self) -> dict[str, bytes]:
        with suppress(OSError, SetupError):  # someone is editing it: keep the keys that work
            self._read()
        return self._keys

    def _read(self) -> None:
        text = self._file.read_text("utf-8", errors="replace")
        if not text or text != self._text:
            self._keys, self._text = Keyring.parse(text)._keys, text


def sealed_with(sealed: bytes) -> str:
    """The fingerprint of the key that a sealed value names."""
    return sealed[len(VERSION) : NONCE_START].hex()


def _cipher(key: bytes) -> AESGCM:
    return AESGCM(_hkdf(key, "seal"))


def _hkdf(key: bytes, label: str) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=None, info=f"solewatch {label}".encode()).derive(key)
