"""The network that estimates a Wagner grade."""
