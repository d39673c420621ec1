"""Solewatch: outlines, measures and follows diabetic foot ulcers."""

import os
from pathlib import Path

# onnxruntime reads this once, on import, and reports usage to its vendor without it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def bundled(folder: str) -> Path:
    """A top-level folder of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder
