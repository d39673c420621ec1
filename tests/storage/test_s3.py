import time
from contextlib import suppress
from uuid import uuid4

import pytest

from solewatch.errors import SetupError
from solewatch.storage.errors import StorageUnavailable

NAME = str(uuid4())


@pytest.mark.parametrize("missing", [{"access_key": None}, {"secret_key": ""}])
def test_without_keys_none_are_searched_for(s3, missing):
    with pytest.raises(SetupError, match="access key and a secret key"):
        s3.store(**missing)


def test_an_endpoint_that_is_no_url_is_named(s3):
    with pytest.raises(SetupError, match="endpoint"):
        s3.store(endpoint_url="no url")


def test_a_missing_bucket_is_an_outage(s3, assert_outage):
    assert_outage(s3.store(), NAME)


def test_a_wrong_secret_is_an_outage(s3, assert_outage):
    s3.store("blobs").check()
    assert_outage(s3.store("blobs", secret_key="wrong"), NAME)


def test_stores_that_share_a_bucket_list_only_their_own(s3):
    bucket = f"test-{uuid4().hex}"
    stores = {str(uuid4()): s3.store(bucket, prefix=prefix) for prefix in ("", "a", "/a/b/", "ab")}
    for name, store in stores.items():
        store.check()
        store.write(name, b"sealed")
    for name, store in stores.items():
        assert [blob.name for blob in store.list()] == [name]


def test_a_blob_outlives_a_killed_server_and_never_seems_missing(s3, assert_outage):
    store = s3.store("blobs")
    store.check()
    store.write(NAME, b"sealed" * 10_000)
    s3.kill()
    try:
        assert_outage(store, NAME)
    finally:
        s3.start()
    for _ in range(100):
        with suppress(StorageUnavailable):
            store.read(NAME)
            break
        time.sleep(0.2)
    assert store.read(NAME) == b"sealed" * 10_000
