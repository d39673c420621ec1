"""HTTP plumbing that knows nothing of patients."""
