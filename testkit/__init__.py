"""What the tests and the benchmarks share: servers, clients, drawn scenes and spoilt photos."""
