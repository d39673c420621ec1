"""The list of model files, with the hash that each must have."""

import hashlib
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from solewatch import bundled
from solewatch.analysis.result import Frozen
from solewatch.errors import SetupError

REQUIRED = ("segmenter", "grader")
# Those that an analysis runs. A folder may also hold a "preview" model, which phones run.
MODELS = (*REQUIRED, "tissue", "second_look")
FILE_NAME = "manifest.json"

_REMEDY = "Reinstall Solewatch, or export the models again."


class Manifest(Frozen):
    hashes: dict[str, str] = Field(description="The SHA-256 of each model's ONNX file")
    grades: list[Annotated[int, Field(ge=0, le=5)]] = Field(
        min_length=2, description="The Wagner grade of each of the grader's outputs, rising"
    )
    outline_error_per_doubt: float = Field(gt=0, description="Fitted on tuning photos")

    @property
    def analysis_hashes(self) -> dict[str, str]:
        """What an analysis lists as its `models`. A change in these outdates earlier scans."""
        return {name: self.hashes[name] for name in MODELS if name in self.hashes}


def default_folder() -> Path:
    return bundled("models")


def model_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.onnx"


def content_hash(path: Path) -> str:
    return hashlib.sha256(_read(path)).hexdigest()


def verify(folder: Path | None = None) -> Manifest:
    """The manifest, once every model that it lists or must list is found to match it."""
    folder = folder or default_folder()
    try:
        manifest = Manifest.model_validate_json(_read(folder / FILE_NAME))
    except ValidationError as error:
        raise SetupError(f"The model list {folder / FILE_NAME} is damaged. {_REMEDY}") from error
    for name in dict.fromkeys([*REQUIRED, *manifest.hashes]):
        path = model_path(folder, name)
        if content_hash(path) != manifest.hashes.get(name):
            raise SetupError(
                f"The model file {path} is altered: its hash is not the one in {FILE_NAME}. "
                + _REMEDY
            )
    return manifest


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise SetupError(f"The model file {path} is missing. {_REMEDY}") from error
    except OSError as error:
        raise SetupError(f"The model file {path} cannot be read: {error.strerror}.") from error
