"""The jobs: analysing scans, delivering notifications, and chores."""
