"""Puts the API and the pages together, and serves them."""
