"""`cba bench`."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import click

from cba_bringup.options import refuse_unused, say
from cba_core.errors import InputError
from cba_core.method import make_method
from cba_core.storage.import_export import Source
from cba_experiments.benchmarks.lab import Lab, seed_options
from cba_experiments.benchmarks.teaching import BASELINES, FALLIBLE, scripted_session, seed_folder, teach
from cba_experiments.benchmarks.tuning import tuned
from cba_experiments.reports.sheet import FIGURES, comparison, median, show, values

# A benchmark chooses its own teacher, bodies and seeds, and starts no nodes.
_NOT_BENCHED = (
    "teacher",
    "body",
    "seed",
    "speed",
    "driver",
    "addresses",
    "when_unsure",
    "console",
    "rviz",
    "network",
    "peers",
    "use_sim_time",
)
_NOT_DAGGERS = r"autonomy|arbitration|stagger|phases\..*|script\.(seconds|corrections|wrong|missed|patience)"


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
    _check_baseline(baseline, overrides)
    first = scripted_session(session, first_seed, baseline, **overrides)
    if first.frozen:
        raise InputError("frozen: a frozen policy cannot be taught, so it has no cost to measure")
    if baseline == "dagger" and (first.start_from or not first.script.evaluate):
        raise InputError(
            "the dagger baseline starts from nothing and evaluates; drop start_from and script.evaluate"
        )
    if options["use_tuned"]:
        best = tuned(first.method, first.domain)
        if not best:
            raise InputError(
                f"--tuned would have no effect: there is no tuning of the method {first.method!r} for the domain "
                f"{first.domain!r}"
            )
        overrides["method_options"] = best | overrides.get("method_options", {})
    # Bad options are found before any worker starts.
    make_method(first.method, first.tasks[first.names[0]], first_seed, first.method_options)
    if first.start_from:
        say(Source.of(first.file(first.start_from), first).notes)
    out = str(options["out"] or "")
    for seed in range(first_seed, first_seed + seeds) if out else ():
        seed_folder(out, seed)
    experiment = partial(
        teach, session, baseline=baseline, until_clean=options["until_clean"], out=out, **overrides
    )
    lab = Lab(range(first_seed, first_seed + seeds), jobs or -1)
    runs = [run | {"seed": seed} for seed, run in zip(lab.seeds, lab.run({"": experiment})[""], strict=True)]
    charged = [run | ({"inputs": run["cost"]} if "cost" in run else {}) for run in runs]
    converged = sum(run.get("converged", False) for run in runs)
    judged = "converged" in runs[0]
    if as_json:
        numeric = [key for key in (*FIGURES, "episodes", "time") if key in runs[0]]
        medians = {key: median(charged, key) if values(charged, key) else None for key in numeric}
        if len(values(runs, "inputs_to_clean_episode")) < len(runs):
            medians["inputs_to_clean_episode"] = None
        verdict = {"converged": converged == len(runs)} if judged else {}
        click.echo(json.dumps(medians | verdict | {"seeds": len(runs), "runs": runs}))
        return
    if not options["until_clean"]:
        charged = [run | {"inputs_to_clean_episode": None} for run in charged]
    title = f"{session}, {len(first.names)} robot{'s' * (len(first.names) > 1)}, {first.policy} policy"
    outcome = f"{converged} of {seeds} reached success" if judged else "success was not evaluated"
    note = f"Medians and quartiles, from seed {first_seed}; {outcome}."
    show([comparison(title, {" ".join(filter(None, (first.method, baseline))): charged}, note)])


def _check_baseline(baseline: str, overrides: dict[str, Any]) -> None:
    if baseline in ("dagger", "q-learning"):
        refuse_unused(
            f"the {baseline} baseline has a loop of its own", "--out", "--until-clean", "--fallible"
        )
    if baseline == "q-learning":
        refuse_unused("q-learning has no teacher", "--policy", "--method", "--tuned", "--budget", "--set")
    fixed = {f"{section}.{key}" for section, keys in BASELINES.get(baseline, {}).items() for key in keys}
    for section, value in overrides.items():
        for path in [f"{section}.{key}" for key in value] if isinstance(value, dict) else [section]:
            if path in fixed or (baseline == "dagger" and re.fullmatch(_NOT_DAGGERS, path)):
                raise InputError(f"--set {path} would have no effect with the {baseline} baseline")


def _overrides(options: dict[str, Any]) -> dict[str, Any]:
    overrides = {key: options[key] for key in ("robots", "policy", "method") if options[key] is not None}
    overrides["script"] = (FALLIBLE if options["fallible"] else {}) | (
        {"budget": options["budget"]} if options["budget"] else {}
    )
    for setting in options["settings"]:
        path, equals, text = setting.partition("=")
        section, _, key = path.partition(".")
        if not equals or section in ("name", "out", "baseline", "until_clean"):
            raise InputError(f"--set: expected KEY=VALUE or SECTION.KEY=VALUE for a setting, got {setting!r}")
        if section in _NOT_BENCHED:
            raise InputError(f"--set {section} would have no effect on a benchmark")
        if options.get(path.removeprefix("script.")) is not None:
            raise InputError(f"--set {path} contradicts --{path.removeprefix('script.')}; give one of them")
        value, earlier = _parsed(text), overrides.get(section)
        given = {key: value} if key else value
        overrides[section] = (
            earlier | given if isinstance(earlier, dict) and isinstance(given, dict) else given
        )
    return overrides


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
