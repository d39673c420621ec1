import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests import servers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The public photo sets, which are not part of the repository."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PHOTO_SETS", default))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the public photo sets: point PHOTO_SETS at their folder")
    return folder


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL. `create_database()` gives the URL of an empty database."""
    with _server(servers.Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    """A real SeaweedFS, with `endpoint_url`, `region`, `access_key` and `secret_key`."""
    with _server(servers.SeaweedFS) as server:
        yield server


def _server(kind):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    try:
        return kind()
    except servers.NotInstalled as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
