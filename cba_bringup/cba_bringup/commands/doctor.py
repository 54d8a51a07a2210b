"""`cba doctor`."""

import json
import sys
from dataclasses import asdict
from typing import Any

import click

from cba_aibo_bridge.diagnosis import Finding
from cba_aibo_bridge.fleet import hold, make_drivers
from cba_bringup.preflight import settle_middleware
from cba_core.config.packaged import open_session
from cba_core.errors import about


@click.command()
@click.argument("session", default="beacon")
@click.option(
    "--body", type=click.Choice(["hardware"]), help="Take every robot as real; --address implies it."
)
@click.option("--driver", help="The robots' protocol.")
@click.option("--address", "addresses", multiple=True, help="A real robot's address; repeat for each robot.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(
    session: str, body: str | None, driver: str | None, addresses: tuple[str, ...], as_json: bool
) -> None:
    """Check the ROS set-up, and each real robot of SESSION or each --address. No robot is moved."""
    given: dict[str, Any] = {"body": body, "driver": driver}
    if addresses:
        as_written = open_session(session)
        robots = max(len(addresses), len(as_written.robots))
        given |= {"addresses": list(addresses), "robots": robots}
        if not as_written.in_ros_simulator:
            given["body"] = "hardware"
    loaded = open_session(session, given)
    chosen = [robot for robot in loaded.robots[: len(addresses) or None] if robot.body == "hardware"]
    with about(str(loaded.path)):
        settle_middleware(loaded)
        real = make_drivers(loaded, chosen).values()
    try:
        from cba_bringup.ros_checks import check_all
    except ImportError as error:
        findings = [Finding("ROS", "install", "failed", str(error))]
    else:
        # Some robots take one client at a time, so a visit would cut off a running session.
        with hold(real):
            findings = check_all(loaded, real)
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
