"""Warning signs, alerts, known findings and requested corrections."""
