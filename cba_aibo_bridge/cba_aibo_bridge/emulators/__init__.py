"""Servers that speak the robots' protocols, backed by a simulated world."""
