"""What a session's tests say of its policy as it is now, in figures and in words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from cba_core.enums import EvidenceSource
from cba_core.methods.examples import shown_actions
from cba_core.methods.schema import Schema
from cba_core.readiness.bound import lower_bound
from cba_core.readiness.ledger import Test
from cba_core.readiness.subject import Subject, changed
from cba_core.storage.log import Log
from cba_core.task import Task

PLACES = {
    EvidenceSource.BACKGROUND: "in the simulator",
    EvidenceSource.LIVE: "in this session's simulated episodes",
    EvidenceSource.ROS_SIMULATOR: "in a simulator",
    EvidenceSource.EMULATED: "on emulated robots",
    EvidenceSource.REAL: "on real robots",
}
_FAILURES = 3


@dataclass(frozen=True)
class Readiness:
    summary: str = "Not ready: it has not been tested."
    ready: bool = False
    source: str = ""  # an EvidenceSource, if it has been tested
    counted: str = "robots"  # their runs, or the team's episodes
    success: float = 0.0  # the mean of the robots' runs
    team_success: float = 0.0  # the share of episodes in which every robot succeeded
    bound: float = 0.0  # on what was counted
    episodes: int = 0  # that count towards the verdict: robots that work apart each add their own
    left: int = 0  # as many again pass the test, if none fails
    testing: bool = False
    failures: Sequence[str] = ()  # the newest first, each with its reason
    missing: Sequence[str] = ()  # what to do next
    revision: int | None = None  # of the log that was tested


def standing(tests: Sequence[Test], subject: Subject, log: Log) -> Test | None:
    """Return the newest test that found something out about this very policy. The session's own robots know best."""
    told = [
        test for test in tests if (test.passed or test.spent or test.hopeless) and holds(test, subject, log)
    ]
    return max(told, key=lambda test: (test.source != EvidenceSource.BACKGROUND, test.number), default=None)


def holds(test: Test, subject: Subject, log: Log) -> bool:
    """Answers that only confirm a ready policy leave it ready. Any lesson may mend one that is not."""
    taught = max([log.last_surprise, *log.changed.values()]) > test.revision
    same = log.as_taught_at(test.revision) if test.passed else not taught
    return same and not _differences(test, subject)


def is_decided(tests: Iterable[Test], subject: Subject, log: Log) -> bool:
    """Return whether a test of the policy as it is now has come to its end."""
    return any((test.passed or test.hopeless) and holds(test, subject, log) for test in tests)


def _differences(test: Test, subject: Subject) -> list[str]:
    return changed(test.subject, subject.tested(test.source == EvidenceSource.BACKGROUND))


def verdict_of(test: Test, testing: bool = False) -> Readiness:
    endings = test.endings
    place = PLACES[test.source]
    runs = sum(len(ending.runs) for ending in endings)
    whole = sum(ending.success >= 1 for ending in endings)
    newest = {ending.reason: ending for ending in endings if ending.success < 1}  # of each kind of failure
    failed = sorted(newest.values(), key=lambda ending: -ending.episode)[:_FAILURES]
    verdict = Readiness(
        ready=test.passed,
        source=test.source,
        counted=test.ready.of,
        success=sum(sum(ending.scores) for ending in endings) / (runs or 1),
        team_success=whole / (len(endings) or 1),
        bound=lower_bound(test.scores, test.risk),
        episodes=len(test.scores),
        left=test.left,
        testing=testing,
        failures=[f"{_episode(test).capitalize()} {e.episode + 1} {e}." for e in failed],
        revision=test.revision,
    )
    evidence = _evidence(test, verdict, whole, _episode(test) if testing else "episode")
    if test.passed:
        sure = (
            f"With 95% confidence, {_counted(test)} succeed over {test.ready.success * 100:g}% of the time."
        )
        return replace(verdict, summary=f"Ready {place}: {evidence}. {sure}", failures=())
    if flaw := test.proves_nothing:
        return replace(
            verdict, summary=f"Not ready: its test {place} proves nothing, because {flaw}.", bound=0.0
        )
    if testing:
        so_far = f"{evidence}. " if endings else ""
        needs = f"{'It' if endings else 'it'} needs {still_to_pass(test)}"
        return replace(verdict, summary=f"Testing {place}: {so_far}{needs}")
    ended = " That is too few, so the test has ended." if test.hopeless else ""
    return replace(verdict, summary=f"Not ready: in its test {place}, {evidence}.{ended}")


def still_to_pass(test: Test) -> str:
    """Return the words that follow "it needs", with what makes that number larger than a teacher expects."""
    unit = "run" if any(e.apart and len(e.runs) > 1 for e in test.endings) else _episode(test)
    count = f"{test.left} {'more ' * bool(test.endings)}good {unit}{'s' * (test.left != 1)}"
    if test.endings:
        return f"{count}, and each failure adds to that."
    return f"{count}, since an earlier test has failed." if test.follows_a_loss else f"{count} if none fails."


def _episode(test: Test) -> str:
    """The episodes of a test in the background are not those on the teacher's screen."""
    return "test episode" if test.source == EvidenceSource.BACKGROUND else "episode"


def _counted(test: Test) -> str:
    return "the team's episodes" if test.ready.of == "team" else "the robots' runs"


def _evidence(test: Test, verdict: Readiness, whole: int, unit: str) -> str:
    episodes = len(test.endings)
    if all(len(ending.runs) == 1 and ending.success in (0, 1) for ending in test.endings):
        return f"{whole} of {episodes} {unit}s succeeded"
    runs = "runs"
    if all(ending.apart for ending in test.endings):
        runs = f"{sum(len(ending.runs) for ending in test.endings)} runs"
    team = f"the whole team in {whole} of {episodes} {unit}s"
    return f"{_percent(verdict.success)} of the robots' {runs} succeeded, and {team}"


def _percent(share: float) -> str:
    """Rounded down, so that only a flawless test has 100%."""
    return f"{math.floor(100 * share + 1e-9)}%"


def judge(tests: Sequence[Test], subject: Subject, log: Log) -> Readiness:
    if test := standing(tests, subject, log):
        return verdict_of(test)
    passed = next((test for test in reversed(tests) if test.passed), None)
    if passed is None:
        return Readiness("Not ready: it has not been tested since its last lesson.") if tests else Readiness()
    since = " and ".join(_differences(passed, subject))
    cause = f"{since} changed" if since else "a lesson changed the policy"
    return Readiness(f"Not ready: it passed a test {PLACES[passed.source]}, but then {cause}.")


def never_shown(log: Log, tasks: Mapping[str, Task]) -> list[str]:
    told = []
    for name, task in tasks.items():
        stated = [rule.do for rule in log.told(task).rules if rule.do]
        shown = {
            task.action(choice).name
            for choice in (*shown_actions(Schema.of(task), log.lessons(name, task)), *stated)
        }
        if never := [action for action in task.actions if action not in shown]:
            heading = f"Never shown to {name}" if len(tasks) > 1 else "Never shown"
            told.append(f"{heading}: {', '.join(never)}.")
    return told
