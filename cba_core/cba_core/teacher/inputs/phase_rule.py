"""Moves a robot on to its next phase when the session's rule says that it is time."""

import math

from cba_core.config.session import Phases
from cba_core.enums import Phase
from cba_core.storage.entries.settings import PhaseChange
from cba_core.storage.log import Log
from cba_core.teacher.members import Member


def due_phase_change(rule: Phases, member: Member, log: Log) -> PhaseChange | None:
    """Return the change that is due for a robot, if one is. No phase changes during a test."""
    if log.test:
        return None
    phase = log.phase(member.name)
    if phase == Phase.TELEOPERATION == rule.start and rule.accuracy is not None:
        if member.inputs >= max(rule.at_least, rule.window) and member.accuracy >= rule.accuracy:
            return PhaseChange(robot=member.name, value=Phase.CONFIDENT)
    # The newest step of the streak has only begun, and may yet be blocked.
    elif phase == Phase.CONFIDENT and member.streak > (rule.autonomous_after or math.inf):
        return PhaseChange(robot=member.name, value=Phase.AUTONOMOUS)
    return None
