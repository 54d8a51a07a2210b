"""`cba bench`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from cba_bringup.files import check_output, force_option, write_output
from cba_bringup.options import refuse_unused, say
from cba_core.errors import InputError
from cba_core.storage.store import holds_session
from cba_core.terminal.sheet import show
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result, seed_options
from cba_experiments.benchmarks.study import RUNS, Arm, StudyFolder, tidy
from cba_experiments.benchmarks.study_design import Design, choices
from cba_experiments.benchmarks.teaching import BASELINES, FALLIBLE
from cba_experiments.reports.bench_tables import medians, tables


@click.command()
@click.argument("sessions", metavar="SESSION...", nargs=-1, required=True)
@click.option(
    "--method",
    "methods",
    multiple=True,
    help="A method, with any options of its own: svm, 'svm gamma=1,3' or 'default gate=FILE.py:NAME'.",
)
@click.option("--robots", multiple=True, metavar="N", help="How many robots.")
@click.option("--policy", multiple=True, metavar="individual|common", help="One policy each, or one for all.")
@click.option("--baseline", multiple=True, help=f"Teach in another way: {', '.join(BASELINES)}, or none.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Any key of the file, as options.noise=2."
)
@click.option("--tuned", is_flag=True, help="Give a baseline method its best options for this domain.")
@click.option(
    "--person", is_flag=True, help="The modelled person teaches, until the session says that it is ready."
)
@click.option(
    "--fallible", is_flag=True, help="The teacher gives 5% wrong answers and misses half the mistakes."
)
@click.option(
    "--budget", multiple=True, metavar="N", help="The most inputs for each policy; 1000 unless the file says."
)
@click.option(
    "--until-clean", is_flag=True, help="After success, go on to an episode with no request or mistake."
)
@click.option("--curve", is_flag=True, help="Teach to the budget, with a full evaluation at each checkpoint.")
@click.option(
    "--checkpoints", metavar="N,N,...", help="Inputs at which --curve evaluates; 5, 10, 15, 20, 30, 50, ..."
)
@click.option(
    "--frozen", multiple=True, metavar="FILE", help="Score a policy from cba freeze; nothing is taught."
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    help="Keep the sessions and results.csv, for cba report. The same command resumes there.",
)
@force_option
@seed_options
def command(
    seeds: int, first_seed: int, jobs: int | None, as_json: bool, out: Path | None, **options: Any
) -> None:
    """Measure what teaching costs, without ROS. SESSION is a YAML file, a packaged name or a CSV log.

    Repeat an option, or list its values with commas, to compare every combination on the same seeds.
    Figures are medians over the seeds. A run that fails counts at its budget.
    """
    if options["curve"]:
        refuse_unused("--curve runs to the budget", "--until-clean")
    else:
        refuse_unused("it is for --curve", "--checkpoints")
    curve = _checkpoints(options["checkpoints"]) if options["curve"] else None
    design = Design(
        options["sessions"],
        options["methods"],
        _settings(options),
        options["tuned"],
        options["until_clean"],
        curve,
    )
    arms, notes = design.arms()
    say(notes)
    lab = OverSeeds(range(first_seed, first_seed + seeds), jobs or -1, out / RUNS if out else None)
    if out:
        results = _kept(lab, arms, StudyFolder(out), options["force"], alone=len(arms) == 1 and curve is None)
    else:
        refuse_unused("nothing is written without --out", "--force")
        results = _seeded(lab, [arm.run for arm in arms])
    if not as_json:
        show(tables(arms, results, options["until_clean"]))
    elif len(arms) == 1:
        click.echo(json.dumps(medians(results[0])))
    else:
        about = [{"session": a.session, "arm": a.label, "method": a.method, "set": a.varied} for a in arms]
        click.echo(json.dumps({"arms": [a | medians(runs) for a, runs in zip(about, results, strict=True)]}))


def _settings(options: dict[str, Any]) -> dict[str, list[Any]]:
    flags = {"robots": "robots", "policy": "policy", "baseline": "baseline", "budget": "script.budget"}
    given = choices(f"{path}={value}" for flag, path in flags.items() for value in options[flag])
    if options["person"]:
        given["script.person"] = [True]
    if options["frozen"]:
        given["frozen"] = [str(Path(file).absolute()) for file in options["frozen"]]
    listed = choices(options["settings"])
    if twice := given.keys() & listed.keys():
        raise InputError(
            f"--set {min(twice)} contradicts --{min(twice).removeprefix('script.')}; give one of them"
        )
    return (
        {f"script.{key}": [value] for key, value in FALLIBLE.items() if options["fallible"]} | given | listed
    )


def _checkpoints(listed: str | None) -> list[int]:
    numbers = choices([f"at={listed}"])["at"] if listed else []
    if not all(type(number) is int and number > 0 for number in numbers):
        raise InputError(
            f"--checkpoints: expected whole numbers above 0, with commas between them, got {listed!r}"
        )
    return sorted(set(numbers))


def _seeded(lab: OverSeeds, experiments: list[partial[Result]]) -> list[list[Result]]:
    results = lab.run(dict(enumerate(experiments))).values()
    return [[run | {"seed": seed} for seed, run in zip(lab.seeds, runs, strict=True)] for runs in results]


def _kept(
    lab: OverSeeds, arms: list[Arm], study: StudyFolder, force: bool, alone: bool
) -> list[list[Result]]:
    """An arm that is alone keeps its sessions as seed0, seed1, ..."""
    replaceable = force or study.has_own_table
    if study.table.exists():
        check_output(study.table, replaceable)
    for seed in lab.seeds if alone else ():
        if holds_session(folder := study.path / f"seed{seed}") and not lab.has(arms[0].run, seed):
            raise InputError(
                f"{folder}: there is a session here already, of another benchmark; use another --out"
            )
    if done := sum(lab.has(arm.run, seed) for arm in arms for seed in lab.seeds):
        say([f"Resuming: {done} of {len(arms) * len(lab.seeds)} runs are done."])
    results = _seeded(
        OverSeeds(lab.seeds, lab.jobs, lab.cache, keep_sessions=True), [arm.run for arm in arms]
    )
    for run in (run for runs in results for run in runs if "folder" in run):
        run["folder"] = f"{RUNS}/{run['folder']}"
        if alone:
            kept, run["folder"] = study.path / run["folder"], f"seed{run['seed']}"
            if kept.exists():
                kept.rename(study.path / run["folder"])
    write_output(study.table, tidy(arms, results), replaceable)
    study.note_table()
    say([f"Wrote {study.table}. Next: cba report {study.path}"])
    return results
