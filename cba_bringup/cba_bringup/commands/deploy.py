"""`cba deploy`."""

import sys
from pathlib import Path
from typing import Any

import click

from cba_bringup.deploying import earlier_record, how_it_ends, open_frozen, robot_options, spin_robots
from cba_bringup.options import say
from cba_core.errors import InputError
from cba_core.readiness.frozen_verdict import frozen_verdict


@click.command()
@click.argument(
    "policies", metavar="POLICY...", nargs=-1, required=True, type=click.Path(path_type=Path, dir_okay=False)
)
@click.argument("session")
@click.option("--serve", is_flag=True, default=None, help="Move only for a goal on the action ROBOT/run.")
@robot_options
@click.option(
    "--record",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Where the field record is kept.  [default: POLICY.ROBOT.field.json, in this folder]",
)
def command(
    policies: tuple[Path, ...],
    session: str,
    release: bool,
    chosen: tuple[str, ...],
    record: Path | None,
    **options: Any,
) -> None:
    """Run the frozen POLICY on the robots of SESSION, with no teacher node. They boot stopped.

    With --serve, further policies may follow the first, and a goal may name any of them.
    """
    policy, *others = policies
    if others and not options["serve"]:
        raise InputError("several policies need --serve, so that a goal can say which is to run")
    also = {"also": [str(other.absolute()) for other in others]} if others else {}
    loaded, robots = open_frozen(policy, session, chosen, options | also)
    file = record or Path(f"{policy.stem}.{robots[0]}.field.json")
    field = earlier_record(file, loaded)
    say([frozen_verdict(loaded).summary, *how_it_ends(loaded)])

    def deploy(learners: Any, control: str) -> Any:
        from cba_bringup.deployment import Deployment, ServedDeployment

        return (ServedDeployment if loaded.serve else Deployment)(learners, control, release, field, file)

    sys.exit(spin_robots(loaded, robots, bool(chosen), deploy))
