"""From a photo to an `Analysis`. Knows nothing of the web, the database or jobs."""
