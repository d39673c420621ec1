"""Trains the second look: small heads on a frozen DINOv2."""
