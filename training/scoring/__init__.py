"""Scores exported models through the product's own `Analyzer`."""
