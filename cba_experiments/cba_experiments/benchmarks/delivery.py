"""What the round of examples/delivery costs the modelled person: by taught skills, and as one flat policy.

python -m cba_experiments.benchmarks.delivery --first-seed 200 --seeds 2
"""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click

from cba_core.config.session_file import load_session
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result, cache_option, seed_options
from cba_experiments.benchmarks.teaching import teach

EXAMPLE = Path(__file__).parents[3] / "examples" / "delivery"  # of a checkout
ARMS = {"skills": ("go", "dock", "round"), "flat": ("flat",)}
RULE_SECONDS = 20  # for each rule in a session file, as if the person had stated it
EVALUATIONS = 40  # episodes that no test has seen


def teach_in_turn(arm: str, budget: int, autonomy: float, seed: int) -> Result:
    """Teach and freeze each of an arm's sessions until it is ready, or until the arm has had `budget` inputs."""
    parts: dict[str, Result] = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(EXAMPLE, Path(temporary) / "delivery"))
        for name in ARMS[arm]:
            file = folder / f"{name}.yaml"
            left = max(budget - sum(part["inputs"] for part in parts.values()), 1)
            settings: dict[str, Any] = {"script": {"person": True, "budget": left}, "autonomy": autonomy}
            is_last = name == ARMS[arm][-1]
            settings["episode"] = {"evaluations": EVALUATIONS if is_last else 1}
            part = parts[name] = teach(str(file), seed, folder=folder / name, **settings)
            [task] = load_session(file).policies.values()
            part["teacher_seconds"] += RULE_SECONDS * len(task.rules)
            if not is_last:
                freeze = "-m", "cba_bringup.cli", "freeze", name, f"{name}.json"
                subprocess.run([sys.executable, *freeze], cwd=folder, check=True, capture_output=True)
    totals = {
        key: sum(part[key] for part in parts.values())
        for key in ("inputs", "teacher_seconds", "watching_seconds")
    }
    each = {f"seconds.{name}": part["teacher_seconds"] for name, part in parts.items()}
    return totals | each | {"ready": part["ready"], "success_alone": part["success_alone"]}


@click.command()
@click.option("--arm", "arms", type=click.Choice(list(ARMS)), multiple=True, default=list(ARMS))
@click.option("--budget", default=250, help="The inputs after which an arm is given up.")
@click.option("--autonomy", default=0.5)
@seed_options
@cache_option
def main(arms: tuple[str, ...], budget: int, autonomy: float, as_json: bool, **runs: Any) -> None:
    """Print the median and the range of each figure."""
    seeds = range(runs["first_seed"], runs["first_seed"] + runs["seeds"])
    lab = OverSeeds(seeds, runs["jobs"] or -1, runs["cache"])
    results = lab.run({arm: partial(teach_in_turn, arm, budget, autonomy) for arm in arms})
    if as_json:
        click.echo(json.dumps(results))
        return
    for arm, own in results.items():
        click.echo(f"{arm}: ready in {sum(run['ready'] for run in own)} of {len(own)} runs")
        for key in (key for key in own[0] if key != "ready"):
            values = [run[key] for run in own]
            click.echo(f"  {key}: {median(values):.4g} ({min(values):.4g} to {max(values):.4g})")


if __name__ == "__main__":
    main()
