"""The model that a phone runs on its camera's frames, and all that an app must know to run it."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from solewatch.analysis import manifest
from solewatch.core.fields import Output
from solewatch.errors import Problem, SetupError

_NAME = "preview"
SIDE_PX = 224
THRESHOLD = 0.75

_PURPOSE = "For aiming the camera. It measures nothing, and finding no wound rules none out."
_SHIPPED_TERMS = "For research and non-commercial use. Not clinically validated."


class PreviewInput(Output):
    name: str
    shape: list[int] = Field(description="Batch, height, width, channels")
    dtype: Literal["uint8"] = Field(description="0 to 255, with no scaling or normalising")
    channels: Literal["RGB"]
    crop: Literal["centre_square"] = Field(description="The largest one, of the upright frame")
    resize: Literal["area"] = Field(description="Average the pixels; do not just sample them")


class PreviewOutput(Output):
    name: str
    shape: list[int] = Field(description="Batch, height, width. It covers the cropped square")
    dtype: Literal["float32"]
    threshold: float = Field(description="A pixel whose probability is above this is wound")


class PreviewManifest(Output):
    manifest_version: int = Field(description="An app runs no preview for one it does not know")
    format: Literal["onnx"]
    url: str = Field(description="A path on this service. What it serves never changes")
    sha256: str
    size_bytes: int
    input: PreviewInput
    output: PreviewOutput
    purpose: str
    terms_of_use: str | None = Field(description="Null for a clinic's own model: ask the clinic")


@dataclass(frozen=True)
class PreviewModel:
    manifest: PreviewManifest
    onnx: bytes


@cache
def load(folder: Path | None) -> PreviewModel:
    """Read once, so that the bytes served always match the hash in their address."""
    folder = folder or manifest.default_folder()
    try:
        if _NAME not in manifest.verify(folder).hashes:
            raise Problem("no_preview_model", "This clinic has no live-preview model.", 404)
        onnx = manifest.model_path(folder, _NAME).read_bytes()
        shipped_sha256 = manifest.verify().hashes.get(_NAME)
    except (SetupError, OSError) as error:
        message = "A model file is missing or damaged. An admin can run `solewatch doctor`."
        raise Problem("model_damaged", message, 500) from error
    return PreviewModel(_describe(onnx, shipped_sha256), onnx)


def _describe(onnx: bytes, shipped_sha256: str | None) -> PreviewManifest:
    sha256 = hashlib.sha256(onnx).hexdigest()
    return PreviewManifest(
        manifest_version=1,
        format="onnx",
        url=f"/preview-model/{sha256}.onnx",
        sha256=sha256,
        size_bytes=len(onnx),
        input=PreviewInput(
            name="rgb",
            shape=[1, SIDE_PX, SIDE_PX, 3],
            dtype="uint8",
            channels="RGB",
            crop="centre_square",
            resize="area",
        ),
        output=PreviewOutput(
            name="wound", shape=[1, SIDE_PX, SIDE_PX], dtype="float32", threshold=THRESHOLD
        ),
        purpose=_PURPOSE,
        terms_of_use=_SHIPPED_TERMS if sha256 == shipped_sha256 else None,
    )
