"""/preview-model: the network that phones run."""

import hashlib
from typing import Annotated, Any

from fastapi import Header, Response

from solewatch.api.routing import CurrentRuntime, closed_router
from solewatch.errors import Problem
from solewatch.workflows import preview_model
from solewatch.workflows.preview_model import PreviewManifest

# Closed, since a clinic's own model has learnt from its patients' photos.
router = closed_router("Preview")

IfNoneMatch = Annotated[str | None, Header(description="The `ETag` of the copy that the app holds")]

_ETAG = {"headers": {"ETag": {"schema": {"type": "string"}}}}
_CACHEABLE: dict[int | str, dict[str, Any]] = {
    200: _ETAG,
    304: {"description": "The app's copy is current", **_ETAG},
}


class Onnx(Response):
    media_type = "application/octet-stream"


@router.get("/preview-model", response_model=PreviewManifest, responses=_CACHEABLE)
def get_preview_manifest(runtime: CurrentRuntime, if_none_match: IfNoneMatch = None) -> Response:
    """Where the phone's live-preview model is, and how to run it. 404 if the clinic has none."""
    body = preview_model.load(runtime.settings.models_dir).manifest.model_dump_json().encode()
    reply = Response(body, media_type="application/json")
    return _unless_held(reply, hashlib.sha256(body).hexdigest(), "no-cache", if_none_match)


@router.get("/preview-model/{sha256}.onnx", response_class=Onnx, responses=_CACHEABLE)
def get_preview_model(
    runtime: CurrentRuntime, sha256: str, if_none_match: IfNoneMatch = None
) -> Response:
    """The file that the manifest names."""
    model = preview_model.load(runtime.settings.models_dir)
    if sha256 != model.manifest.sha256:
        raise Problem("not_found", "That is not the current model. Fetch its manifest again.", 404)
    return _unless_held(Onnx(model.onnx), sha256, "max-age=31536000, immutable", if_none_match)


def _unless_held(reply: Response, version: str, freshness: str, held: str | None) -> Response:
    etag = f'"{version}"'
    if held and (held == "*" or etag in held):  # it may be a list, or marked weak by a proxy
        reply = Response(status_code=304)
    reply.headers.update({"ETag": etag, "Cache-Control": f"private, {freshness}"})
    return reply
