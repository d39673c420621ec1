"""Trains, scores and times the architectures side by side."""
