"""Hands the record on, or erases it."""
