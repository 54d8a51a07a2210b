"""`cba check`."""

import json

import click

from cba_bringup.preflight import check_session, try_world
from cba_core.config.packaged import open_session


@click.command()
@click.argument("session")
@click.option("--json", "as_json", is_flag=True, help="Print the session's robots and tasks as JSON.")
def command(session: str, as_json: bool) -> None:
    """Check a session file, and try its simulated body and teacher function. No robot is contacted."""
    loaded = open_session(session)
    check_session(loaded)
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
