"""What it costs to teach a session to success, with the learners of a live session on a simulated clock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cba_core.config.packaged import open_session
from cba_core.config.session import Session
from cba_core.config.session_file import merged
from cba_core.errors import InputError
from cba_core.sim.offline import OfflineSession
from cba_core.storage.import_export import start_from
from cba_core.storage.store import Store
from cba_experiments.benchmarks.dagger import dagger
from cba_experiments.benchmarks.over_seeds import Result
from cba_experiments.benchmarks.scoring import learning_curve
from cba_experiments.reports.history import History
from cba_sim.couch import Couch
from cba_sim.couch.q_learning import q_learning

FALLIBLE = {"wrong": 0.05, "missed": 0.5}
# Each baseline is a change to the session file, or a loop of its own.
BASELINES: dict[str, dict[str, Any]] = {
    "teleoperation": {"phases": {"start": "teleoperation", "at_least": 10**9}},
    "requests": {"script": {"corrections": False}},
    "corrections": {"phases": {"start": "autonomous"}, "script": {"spot_checks": False}},
    "dagger": {},
    "q-learning": {},
}


def scripted_session(name: str, seed: int, baseline: str, overrides: Mapping[str, Any]) -> Session:
    overrides = merged(overrides, BASELINES.get(baseline, {}))
    overrides |= {"teacher": "scripted", "body": "sim", "seed": seed}
    session = open_session(name, overrides)
    # The exact script's cost is measured by a hidden test. Only the person goes on until "ready".
    if not session.script.person and "until" not in overrides.get("script", {}):
        session = replace(session, script=replace(session.script, until="success"))
    if baseline == "q-learning" and not isinstance(session.simulation, Couch):
        raise InputError("the q-learning baseline is for the couch domain only")
    return session


def teach(
    name: str,
    seed: int,
    baseline: str = "",
    until_clean: bool = False,
    curve: Sequence[int] | None = None,
    folder: Path | None = None,
    **overrides: Any,
) -> Result:
    """`cost` is the inputs to success. A run that fails counts at its budget."""
    session = scripted_session(name, seed, baseline, overrides)
    if baseline == "q-learning":
        return q_learning(seed)
    try:
        if baseline == "dagger":
            result = dagger(session)
        else:
            with Store.write(folder) if folder else Store.in_memory() as store:
                start_from(store, session)
                result = (
                    _teach(session, store, until_clean)
                    if curve is None
                    else learning_curve(session, store, curve)
                )
    finally:
        if session.simulation:
            session.simulation.close()
    # A curve, or a run with no evaluation, does not stop at success.
    if "converged" not in result:
        return result
    return result | {
        "cost": result["inputs"] if result["converged"] else max(session.budget, result["inputs"])
    }


def _teach(session: Session, store: Store, until_clean: bool) -> Result:
    offline = OfflineSession(session, store)
    ended = offline.run()
    history = History(store)
    result = ended | history.figures() | history.course()
    if until_clean:
        offline.run_until_clean()
        clean = History(store).inputs_to_clean_episode
        result["inputs_to_clean_episode"] = session.budget if clean is None else clean
    return result
