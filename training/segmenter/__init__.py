"""The network that finds and outlines wounds."""
