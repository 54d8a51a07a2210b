"""`cba calibrate`."""

import asyncio
import json
from dataclasses import asdict
from pathlib import Path

import click

from cba_aibo_bridge.aibo import beacons
from cba_aibo_bridge.aibo.driver import Aibo
from cba_aibo_bridge.connection import CONNECT_SECONDS
from cba_aibo_bridge.diagnosis import visit
from cba_aibo_bridge.fleet import hold, make_driver
from cba_aibo_bridge.timeouts import within
from cba_bringup.files import check_output, force_option
from cba_core.config.packaged import open_session
from cba_core.errors import Failure, InputError, about


@click.command()
@click.argument("session", default="beacon")
@click.option("--beacon", type=click.IntRange(1, 3), required=True, help="The beacon's number.")
@click.option("--distance", type=float, required=True, help="Metres from the camera to the beacon's axis.")
@click.option("--address", help="The AIBO's address; by default the session's first.")
@click.option("--driver", help="tekkotsu or urbi.")
@click.option("--save", type=click.Path(path_type=Path, dir_okay=False), help="Keep the camera's JPEG image.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print the colour and size as JSON.")
def command(
    session: str,
    beacon: int,
    distance: float,
    address: str | None,
    driver: str | None,
    save: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Measure the colour and size of the beacon that an AIBO looks straight at. The robot is not moved."""
    if not 0.3 <= distance <= 5:
        raise InputError(f"--distance: expected 0.3 to 5 metres, got {distance}")
    if save:
        check_output(save, force)
    loaded = open_session(session, {"body": "hardware", "driver": driver, "addresses": address and [address]})
    with about(str(loaded.path)):
        aibo = make_driver(loaded, loaded.robots[0])
        if not isinstance(aibo, Aibo):
            raise InputError("driver: only an AIBO has a camera to calibrate")
    try:
        with hold([aibo]):
            jpeg = asyncio.run(_photograph(aibo))
    except OSError as error:
        raise Failure(f"{aibo.target}: {str(error) or 'no answer'}") from None
    if save:
        save.write_bytes(jpeg)
    look = json.dumps(asdict(beacons.calibrate(beacons.decode(jpeg), distance)))
    click.echo(look if as_json else f"driver_options:\n  beacons:\n    {beacon}: {look}")


async def _photograph(aibo: Aibo) -> bytes:
    async with visit(aibo):
        return (await within(aibo.photograph(), CONNECT_SECONDS))[1]
