"""Plumbing that knows nothing of patients: settings, database, storage, jobs and HTTP."""
