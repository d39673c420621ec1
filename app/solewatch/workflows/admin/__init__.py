"""What admins do: accounts, caseloads, the audit log and the queue. They see no photos."""
