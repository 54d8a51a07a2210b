"""Keeps in a session's store how its policies are tested and ended, for `cba freeze`."""

from dataclasses import asdict

from cba_core.config.session import Session
from cba_core.config.with_skills import options_naming_skills
from cba_core.enums import EvidenceSource
from cba_core.readiness.subject import Subject, subject_of
from cba_core.storage.store import Store


def has_simulator(session: Session) -> bool:
    """Return whether it has a simulator that may be run unasked. A session with real robots has none."""
    domain = session.simulation
    return bool(
        domain and (domain.virtual or session.may_run_world) and not (session.has_hardware or session.frozen)
    )


def own_source(session: Session) -> EvidenceSource:
    """Return where the episodes of the session's own robots are run."""
    if session.has_hardware:
        return EvidenceSource.REAL if session.has_real_robots else EvidenceSource.ROS_SIMULATOR
    return EvidenceSource.LIVE if session.simulated == session.names else EvidenceSource.EMULATED


def keep_conditions(store: Store, session: Session) -> Subject:
    """Store what ends the session's episodes and where they are played. Return what a test would be of."""
    subject = subject_of(session).for_session(store.get("id"))
    store.set(
        subject=asdict(subject),
        simulator=_simulator(session),
        episode=asdict(session.episode),
        advice=session.simulation.advice if session.simulation else "",
    )
    return subject


def _simulator(session: Session) -> dict[str, object] | None:
    """Return what `cba freeze` needs to test a policy that the session did not."""
    if not has_simulator(session):
        return None
    robots = {robot.name: options_naming_skills(robot) for robot in session.robots}
    settings = {"episode": asdict(session.episode), "ready": asdict(session.ready)}
    return {"domain": session.domain, "options": session.options, "robots": robots, **settings}
