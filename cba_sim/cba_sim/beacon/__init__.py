"""Beacon homing: every robot finds a beacon that has room, and stops beside it."""

from cba_sim.beacon.arena import Arena, Layout
from cba_sim.beacon.claim import Claim
from cba_sim.beacon.domain import Beacon
from cba_sim.beacon.world import BeaconWorld

__all__ = ["Arena", "Beacon", "BeaconWorld", "Claim", "Layout"]
