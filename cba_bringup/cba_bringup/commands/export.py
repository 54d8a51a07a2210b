"""`cba export`."""

import io
import json
from pathlib import Path

import click

from cba_bringup.files import check_output
from cba_core.errors import InputError
from cba_core.storage.import_export import export_demonstrations, export_events
from cba_core.storage.store import Store


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False), required=False)
@click.option("--events", is_flag=True, help="Export every timestamped event instead.")
@click.option("--json", "as_json", is_flag=True, help="Print the number of rows as JSON. Needs FILE.")
def command(folder: Path, file: Path | None, events: bool, as_json: bool) -> None:
    """Write a session's demonstrations as CSV, to FILE or to standard output."""
    if as_json and file is None:
        raise InputError("--json needs a FILE, since the CSV would otherwise go to standard output too")
    text = io.StringIO()
    with Store.read(folder) as store:
        rows = (export_events if events else export_demonstrations)(store, text)
    if file is None:
        click.echo(text.getvalue().encode(), nl=False)
        return
    check_output(file)
    file.write_text(text.getvalue(), encoding="utf-8")
    click.echo(json.dumps({"rows": rows}) if as_json else f"Wrote {rows} rows to {file}", err=not as_json)
