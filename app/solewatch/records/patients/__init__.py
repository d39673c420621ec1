"""Patients, and who may see each."""
