"""Who did what to whose record, and when."""
