"""Solewatch: outlines, measures and follows diabetic foot ulcers."""

import os

# onnxruntime reads this once, on import, and reports usage to its vendor without it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
