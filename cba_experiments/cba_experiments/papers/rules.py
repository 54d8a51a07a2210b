"""The papers' way of teaching: episode after episode, until one shows the teacher that it is enough."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cba_core.config.session import Session
from cba_core.config.session_file import merged
from cba_core.enums import RequestFate
from cba_core.sim.offline import OfflineSession
from cba_experiments.benchmarks.over_seeds import Key, OverSeeds, Result
from cba_experiments.benchmarks.teaching import scripted_session
from cba_experiments.papers import DEFAULT, PERSON
from cba_experiments.reports.history import History

# The paper's EM has no smoothing, so this is only enough to keep a Gaussian from collapsing to a point.
PLAIN_EM = {"smoothing": 0.001}
MOST_EPISODES = 100

# Whether the episode that has just ended is the last, given how many inputs came before it.
Rule = Callable[[OfflineSession, int], bool]


def paper_session(domain: str, seed: int, arm: str, settings: Mapping[str, Any]) -> Session:
    """The papers had no spot checks."""
    if arm == DEFAULT:
        settings = {key: value for key, value in settings.items() if not key.startswith("method")}
    script = {"person": arm == PERSON, "spot_checks": False}
    return scripted_session(domain, seed, "", merged(settings, {"script": script}))


def run_all(
    lab: OverSeeds, main: Mapping[Key, partial[Result]], aside: Mapping[Key, partial[Result]]
) -> dict[Key, list[Result]]:
    """What stands beside the reproduction proper gets a third of the seeds, to keep the whole quick."""
    return lab.run(main) | replace(lab, seeds=lab.seeds[::3]).run(aside)


def needed_nobody(offline: OfflineSession, before: int) -> bool:
    """Return whether every robot did the task with no request, and with no mistake that the teacher saw."""
    teaching = offline.teaching
    (episode, success), session = teaching.results[-1], teaching.session
    whole = session.present(episode) == session.simulated
    return whole and teaching.log.inputs == before and not offline.teacher.busy and success >= 1


def teach_until(offline: OfflineSession, rule: Rule, episodes: int = MOST_EPISODES) -> Result:
    """A run that spends its budget or its episodes first has not `converged`, and counts as it stands."""
    teaching = offline.teaching
    enough = False
    for _ in range(episodes):
        before = teaching.log.inputs
        if not offline.run_episode() or (enough := rule(offline, before)):
            break
    teaching.timeline.save()
    history = History(teaching.store)
    closed = [event.data for event in teaching.store.events() if event.kind == "closed"]
    answered = [request["waited"] for request in closed if request["outcome"] == RequestFate.ANSWERED]
    waits = {
        "answered_wait": sum(answered) / (len(answered) or 1),
        "freed": 1 - len(answered) / (len(closed) or 1),
    }
    return history.figures() | history.course() | waits | {"converged": enough, "cost": teaching.log.inputs}


def finished(runs: list[Result]) -> bool:
    """Return whether the median is that of runs which ended by the rule. If not, it is a lower bound."""
    return 2 * sum(run["converged"] for run in runs) > len(runs)


def bounded(text: str, runs: list[Result]) -> str:
    return text if finished(runs) else f"over {text}"
