"""Benchmarks, the papers' experiments, and the reports that show their figures."""
