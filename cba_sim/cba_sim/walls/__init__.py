"""A base with a laser in a small room, for rehearsing the session file of a real one."""

from cba_sim.walls.domain import Walls

__all__ = ["Walls"]
