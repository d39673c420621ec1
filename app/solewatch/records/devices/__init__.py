"""Cameras that are calibrated to give a scale from their distance."""
