"""What both stores promise."""

from concurrent.futures import ThreadPoolExecutor
from random import Random
from uuid import uuid4

import pytest

from solewatch.core.storage.blobs import Blobs
from solewatch.core.storage.disk import DiskStore
from solewatch.core.storage.errors import BlobMissing, BlobUnreadable
from solewatch.core.storage.keys import Keyring, new_key

KEY = new_key()
NAME, OTHER = "09c3fdd2-b573-48e3-b316-802f345b3213", str(uuid4())


@pytest.fixture(params=["disk", "s3"])
def blobs(request, tmp_path):
    if request.param == "disk":
        store = DiskStore(tmp_path / "photos")
    else:
        store = request.getfixturevalue("s3").store()
    store.check()
    return Blobs(store, Keyring.parse(KEY))


@pytest.mark.parametrize("size", [0, 1, 30_000_000])
def test_a_blob_comes_back_as_it_went_in(blobs, size):
    data = Random(0).randbytes(size)
    blobs.put(NAME, data)
    assert blobs.get(NAME) == data


def test_the_store_never_sees_the_photo(blobs):
    blobs.put(NAME, b"a patient's foot")
    assert b"patient" not in blobs.store.read(NAME)


def test_a_blob_does_not_open_under_another_name(blobs):
    blobs.put(NAME, b"photo")
    blobs.store.write(OTHER, blobs.store.read(NAME))
    with pytest.raises(BlobUnreadable):
        blobs.get(OTHER)


def test_deleting_twice_is_no_error(blobs):
    blobs.put(NAME, b"photo")
    assert blobs.store.exists(NAME)
    blobs.delete(NAME)
    blobs.delete(NAME)
    assert not blobs.store.exists(NAME)
    with pytest.raises(BlobMissing):
        blobs.get(NAME)


def test_the_listing_has_each_blob(blobs):
    blobs.put(NAME, b"one")
    blobs.put(OTHER, b"two")
    blobs.store.check()
    assert sorted(blobs.store.list()) == sorted([NAME, OTHER])


def test_after_rotation_the_old_key_is_not_needed(blobs):
    blobs.put(NAME, b"photo")
    newer = new_key()
    both = Blobs(blobs.store, Keyring.parse(f"{newer},{KEY}"))
    assert [both.rotate(NAME), both.rotate(NAME)] == [True, False]
    assert Blobs(blobs.store, Keyring.parse(newer)).get(NAME) == b"photo"


def test_rotation_leaves_a_blob_that_it_cannot_open(blobs):
    blobs.put(NAME, b"photo")
    with pytest.raises(BlobUnreadable):
        Blobs(blobs.store, Keyring.parse(new_key())).rotate(NAME)
    assert blobs.get(NAME) == b"photo"


def test_racing_writers_leave_one_whole_blob(blobs):
    versions = [bytes([number]) * 100_000 for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: blobs.put(NAME, data), versions))
    assert blobs.get(NAME) in versions
    assert list(blobs.store.list()) == [NAME]


@pytest.mark.parametrize("name", ["", "../photo", f"{NAME}/x", f"{NAME}\n", "A" + NAME[1:]])
def test_only_a_uuid_is_a_name(blobs, name):
    for tx in (blobs.get, blobs.delete, blobs.store.exists, lambda name: blobs.put(name, b"")):
        with pytest.raises(ValueError, match="UUID"):
            tx(name)
