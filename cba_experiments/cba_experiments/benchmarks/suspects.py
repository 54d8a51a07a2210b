"""How many wrong labels, planted in a taught session, `cba explain` lists among twice as many top suspects."""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from cba_core.explain.suspects import doubtful
from cba_core.methods.chain import make_method
from cba_core.storage.log import Log
from cba_core.storage.store import Store

SHARE = 0.05
CBA = str(Path(sys.executable).with_name("cba"))


def plant_and_find(folder: Path, rng: np.random.Generator) -> tuple[int, int]:
    """Return how many were found, and how many planted."""
    with Store.read(folder) as store:
        log = Log(store.entries())
        tasks = store.tasks()
        recipe = store.get("recipe")
    lessons = {policy: log.lessons(policy, tasks[policy]) for policy in tasks}
    rows = [(policy, index) for policy, own in lessons.items() for index in range(len(own))]
    planted = [rows[at] for at in rng.permutation(len(rows))[: max(1, round(SHARE * len(rows)))]]
    for policy, index in planted:
        others = [action for action in tasks[policy].actions if action != lessons[policy][index].action]
        lessons[policy][index] = replace(lessons[policy][index], action=str(rng.choice(others)))
    doubts: dict[tuple[str, int], float] = {}
    for policy, own in lessons.items():
        method = make_method(recipe["method"], tasks[policy], recipe["seed"], recipe["method_options"])
        doubts |= {
            (policy, index): doubt.weight for index, doubt in doubtful(tasks[policy], method, own).items()
        }
    top = sorted(doubts, key=lambda row: -doubts[row])[: 2 * len(planted)]
    return len(set(top) & set(planted)), len(planted)


@click.command()
@click.argument("sessions", nargs=-1, required=True)
@click.option("--seeds", default=3, help="Sessions of each task, taught by its scripted teacher.")
@click.option("--plantings", default=5, help="Times that each is spoilt afresh.")
def main(sessions: tuple[str, ...], seeds: int, plantings: int) -> None:
    for name in sessions:
        with tempfile.TemporaryDirectory() as out:
            command = [CBA, "bench", name, "--seeds", str(seeds), "--out", out, "--json"]
            taught = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
            folders = sorted(Path(out).glob("seed*"))
            rng = np.random.default_rng(0)
            found, planted = np.sum([plant_and_find(folder, rng) for folder in folders * plantings], axis=0)
        click.echo(f"{name}: {found} of {planted} found, in sessions of about {taught['inputs']} lessons")


if __name__ == "__main__":
    main()
