"""Reads the record: a scan, its pictures, the history and the dashboard."""
