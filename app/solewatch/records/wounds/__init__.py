"""Wounds, and what clinicians record about them."""
