"""`cba doctor`."""

import json
import sys
from dataclasses import asdict

import click

from cba_aibo_bridge.checkup import Finding
from cba_aibo_bridge.fleet import make_drivers
from cba_bringup.sessions import open_session
from cba_core.errors import Failure, about
from cba_core.nodes.network import claim


@click.command()
@click.argument("session", default="beacon")
@click.option(
    "--body", type=click.Choice(["hardware"]), help="Take every robot as real; --address implies it."
)
@click.option("--driver", help="The robots' protocol.")
@click.option("--address", "addresses", multiple=True, help="A real robot's address; repeat for each robot.")
@click.option("--robots", type=int, help="How many robots; by default one for each --address.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    session: str,
    body: str | None,
    driver: str | None,
    addresses: tuple[str, ...],
    robots: int | None,
    as_json: bool,
) -> None:
    """Check the ROS set-up and each real robot of SESSION. No robot is moved."""
    given = (
        {"body": "hardware", "addresses": list(addresses), "robots": len(addresses)}
        if addresses
        else {"body": body}
    )
    loaded = open_session(
        session, given | {"driver": driver} | ({} if robots is None else {"robots": robots})
    )
    with about(str(loaded.path)):
        real = [driver for driver in make_drivers(loaded).values() if not driver.setup.emulated]
    # Some robots take one client at a time, and a second would disturb a running session.
    try:
        held = [claim(f"/{loaded.name}/{driver.setup.robot}/body") for driver in real]
    except Failure:
        raise Failure(f"the session {loaded.name!r} is driving these robots; stop it first") from None
    try:
        from cba_bringup.ros_checks import check_all
    except ImportError as error:
        findings = [Finding("ROS", "install", "failed", str(error))]
    else:
        findings = check_all(loaded, real)
    for holder in held:
        holder.close()
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        click.echo(json.dumps({"ok": healthy, "findings": [asdict(finding) for finding in findings]}))
    else:
        width = max(len(finding.subject) for finding in findings)
        for finding in findings:
            click.echo(f"{finding.status:8}{finding.subject:{width + 2}}{finding.check:12}{finding.detail}")
        if not real:
            click.echo("No robot of this session is real. To check one, give --address or --body hardware.")
    sys.exit(0 if healthy else 1)
