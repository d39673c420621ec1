"""Sets the service's clock wrong."""

from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest import mock


@contextmanager
def clock_ahead(**by):
    class Shifted(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(**by)

    with mock.patch("solewatch.core.db.datetime", Shifted):
        yield
