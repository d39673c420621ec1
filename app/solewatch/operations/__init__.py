"""What an admin does to a whole installation: back it up, restore it, check it, watch it."""
