"""Opens an installation, after checking that its schema and keys are right."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from solewatch import migrations
from solewatch.clinic import Clinic
from solewatch.config import Settings
from solewatch.db import connect
from solewatch.jobs import Jobs
from solewatch.keys import load_keyring
from solewatch.sandbox import Sandbox
from solewatch.storage.blobs import Blobs, Store
from solewatch.storage.disk import DiskStore


@contextmanager
def open_clinic(settings: Settings) -> Iterator[Clinic]:
    with ExitStack() as stack:
        engine = stack.enter_context(connect(settings))
        migrations.require_current(engine)
        keyring = load_keyring(settings, engine)
        store = open_store(settings)
        store.check()
        darkroom = Sandbox(1, settings.analysis_timeout_s)
        stack.callback(darkroom.close)
        yield Clinic(settings, engine, keyring, Blobs(store, keyring), Jobs(engine), darkroom)


def open_store(settings: Settings) -> Store:
    if not settings.s3_bucket:
        return DiskStore(settings.data_dir / "photos")
    from solewatch.storage.s3 import S3Store  # boto3 is slow to import

    return S3Store(
        settings.s3_bucket,
        endpoint_url=settings.s3_endpoint_url,
        region=settings.s3_region,
        access_key=settings.s3_access_key,
        secret_key=settings.s3_secret_key.get_secret_value() if settings.s3_secret_key else None,
        use_instance_role=settings.s3_use_instance_role,
    )
