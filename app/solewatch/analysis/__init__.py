"""From a photo to an `Analysis`. Knows nothing of the web, the database or jobs."""

from typing import Literal

# Here, so that `--help` can list them without loading any library.
Outliner = Literal["network", "iacmsoce"]
