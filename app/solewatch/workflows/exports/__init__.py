"""A patient's record as CSV, PDF, FHIR or a zip, and the training set."""
