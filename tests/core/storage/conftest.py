from uuid import uuid4

import pytest

from solewatch.core.storage.errors import StorageUnavailable

CALLS = {
    "read": lambda store, name: store.read(name),
    "exists": lambda store, name: store.exists(name),
    "delete": lambda store, name: store.delete(name),
    "list": lambda store, name: list(store.list()),
    "write": lambda store, name: store.write(str(uuid4()), b"sealed"),
}


@pytest.fixture
def assert_outage():
    def check(store, name, calls=CALLS):
        for tx in calls:
            with pytest.raises(StorageUnavailable):
                CALLS[tx](store, name)

    return check
