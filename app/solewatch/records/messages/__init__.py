"""What clinicians have written to patients."""
