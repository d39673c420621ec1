"""Takes a photo in."""
