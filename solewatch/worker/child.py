"""What runs inside an analysis process. The parent never loads the models."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from solewatch.analysis import pictures
from solewatch.analysis.photo import decode
from solewatch.analysis.result import Analysis
from solewatch.analysis.scale import ScaleRequest

if TYPE_CHECKING:
    from solewatch.analysis.analyzer import Analyzer


def load_models(folder: Path | None) -> None:
    _analyzer(folder)


def analyse(folder: Path | None, photo: bytes, scale: ScaleRequest) -> Analysis:
    return _analyzer(folder).analyze(photo, scale)


def analyse_with_preview(
    folder: Path | None, photo: bytes, scale: ScaleRequest
) -> tuple[Analysis, bytes]:
    decoded = decode(photo)
    return _analyzer(folder).analyze_photo(decoded, scale), pictures.preview_of(decoded)


@cache
def _analyzer(folder: Path | None) -> "Analyzer":
    import cv2

    from solewatch.analysis.analyzer import Analyzer

    cv2.setNumThreads(1)  # more photos at once come from more processes
    return Analyzer.load(folder)
