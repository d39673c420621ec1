"""Puts the routes together."""

from functools import cache, partial
from importlib.metadata import version

import anyio
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from solewatch import health
from solewatch.accounts import router as accounts
from solewatch.admin import router as admin
from solewatch.care import router as care
from solewatch.care import team_router as team
from solewatch.clinic import Clinic
from solewatch.devices import preview_router as preview
from solewatch.devices import router as devices
from solewatch.exports import router as exports
from solewatch.history import router as history
from solewatch.http.gate import Gate
from solewatch.http.openapi import corrected
from solewatch.http.problems import handle_errors
from solewatch.http.uploads import UploadMemory
from solewatch.intake import router as intake
from solewatch.patients import router as patients
from solewatch.review import router as review
from solewatch.triage import router as triage
from solewatch.web import refusals
from solewatch.web.site import add_pages

PUBLIC = (health.public, accounts.public, patients.public, devices.public)
CLOSED = (
    accounts.router,
    patients.router,
    team.router,
    intake.router,
    history.router,
    review.router,
    care.router,
    triage.router,
    exports.router,
    devices.router,
    preview.router,
    admin.router,
)


def create_app(clinic: Clinic) -> FastAPI:
    app = FastAPI(
        title="Solewatch",
        version=version("solewatch"),
        summary="Outlines, measures and follows diabetic foot ulcers.",
        description="Decision support for research and pilots. It is not a medical device.",
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.clinic = clinic
    app.state.upload_memory = UploadMemory(clinic.settings.upload_memory_mb << 20)
    app.state.darkroom_queue = anyio.CapacityLimiter(2)
    for router in (*PUBLIC, *CLOSED):
        app.include_router(router)
    app.openapi = cache(partial(corrected, app.openapi))  # type: ignore[method-assign]
    handle_errors(app)
    add_pages(app)
    app.add_middleware(Gate, settings=clinic.settings, refuse=refusals.at_the_gate)
    if clinic.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=clinic.settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "Idempotency-Key", "If-None-Match"],
            expose_headers=["ETag", "Location", "Retry-After"],
        )
    return app
