"""Highway driving: weave through slower traffic at a fixed speed, in the teacher's style."""

from cba_sim.driving.domain import Driving

__all__ = ["Driving"]
