"""Encrypted blobs, on disk or in S3."""
