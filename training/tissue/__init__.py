"""The network that divides a wound bed into kinds of tissue."""
