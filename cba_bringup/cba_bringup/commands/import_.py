"""`cba import`."""

import json
from pathlib import Path

import click

from cba_core.config.packaged import open_session
from cba_core.errors import InputError
from cba_core.storage.compatibility import register_session
from cba_core.storage.import_export import import_demonstrations
from cba_core.storage.log import Log
from cba_core.storage.store import FILE_NAME, Store


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("source", metavar="FILE.csv", type=click.Path(path_type=Path))
@click.option("--session", help="If FOLDER is new: the session file or packaged name that it will run.")
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(folder: Path, source: Path, session: str | None, as_json: bool) -> None:
    """Add demonstrations from a CSV file, a frozen policy or another session's folder to a session.

    Either every row is taken or none is. Rows that the session already has are left out.
    """
    new = not (folder / FILE_NAME).exists()
    if new and session is None:
        raise InputError(f"{folder}: not a session folder; to make one, say what it teaches with --session")
    teaches = open_session(session) if new and session else None
    if teaches:
        # A bad file must not leave a half-made session behind.
        register_session(trial := Store.in_memory(), teaches)
        import_demonstrations(trial, source)
    with Store.write(folder) as store:
        if teaches:
            register_session(store, teaches)
        added, present = import_demonstrations(store, source)
        log = Log(store.entries())
    totals = {"demonstrations": log.counts["demonstration"], "corrections": log.counts["correction"]}
    counts = {"imported": added, "already_present": present, **totals, "inputs": log.inputs}
    click.echo(json.dumps(counts) if as_json else f"Imported {added}; {present} were already there.")
