"""The verdict on a stored session, and the simulator that it was taught in."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from cba_core import plugins
from cba_core.config.session import Ready, RobotSpec, Session
from cba_core.config.session_file import with_references
from cba_core.config.with_skills import with_skills
from cba_core.domain import Domain
from cba_core.enums import EvidenceSource
from cba_core.readiness.background import Progress
from cba_core.readiness.frozen_verdict import Passed
from cba_core.readiness.ledger import Ledger, Test
from cba_core.readiness.subject import UNKNOWN, Subject, subject_of
from cba_core.readiness.verdict import Readiness, is_decided, judge, never_shown, standing, verdict_of
from cba_core.sim.simulated_test import play_test
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task.episode import Episode
from cba_core.terminal.progress import Pulse


def _session(store: Store, code: Path | None) -> Session | None:
    """A folder may come from a stranger, so only an installed simulator is run without the user's `code`."""
    simulator = store.get("simulator")
    tasks = store.tasks()
    policies = store.get("robots")
    if not simulator:
        return None
    installed = simulator["domain"] in plugins.registered("domain")
    if not (code or (installed and getattr(plugins.load("domain", simulator["domain"]), "virtual", False))):
        return None
    keys = {key: store.get("recipe")[key] for key in ("policy", "method", "method_options", "seed")}
    keys |= {key: simulator[key] for key in ("domain", "options")}
    session = Session(
        (code or Path()).absolute() / "session.yaml",
        tuple(
            RobotSpec(r, driver_options=o, task=tasks[policies[r]]) for r, o in simulator["robots"].items()
        ),
        virtual=True,
        episode=Episode(**simulator.get("episode", {})),
        ready=Ready(**simulator.get("ready", {})),
        **(with_references(keys, code) if code else keys),
    )
    return with_skills(session)


def has_own_simulator(store: Store) -> bool:
    """Return whether the session's simulator is run only with the user's `code`."""
    return bool(store.get("simulator")) and _session(store, None) is None


def stored_domain(store: Store, code: Path | None = None) -> Domain | None:
    session = _session(store, code)
    return session.simulation if session else None


def _subject(store: Store, code: Path | None, session: Session | None) -> Subject:
    kept = store.get("subject")
    subject = Subject(**kept).as_now(code) if kept else subject_of(session) if session else UNKNOWN
    return subject.for_session(store.get("id"))


def stored_verdict(store: Store) -> Readiness:
    """Return the verdict of the tests that a stored session has made."""
    return judge(Ledger(store).tests, _subject(store, None, None), Log(store.entries(), tasks=store.tasks()))


def final_verdict(store: Store, code: Path | None = None) -> Readiness:
    """Plays a test now, if the session has a simulator and has not tested the policy as it is."""
    return final_test(store, code)[0]


def final_test(store: Store, code: Path | None = None) -> tuple[Readiness, Passed | None]:
    """Return the `final_verdict`, and the test if the policy has passed it."""
    log = Log(store.entries(), tasks=store.tasks())
    ledger = Ledger(store)
    session = _session(store, code)
    subject = _subject(store, code, session)
    verdict = judge(ledger.tests, subject, log)
    test = standing(ledger.tests, subject, log)
    missing: Sequence[str] = []
    if not is_decided(ledger.tests, subject, log):
        if session and log.changed:
            declared = ledger.declare(
                EvidenceSource.BACKGROUND, subject.tested(True), log, session.ready, kept=False
            )
            try:
                last = _played(session, declared, log)
                verdict = verdict_of(last.test)
                test = last.test
                missing = last.notes
            except Exception as error:
                verdict = Readiness()
                missing = [f"The test could not be run: {error}"]
        elif store.get("simulator"):
            missing = ["To test it now, give the folder of its session file with --code."]
        else:
            missing = ["To test it, resume the session."]
    elif verdict.failures and (advice := store.get("advice")):
        missing = [advice]
    own = {name: task for name, task in store.tasks().items() if name not in store.get("skill_files", {})}
    verdict = replace(verdict, missing=[*missing, *never_shown(log, own)])
    return verdict, Passed(test, subject) if test and verdict.ready else None


def _played(session: Session, test: Test, log: Log) -> Progress:
    assert session.simulation
    pulse = Pulse()
    with closing(session.simulation):
        for progress in play_test(session, test, log):
            pulse(partial("Testing: {} episodes so far".format, len(progress.test.endings)))
    return progress
