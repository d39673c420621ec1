"""Who can log in, and as what."""
