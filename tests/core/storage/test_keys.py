import pytest
from hypothesis import given
from hypothesis import strategies as st

from solewatch.core.storage.errors import BlobUnreadable
from solewatch.core.storage.keys import Keyring, new_key
from solewatch.errors import SetupError

OLD, NEW = "A" * 43 + "=", "-_" * 21 + "A="
RING = Keyring.parse(OLD)


@pytest.mark.parametrize(
    "text",
    [
        f"{NEW},{OLD}",
        f" {NEW} , {OLD}, ",
        f"{NEW}\n{OLD}\n",
        f"\ufeff{NEW}\r\n\r\n{OLD}\r\n",
        f"{NEW.rstrip('=')},{OLD}",
        f"{NEW.replace('-', '+').replace('_', '/')},{OLD}",
        f"{NEW},{OLD},{NEW}",
    ],
)
def test_keys_are_read_however_they_were_saved(text):
    assert Keyring.parse(text).fingerprints == Keyring.parse(NEW).fingerprints + RING.fingerprints


@pytest.mark.parametrize("bad", [NEW[:30], NEW[:-1] + "AAAA", "hunter2", f'"{NEW}"', "é" * 43])
def test_a_bad_key_is_named_by_position_and_never_echoed(bad):
    with pytest.raises(SetupError, match="key 2 of 2") as refusal:
        Keyring.parse(f"{OLD},{bad}")
    assert bad[:7] not in str(refusal.value)


@pytest.mark.parametrize("text", ["", " \n", ","])
def test_no_key_is_refused(text):
    with pytest.raises(SetupError, match="No encryption key"):
        Keyring.parse(text)


def test_new_keys_differ():
    assert len(Keyring.parse(f"{new_key()},{new_key()}").fingerprints) == 2


def test_derived_secrets_follow_the_key_and_the_purpose():
    both = Keyring.parse(f"{NEW},{OLD}")
    assert both.derive("tokens") == Keyring.parse(NEW).derive("tokens") + RING.derive("tokens")
    assert len({*both.derive("tokens"), *both.derive("links")}) == 4


@given(st.binary(), st.text())
def test_a_newer_ring_opens_what_an_older_key_sealed(plain, name):
    assert Keyring.parse(f"{NEW},{OLD}").open(RING.seal(plain, name), name) == plain


def test_the_stored_format_stays_readable():
    sealed = bytes.fromhex(
        "018c963b68d4fe8684403de6d88ac5dfafa83cd4c9ea70d6ddbbf2061726db46fe78da8e59d03aa97c22"
    )
    assert RING.open(sealed, "name") == b"photo"


def test_the_same_data_never_seals_alike():
    assert RING.seal(b"photo", "name") != RING.seal(b"photo", "name")


def test_every_changed_byte_and_every_cut_is_noticed():
    sealed = RING.seal(b"photo", "name")
    for at in range(len(sealed)):
        for damaged in (sealed[:at], sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]):
            with pytest.raises(BlobUnreadable):
                RING.open(damaged, "name")


def test_the_missing_key_is_named():
    with pytest.raises(BlobUnreadable, match=RING.fingerprints[0]):
        Keyring.parse(NEW).open(RING.seal(b"photo", "name"), "name")
