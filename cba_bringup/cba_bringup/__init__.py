"""The cba command, benchmarks and reports."""
