"""Reads a millimetre ruler or tape in the photo. When in doubt, it gives no scale."""

from solewatch.analysis.ruler.reader import ruler_scale

__all__ = ["ruler_scale"]
