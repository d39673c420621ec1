from typing import Literal
from uuid import uuid4

from sqlalchemy import select

from solewatch.accounts.routing import PublicWork, public_router
from solewatch.fields import Output

public = public_router("Health")


class Health(Output):
    status: Literal["ok"] = "ok"


@public.get("/healthz")
async def get_health() -> Health:
    """The process answers."""
    return Health()


@public.get("/readyz")
def get_readiness(work: PublicWork) -> Health:
    """The database and the photo store answer too."""
    work.db.execute(select(1))
    work.clinic.blobs.store.exists(str(uuid4()))
    return Health()
