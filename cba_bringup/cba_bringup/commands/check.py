"""`cba check`."""

import json

import click

from cba_aibo_bridge.fleet import check_idle_drivers
from cba_bringup.options import say
from cba_bringup.preflight import check_session, try_world
from cba_core.config.packaged import open_session
from cba_core.errors import about


@click.command()
@click.argument("session")
@click.option(
    "--act", is_flag=True, help="Also take each action once with your own body, which must not be real."
)
@click.option("--json", "as_json", is_flag=True, help="Print the session's robots and tasks as JSON.")
def command(session: str, act: bool, as_json: bool) -> None:
    """Check a session file, and try a packaged simulator and the teacher function. Nothing real is moved."""
    loaded = open_session(session)
    check_session(loaded)
    with about(str(loaded.path)):
        check_idle_drivers(loaded)
    if loaded.simulation and not (loaded.simulation.virtual or act):
        say(["Its body was not tried, in case it is real. If it is a simulation, add --act."])
    else:
        try_world(loaded)
    tasks = {
        name: {"features": task.names, "actions": task.actions} for name, task in loaded.policies.items()
    }
    if as_json:
        click.echo(json.dumps({"robots": loaded.names, "policies": tasks}))
        return
    click.echo(f"{session} is valid. Robots: {', '.join(loaded.names)}")
    for name, task in loaded.policies.items():
        keys = ", ".join(f"{action} [{task.keys[action]}]" for action in task.actions)
        click.echo(f"  policy {name}: from {', '.join(task.names)} to {keys}")
        declared = [one for feature in task.features for one in feature.each or [feature]]
        values = [one for own in task.parameters.values() for one in own]
        if angles := [one.name for one in (*declared, *values) if one.kind.period and one.wraps is None]:
            click.echo(
                f"  These wrap as angles: {', '.join(angles)}. Give one with hard stops 'wraps: false'."
            )
    for name, skill in loaded.skills.items():
        click.echo(
            f"  taught skill {name}: from {', '.join(skill.task.names)} to {', '.join(skill.task.actions)}"
        )
    if loaded.simulation and loaded.simulation.advice:
        click.echo(f"{loaded.simulation.ending} {loaded.simulation.advice}")
