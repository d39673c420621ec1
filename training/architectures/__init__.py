"""The networks that can be the segmenter: see `registry`."""
