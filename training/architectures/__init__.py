"""The networks that can be the segmenter: see `registry`."""

UNNAMED_ARCHITECTURE = "solewatch"
"""That of a segmenter's checkpoint or ONNX file that names none."""
