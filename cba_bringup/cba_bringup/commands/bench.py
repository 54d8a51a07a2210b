"""`cba bench`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from cba_core.errors import InputError
from cba_core.method import make_method
from cba_experiments.benchmarks.lab import Lab, seed_options
from cba_experiments.benchmarks.teaching import BASELINES, FALLIBLE, scripted_session, teach
from cba_experiments.benchmarks.tuning import tuned
from cba_experiments.reports.sheet import FIGURES, comparison, median, show, values


@click.command()
@click.argument("session")
@click.option("--robots", type=int, help="How many robots.")
@click.option(
    "--policy", type=click.Choice(["individual", "common"]), help="One policy each, or one for all."
)
@click.option("--method", help="The learning method: default, svm, gmm, or another that is installed.")
@click.option(
    "--tuned", "use_tuned", is_flag=True, help="Give a baseline method its best options for this domain."
)
@click.option("--baseline", type=click.Choice(list(BASELINES)), help="Teach in another way, for comparison.")
@click.option(
    "--fallible", is_flag=True, help="The teacher gives 5% wrong answers and misses half the mistakes."
)
@click.option(
    "--budget", type=click.IntRange(1), help="The most inputs for each policy; 1000 unless the file says."
)
@click.option(
    "--until-clean", is_flag=True, help="After success, go on to an episode with no request or mistake."
)
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Any key of the file, as options.noise=2."
)
@click.option(
    "--out", type=click.Path(path_type=Path, file_okay=False), help="Keep the sessions, for cba report."
)
@seed_options
def command(
    session: str, seeds: int, first_seed: int, jobs: int | None, as_json: bool, **options: Any
) -> None:
    """Measure what teaching costs, without ROS. SESSION is a YAML file, or beacon, driving, couch or sorting.

    Figures are medians over the seeds. A run that fails counts at its budget.
    """
    baseline, overrides = options["baseline"] or "", _overrides(options)
    if options["out"] and baseline in ("dagger", "q-learning"):
        raise InputError(f"--out: the {baseline} baseline keeps no session")
    first = scripted_session(session, first_seed, baseline, **overrides)
    if options["use_tuned"]:
        overrides["method_options"] = tuned(first.method, first.domain) | overrides.get("method_options", {})
    # Bad options are found before any worker starts.
    make_method(first.method, first.tasks[first.names[0]], first_seed, first.method_options)
    out = str(options["out"] or "")
    experiment = partial(
        teach, session, baseline=baseline, until_clean=options["until_clean"], out=out, **overrides
    )
    lab = Lab(range(first_seed, first_seed + seeds), jobs or -1)
    runs = [run | {"seed": seed} for seed, run in zip(lab.seeds, lab.run({"": experiment})[""], strict=True)]
    charged = [run | ({"inputs": run["cost"]} if "cost" in run else {}) for run in runs]
    converged = sum(run["converged"] for run in runs)
    if as_json:
        numeric = [key for key in (*FIGURES, "episodes", "time") if key in runs[0]]
        medians = {key: median(charged, key) if values(charged, key) else None for key in numeric}
        if len(values(runs, "inputs_to_clean_episode")) < len(runs):
            medians["inputs_to_clean_episode"] = None
        click.echo(
            json.dumps(medians | {"converged": converged == len(runs), "seeds": len(runs), "runs": runs})
        )
        return
    if not options["until_clean"]:
        charged = [run | {"inputs_to_clean_episode": None} for run in charged]
    title = f"{session}, {len(first.names)} robot{'s' * (len(first.names) > 1)}, {first.policy} policy"
    note = f"Medians and quartiles, from seed {first_seed}; {converged} of {seeds} reached success."
    show([comparison(title, {" ".join(filter(None, (first.method, baseline))): charged}, note)])


def _overrides(options: dict[str, Any]) -> dict[str, Any]:
    overrides = {key: options[key] for key in ("robots", "policy", "method") if options[key] is not None}
    overrides["script"] = (FALLIBLE if options["fallible"] else {}) | (
        {"budget": options["budget"]} if options["budget"] else {}
    )
    for setting in options["settings"]:
        path, equals, text = setting.partition("=")
        section, _, key = path.partition(".")
        if not equals or section in ("name", "seed", "out", "baseline", "until_clean"):
            raise InputError(f"--set: expected KEY=VALUE or SECTION.KEY=VALUE for a setting, got {setting!r}")
        value, earlier = _parsed(text), overrides.get(section)
        overrides[section] = (earlier if isinstance(earlier, dict) else {}) | {key: value} if key else value
    return overrides


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
