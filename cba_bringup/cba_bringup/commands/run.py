"""`cba run`."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from cba_bringup.options import accept_option, conversion_options, pairs, refuse_unused
from cba_bringup.plan import Plan, make_plan
from cba_bringup.supervisor import Supervisor
from cba_core.errors import InputError
from cba_core.nodes.guardian import never_force
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.summary import summarize
from cba_core.storage.timeline import Timeline


@click.command()
@click.argument("session")
@click.option("--robots", type=int, help="How many robots.")
@click.option("--teacher", type=click.Choice(["web", "terminal", "scripted", "none"]), help="Who teaches.")
@click.option(
    "--policy", type=click.Choice(["individual", "common"]), help="One policy each, or one for all."
)
@click.option(
    "--method", help="The learning method: default, svm, gmm, another that is installed, or FILE.py:NAME."
)
@click.option("--body", type=click.Choice(["sim", "emulator", "hardware"]), help="What the learners drive.")
@click.option(
    "--driver", help="The robots' protocol: tekkotsu, urbi, qrio, base, or another that is installed."
)
@click.option("--address", "addresses", multiple=True, help="A real robot's address; repeat for each robot.")
@click.option(
    "--out", type=click.Path(path_type=Path), help="The session's folder. One that exists is resumed."
)
@click.option("--seed", type=int)
@click.option("--speed", type=float, help="The most that simulated time may run faster than real time.")
@click.option("--name", help="The session's ROS namespace, to run several sessions at once.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="KEY=VALUE",
    callback=pairs,
    help="A label for reports; repeatable.",
)
@click.option(
    "--from",
    "start_from",
    type=click.Path(path_type=Path),
    help="Start with the lessons of a session, CSV or frozen policy.",
)
@conversion_options
@accept_option
@click.option(
    "--frozen", type=click.Path(path_type=Path), help="Run a policy from cba freeze; nothing is learned."
)
@click.option(
    "--when-unsure", type=click.Choice(["stop", "act"]), help="What a frozen policy does when unsure."
)
@click.option("--rviz", is_flag=True, default=None, help="Also start RViz with the teaching panel.")
@click.option(
    "--only", multiple=True, metavar="PART", help="Start only teacher, simulator, robots or a named robot."
)
@click.option("--json", "as_json", is_flag=True, help="Print the session's figures as JSON.")
def command(session: str, out: Path | None, only: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Start a teaching session. SESSION is a YAML file, or beacon, driving, couch, sorting, turtlebot or turtlebot4.

    Options win over the session file.
    """
    started = time.monotonic()
    if only and "teacher" not in only:
        refuse_unused("the teacher node keeps the record, and --only leaves it out", "--out", "--from")
    if options["frozen"]:
        # A method's file is run only if the user names it.
        unused = ["--from"] if ":" in (options["method"] or "") else ["--from", "--method"]
        refuse_unused("a frozen policy brings its own method and lessons", *unused)
    plan = make_plan(session, _overrides(options), out, only)
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    if plan.out:
        console.print(f"Session folder: {plan.out}")
    if status := _run(plan, console, started):
        sys.exit(status)
    figures = _figures(plan.out) if plan.out else {}
    if as_json:
        click.echo(json.dumps(figures))
    elif figures:
        shown = (
            f"{key} {value:.3g}" if key in _SHARES else f"{key} {value}"
            for key, value in figures.items()
            if key in _SHOWN
        )
        click.echo(", ".join(shown))


_SHARES = ("autonomy", "wrong_autonomous", "success", "success_alone")
_SHOWN = ("demonstrations", "corrections", "steps", "converged", "ready", *_SHARES)


def _overrides(options: dict[str, Any]) -> dict[str, Any]:
    return options | {
        "addresses": list(options["addresses"]) or None,
        "rviz": options["rviz"] or None,
        **{key: str(options[key].absolute()) for key in ("start_from", "frozen") if options[key]},
    }


def _run(plan: Plan, console: Console, started: float) -> int:
    os.environ.update(plan.environment)
    never_force()
    supervisor = Supervisor(plan, console.print)
    try:
        with suppress(KeyboardInterrupt):
            supervisor.start()
            # ROS loads while the nodes do.
            from cba_bringup.monitor import Monitor
            from cba_core.nodes.running import spin

            status = spin(lambda: Monitor(plan, supervisor, console, started))
            return status or supervisor.status or 0
        return 0
    finally:
        supervisor.stop()


def _figures(folder: Path) -> dict[str, Any]:
    with suppress(InputError), Store.read(folder) as store:
        log, timeline = Log(store.entries()), Timeline(store)
        return summarize(log, timeline.tally, timeline.time) | store.verdict() | {"folder": str(folder)}
    return {}
