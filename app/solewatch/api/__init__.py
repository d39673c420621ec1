"""The JSON routes, a file for each URL family. Each reads a request and calls a service."""
