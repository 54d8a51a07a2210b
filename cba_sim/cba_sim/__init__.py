"""Simulated domains and the simulator node."""
