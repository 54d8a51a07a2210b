"""The verdict that a frozen file keeps, held against the session that is to run the file."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cba_core.config.policy_file import opened
from cba_core.config.session import Session
from cba_core.enums import EvidenceSource
from cba_core.errors import InputError
from cba_core.readiness.ledger import Test
from cba_core.readiness.subject import BODIES, METHOD, TASK, WORLD, Subject, changed, subject_of
from cba_core.readiness.verdict import Readiness, verdict_of
from cba_core.task.taught_skill import TaughtSkill


class Passed(NamedTuple):
    """A test that a policy has passed, and what that test was of."""

    test: Test
    subject: Subject

    def to_plain(self) -> dict[str, Any]:
        summary = verdict_of(self.test).summary
        return {"summary": summary, "source": self.test.source, "subject": self.subject.parts}


def check_code(tested: Mapping[str, Any] | None, session: Session) -> None:
    """A ready policy acts on close calls, which only the code that was tested has earned."""
    now = subject_of(session)
    for name, digest in tested["subject"][METHOD].items() if tested else ():
        if name in now.code and now.parts[METHOD].get(name, digest) != digest:
            raise InputError(f"{name} has changed since this policy was tested; test and freeze it again")


def changed_skills(tested: Mapping[str, Any] | None, skills: Iterable[TaughtSkill]) -> list[str]:
    """Return the names of the skills' files that are not those with which a policy passed its test."""
    then = tested["subject"].get(TASK, {}) if tested else {}
    return sorted({one.path.name for one in skills if then.get(one.path.name, one.digest) != one.digest})


def frozen_verdict(session: Session) -> Readiness:
    """Return what the test of the session's frozen policy says about the session's robots."""
    with opened(session.file(session.frozen)) as frozen:
        tested = frozen.get("tested")
        if not tested:
            return Readiness("Not ready: this file holds no test of its policy.")
        source = tested["source"]
        summary = str(tested["summary"])
        then = tested["subject"]
    if source in (EvidenceSource.BACKGROUND, EvidenceSource.ROS_SIMULATOR) and session.has_real_robots:
        return Readiness(f"{summary} That says nothing of real robots.", source=source)
    if source == EvidenceSource.BACKGROUND and session.has_hardware:
        return Readiness(f"{summary} That says nothing of this other simulator.", source=source)
    now = subject_of(session).parts
    parts = [TASK, WORLD] if source == EvidenceSource.BACKGROUND else [TASK, WORLD, BODIES]
    # Digests from before format 6 were made otherwise, and cannot be compared.
    if TASK in then and (differ := [name for part in parts for name in changed(then[part], now[part])]):
        return Readiness(f"Not ready here: it passed its test, but then {' and '.join(differ)} changed.")
    return Readiness(summary, ready=True, source=source)
