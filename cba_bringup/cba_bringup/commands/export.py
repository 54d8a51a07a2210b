"""`cba export`."""

import io
import json
from pathlib import Path

import click

from cba_bringup.files import force_option, write_output
from cba_bringup.options import refuse_unused
from cba_core.errors import InputError
from cba_core.storage.exporting import export_demonstrations, export_events
from cba_core.storage.store import Store


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False), required=False)
@click.option("--events", is_flag=True, help="Export every timestamped event instead.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print the number of rows as JSON. Needs FILE.")
def command(folder: Path, file: Path | None, events: bool, force: bool, as_json: bool) -> None:
    """Write a session's demonstrations as CSV, to FILE or to standard output."""
    if as_json and file is None:
        raise InputError("--json needs a FILE, since the CSV would otherwise go to standard output too")
    if file is None:
        refuse_unused("no FILE is written", "--force")
    text = io.StringIO()
    with Store.read(folder) as store:
        if not store.tasks():
            raise InputError(
                f"{folder}: no session was ever saved here; was session.db-wal left out of a copy?"
            )
        rows = (export_events if events else export_demonstrations)(store, text)
    if file is None:
        click.echo(text.getvalue().encode(), nl=False)
        return
    write_output(file, text.getvalue(), force)
    click.echo(json.dumps({"rows": rows}) if as_json else f"Wrote {rows} rows to {file}", err=not as_json)
