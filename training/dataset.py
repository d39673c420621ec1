"""A clinic's imported data set: clean photos and masks, and the index that labels them."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from solewatch.analysis.result import Frozen
from solewatch.errors import SetupError

INDEX = "data-set.json"

Split = Literal["train", "tune", "test"]
Shows = Literal["wound", "no wound", "no skin"]


class Entry(Frozen):
    name: str = Field(description="Of its files in images/ and masks/")
    source: str = Field(description="The file that it was imported from")
    shows: Shows | None = Field(description="Null if nobody outlined it. A wound has a mask")
    grade: int | None
    group: int = Field(description="One patient's photos, with any that look like them")
    split: Split


_ENTRIES = TypeAdapter(list[Entry])


def is_imported(data: Path) -> bool:
    return (data / INDEX).exists()


def image_path(data: Path, name: str) -> Path:
    return data / "images" / f"{name}.jpg"


def mask_path(data: Path, name: str) -> Path:
    return data / "masks" / f"{name}.png"


def read(data: Path) -> list[Entry]:
    try:
        return _ENTRIES.validate_json((data / INDEX).read_bytes())
    except ValidationError as error:
        raise SetupError(f"{data / INDEX} is damaged. Import the photos again.") from error


def write(data: Path, entries: list[Entry]) -> None:
    (data / INDEX).write_bytes(_ENTRIES.dump_json(entries, indent=1) + b"\n")


def claim(runs: Path, data: Path) -> None:
    """Keeps a folder of checkpoints to one data set.

    Weights from another would bring its terms with them, and may have seen this one's test photos.
    A folder with no record belongs to the public photos.
    """
    record = runs / "data-set.sha256"
    ours = hashlib.sha256((data / INDEX).read_bytes()).hexdigest() if is_imported(data) else None
    theirs = record.read_text() if record.exists() else None
    if ours != theirs and any(runs.rglob("*.pt")):
        raise SetupError(f"The checkpoints in {runs} are not from {data}. Give another --runs.")
    if ours:
        runs.mkdir(parents=True, exist_ok=True)
        record.write_text(ours)
    else:
        record.unlink(missing_ok=True)
