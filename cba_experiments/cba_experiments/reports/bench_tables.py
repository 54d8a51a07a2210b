"""What `cba bench` prints."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

from cba_core.terminal.sheet import Sheet, share
from cba_experiments.benchmarks.over_seeds import Result
from cba_experiments.benchmarks.study import Arm
from cba_experiments.reports.figures import FIGURES, Results, comparison, median, spread, values

_COMPARED = (
    "inputs",
    "teacher_seconds",
    "success",
    "success_alone",
    "asked",
    "agreement",
    "wrong_autonomous",
    "wrong_steps",
    "training_time",
    "longest_busy",
    "mean_wait",
    "inputs_to_clean_episode",
)


def _charged(runs: Results) -> list[Result]:
    return [{**run, **({"inputs": run["cost"]} if "cost" in run else {})} for run in runs]


def medians(runs: Results) -> dict[str, Any]:
    charged = _charged(runs)
    numeric = [key for key in runs[0] if key in (*FIGURES, "episodes", "time") or key.startswith("measure.")]
    figures: dict[str, Any] = {key: median(charged, key) if values(charged, key) else None for key in numeric}
    if "inputs" in figures and len(values(runs, "inputs_to_clean_episode")) < len(runs):
        figures["inputs_to_clean_episode"] = None
    figures |= {key: all(run[key] for run in runs) for key in ("converged", "ready") if key in runs[0]}
    if "actions" in runs[0]:
        figures["actions"] = _by_action(runs)
    return figures | {"seeds": len(runs), "runs": runs}


def _by_action(runs: Results) -> dict[str, dict[str, Any]]:
    """Over all seeds, by the action that the teacher would have chosen."""
    found = {}
    for action in runs[0]["actions"]:
        steps, agreed = (sum(run["actions"][action][key] for run in runs) for key in ("steps", "agreed"))
        found[action] = {"steps": steps, "agreed": agreed, "agreement": agreed / steps if steps else None}
    return found


def tables(arms: Sequence[Arm], results: Sequence[Results], until_clean: bool) -> list[Sheet]:
    hidden = {} if until_clean else {"inputs_to_clean_episode": None}
    sessions: dict[str, dict[str, list[Result]]] = {}
    for arm, runs in zip(arms, results, strict=True):
        sessions.setdefault(arm.session, {})[arm.label] = [run | hidden for run in _charged(runs)]
    note = f"Medians and quartiles of {len(results[0])} seeds from {results[0][0]['seed']}"
    if len(arms) == 1:
        # The exact script stops at a hidden test of success, which is no verdict.
        by_verdict = all(run.get("ready") == run.get("converged") for run in results[0])
        goal = '"ready"' if by_verdict else "success"
        outcome = f"{_succeeded(results[0])} reached {goal}" if "converged" in results[0][0] else ""
        outcome = outcome or ("success was not evaluated" if "success" not in results[0][0] else "")
        sheets = [
            comparison(
                arms[0].session, sessions[arms[0].session], f"{'; '.join(filter(None, (note, outcome)))}."
            )
        ]
    else:
        sheets = [_side_by_side(session, groups, f"{note}.") for session, groups in sessions.items()]
    sheets += [_agreement(arm, runs) for arm, runs in zip(arms, results, strict=True) if "actions" in runs[0]]
    comparable = len({tuple(groups) for groups in sessions.values()}) == 1 and len(arms) > len(sessions) > 1
    return (
        [*sheets, _overall(sessions)] if comparable and all(values(r, "inputs") for r in results) else sheets
    )


def _succeeded(runs: Results) -> str:
    return f"{sum(run['converged'] for run in runs)} of {len(runs)}" if "converged" in runs[0] else "-"


def _side_by_side(session: str, groups: dict[str, list[Result]], note: str) -> Sheet:
    keys = [key for key in _COMPARED if any(values(runs, key) for runs in groups.values())]
    judged = any("converged" in runs[0] for runs in groups.values())
    rows = [
        [arm, *(spread(runs, key) for key in keys), *[_succeeded(runs)] * judged]
        for arm, runs in groups.items()
    ]
    return Sheet(session, ["", *(FIGURES[key][0] for key in keys), *["Succeeded"] * judged], rows, note)


def _agreement(arm: Arm, runs: Results) -> Sheet:
    rows = [
        [action, f"{found['steps']:,}", share(found["agreement"]) if found["steps"] else "-"]
        for action, found in _by_action(runs).items()
    ]
    return Sheet(f"Agreement of {arm.label}", ["The teacher would", "Steps", "Accepted"], rows)


def _overall(sessions: dict[str, dict[str, list[Result]]]) -> Sheet:
    arms = list(next(iter(sessions.values())))
    costs = [geometric_mean(median(groups[arm], "inputs") for groups in sessions.values()) for arm in arms]
    rows = [[arm, f"{cost / costs[0]:.2f}"] for arm, cost in zip(arms, costs, strict=True)]
    return Sheet(
        "All sessions", ["", f"Inputs over those of {arms[0]}"], rows, "Geometric mean of the medians."
    )
