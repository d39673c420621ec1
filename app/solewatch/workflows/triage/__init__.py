"""Trends, risk and alerts. `refresh` recomputes them all after any change."""
