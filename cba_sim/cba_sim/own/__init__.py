"""Domains made from a user's own simulated body: a Python class or a Gymnasium environment."""
