"""What is recorded at a visit: wounds, treatments, examinations, the plan and messages."""
