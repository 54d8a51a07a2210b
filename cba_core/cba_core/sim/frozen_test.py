"""Tests a frozen policy in its session's simulator, as it is deployed."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from cba_core.config.session import Session
from cba_core.enums import EvidenceSource, Reason
from cba_core.frozen import frozen_policies
from cba_core.readiness.background import Progress
from cba_core.readiness.deployed_test import frozen_test
from cba_core.readiness.ledger import Test
from cba_core.records import Request
from cba_core.sim.evaluation import Played
from cba_core.sim.simulated_test import play_test, with_policy
from cba_core.storage.field_record import FieldRecord
from cba_core.storage.log import Log

_OWN_EPISODES = 999  # as a test's number, which no session reaches before its first lesson


def play_frozen_test(session: Session, record: FieldRecord, report: Callable[[Test], None]) -> Progress:
    """Play episodes until there is a verdict, and put where the failed ones went wrong into `record`."""
    assert session.simulation

    def keep(episode: Played) -> None:
        last = {step.robot: step for step in episode.steps}.values()
        ends = [Request(s.id, s.robot, s.policy, s.state, s.action, reason=Reason.FAILED) for s in last]
        for request in episode.standstills or ends:
            record.hear(with_policy(session, request))

    test = replace(frozen_test(session, EvidenceSource.BACKGROUND), number=_OWN_EPISODES)
    log = Log((), session.first_settings)
    with closing(session.simulation):
        for progress in play_test(session, test, log, frozen_policies(session), on_failure=keep):
            report(progress.test)
    return progress
