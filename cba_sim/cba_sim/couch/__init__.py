"""Furniture moving: two agents carry a couch along a hallway and over stairs, in single file."""

from cba_sim.couch.domain import Couch

__all__ = ["Couch"]
