"""`cba convert`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from cba_bringup.changed_decisions import changes_sheet
from cba_bringup.files import force_option, write_output
from cba_core.frozen import convert
from cba_core.terminal.sheet import show


@click.command()
@click.argument("old", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("new", type=click.Path(path_type=Path, dir_okay=False))
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print every difference as JSON.")
def command(old: Path, new: Path, force: bool, as_json: bool) -> None:
    """Fit the lessons of the frozen policy OLD anew, write it to NEW, and show where the two differ."""
    frozen, changes, recorded = convert(old)
    write_output(new, json.dumps(frozen), force)
    if as_json:
        click.echo(
            json.dumps({"file": str(new), "recorded": recorded, "changes": list(map(asdict, changes))})
        )
        return
    show([changes_sheet(changes)] if changes else [])
    click.echo(f"Wrote {new}. {len(changes)} of {recorded} recorded decisions differ.")
