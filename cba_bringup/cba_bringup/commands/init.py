"""`cba init`."""

from importlib.resources import files
from pathlib import Path

import click

from cba_core.errors import InputError
from cba_sim.own.starter import session_text


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default=".")
@click.option("--shared", is_flag=True, help="One world that several robots share, not a body for each.")
@click.option(
    "--from",
    "environment",
    metavar="ID",
    help="A Gymnasium or PettingZoo environment, such as CartPole-v1 or mpe2.simple_spread_v3.",
)
def command(folder: Path, shared: bool, environment: str | None) -> None:
    """Write a commented starter for a task of your own: a session file, a body and a scripted teacher."""
    if environment is None:
        template = files("cba_bringup") / "starter" / ("shared" if shared else "own")
        starter = {folder / file.name.removesuffix(".txt"): file.read_bytes() for file in template.iterdir()}
    elif shared:
        raise InputError("--shared would have no effect: an environment says itself whether it is shared")
    else:
        starter = {folder / "session.yaml": session_text(environment, folder.absolute()).encode()}
    if existing := [path for path in starter if path.exists()]:
        raise InputError(f"{existing[0]} exists already; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in starter.items():
        path.write_bytes(content)
    click.echo(f"Wrote {', '.join(sorted(map(str, starter)))}\nNext: cba run {folder / 'session.yaml'}")
