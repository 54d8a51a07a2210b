"""`cba init`."""

from importlib.resources import files
from pathlib import Path

import click

from cba_core.errors import InputError


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default=".")
@click.option("--shared", is_flag=True, help="One world that several robots share, not a body for each.")
def command(folder: Path, shared: bool) -> None:
    """Write a commented starter for a task of your own: a session file, a body and a scripted teacher."""
    template = files("cba_bringup") / "starter" / ("shared" if shared else "own")
    starter = {folder / file.name.removesuffix(".txt"): file for file in template.iterdir()}
    if existing := [path for path in starter if path.exists()]:
        raise InputError(f"{existing[0]} exists already; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    for path, file in starter.items():
        path.write_bytes(file.read_bytes())
    click.echo(f"Wrote {', '.join(sorted(map(str, starter)))}\nNext: cba run {folder / 'session.yaml'}")
