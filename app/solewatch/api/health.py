"""/healthz and /readyz."""

from typing import Literal

from solewatch.api.routing import CurrentRuntime, public_router
from solewatch.core.fields import Output

public = public_router("Health")


class Health(Output):
    status: Literal["ok"] = "ok"


@public.get("/healthz")
async def get_health() -> Health:
    """The process answers."""
    return Health()


@public.get("/readyz")
def get_readiness(runtime: CurrentRuntime) -> Health:
    """The database and the photo store answer too."""
    runtime.check_ready()
    return Health()
