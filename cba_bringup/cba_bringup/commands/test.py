"""`cba test`."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from rich.console import Console

from cba_bringup.deploying import earlier_record, how_it_ends, open_frozen, robot_options, spin_robots
from cba_bringup.files import write_output
from cba_bringup.options import refuse_unused, say
from cba_core.config.session import Session
from cba_core.errors import InputError
from cba_core.readiness.deployed_test import DeployedTest
from cba_core.readiness.verdict import Readiness, verdict_of
from cba_core.sim.frozen_test import play_frozen_test
from cba_core.storage.field_record import FieldRecord


@click.command()
@click.argument("policy", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("session")
@robot_options
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="Of a simulator's episodes.")
@click.option("--speed", type=click.FloatRange(0, min_open=True), help="How much faster an emulator runs.")
@click.option(
    "--wait",
    type=click.FloatRange(0, min_open=True),
    default=600,
    metavar="SECONDS",
    help="How long to wait for robots to connect, or to be put back.",
)
@click.option(
    "--record",
    type=click.Path(path_type=Path, dir_okay=False),
    help="The field record of the failed episodes.  [default: POLICY.test.field.json, in this folder]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def command(
    policy: Path,
    session: str,
    release: bool,
    chosen: tuple[str, ...],
    wait: float,
    record: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Test the frozen POLICY on the robots of SESSION, as it is deployed. Exit with 0 if it is ready, and else 1.

    Simulated and emulated robots are tested unattended. Real ones boot stopped.
    """
    loaded, robots = open_frozen(policy, session, chosen, options)
    file = record or Path(f"{policy.stem}.test.field.json")
    field = earlier_record(file, loaded)
    say(how_it_ends(loaded))
    if loaded.simulated == loaded.names:
        refuse_unused("a simulator is tested as fast as it runs", "--wait", "--speed")
        verdict = _in_simulator(loaded, field)
    elif loaded.simulated:
        raise InputError(f"{loaded.path}: test real or emulated robots in a session with no simulated ones")
    elif loaded.has_hardware and not loaded.episode.judges_success:
        raise InputError(
            f"{loaded.path}: episode: a test of real robots needs a 'success', or 'seconds' to last"
        )
    elif loaded.resets and len(robots) < len(loaded.names):
        raise InputError(
            "--robot: the session's episode.reset is for all of its robots, so test them together"
        )
    else:
        test = DeployedTest(loaded, field)

        def deploy(learners: Any, control: str) -> Any:
            from cba_bringup.deployed_test import TestedDeployment

            goes = release or loaded.in_ros_simulator or not loaded.has_hardware
            return TestedDeployment(learners, control, goes, field, file, test=test, wait=wait)

        if status := spin_robots(loaded, robots, bool(chosen), deploy):
            sys.exit(status)
        verdict = replace(verdict_of(test.test), missing=[test.problem] if test.problem else [])
    if field.standstills:
        write_output(file, field.to_json(), force=True)
    _show(verdict, file if field.standstills and (verdict.failures or verdict.success < 1) else None, as_json)
    sys.exit(0 if verdict.ready else 1)


def _in_simulator(session: Session, field: FieldRecord) -> Readiness:
    with Console(stderr=True).status("Testing the policy") as status:
        ended = play_frozen_test(session, field, lambda test: status.update(verdict_of(test, True).summary))
    return replace(verdict_of(ended.test), missing=ended.notes)


def _show(verdict: Readiness, record: Path | None, as_json: bool) -> None:
    if as_json:
        about = {"ready": verdict.ready, "success_alone": verdict.success, "episodes": verdict.episodes}
        click.echo(json.dumps(about | {"record": record and str(record), "readiness": asdict(verdict)}))
        return
    for line in (verdict.summary, *verdict.failures, *verdict.missing):
        click.echo(line)
    if record:
        click.echo(f"Where it went wrong is in {record}. To teach it there, use: cba import FOLDER {record}")
