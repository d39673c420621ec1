import time
from contextlib import suppress
from uuid import uuid4

import pytest

from solewatch.core.storage.errors import StorageUnavailable
from solewatch.errors import SetupError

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


def test_other_objects_in_the_bucket_are_not_listed(s3):
    store = s3.store()
    store.check()
    store.write(NAME, b"sealed")
    for key in ("notes.txt", f"a/{uuid4()}"):
        store._client.put_object(Bucket=store.bucket, Key=key, Body=b"other")
    assert list(store.list()) == [NAME]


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
