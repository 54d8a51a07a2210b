"""`cba init`."""

from importlib.resources import files
from pathlib import Path

import click

from cba_core.errors import InputError


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default=".")
def command(folder: Path) -> None:
    """Write a commented starter for a task of your own: a session file, a body and a scripted teacher."""
    starter = {
        folder / file.name.removesuffix(".txt"): file for file in (files("cba_bringup") / "starter").iterdir()
    }
    if existing := [path for path in starter if path.exists()]:
        raise InputError(f"{existing[0]} exists already; nothing was written")
    folder.mkdir(parents=True, exist_ok=True)
    for path, file in starter.items():
        path.write_bytes(file.read_bytes())
    click.echo(f"Wrote {', '.join(sorted(map(str, starter)))}\nNext: cba run {folder / 'session.yaml'}")
