"""What runs inside an analysis process. The parent never loads the models."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from solewatch.analysis import Outliner, pictures
from solewatch.analysis.photo import decode
from solewatch.analysis.result import Analysis
from solewatch.analysis.scale import MarkerScale, ScaleRequest

if TYPE_CHECKING:
    from solewatch.analysis.analyzer import Analyzer


def load_models(folder: Path | None, outliner: Outliner = "network") -> None:
    analyzer(folder, outliner)


def analyse_with_rendition(
    folder: Path | None, photo: bytes, scale: ScaleRequest, outliner: Outliner, marker: MarkerScale
) -> tuple[Analysis, bytes]:
    decoded = decode(photo)
    analysis = analyzer(folder, outliner).analyze_photo(decoded, scale, marker)
    return analysis, pictures.rendition_of(decoded)


@cache
def analyzer(folder: Path | None, outliner: Outliner) -> "Analyzer":
    import cv2

    from solewatch.analysis.analyzer import Analyzer

    cv2.setNumThreads(1)  # more photos at once come from more processes
    return Analyzer.load(folder, outliner=outliner)
