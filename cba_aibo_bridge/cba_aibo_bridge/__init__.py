"""Drives real robots, and emulates them."""
