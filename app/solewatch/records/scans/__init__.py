"""Photos, their analyses, and the measurements taken from them."""
