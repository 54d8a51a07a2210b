"""`cba freeze`."""

import json
from pathlib import Path

import click

from cba_bringup.files import force_option, write_output
from cba_bringup.options import refuse_unused
from cba_core.config.session_file import with_references
from cba_core.errors import InputError
from cba_core.frozen import freeze
from cba_core.plugins import Reference
from cba_core.storage.store import Store


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False), required=False)
@click.option(
    "--code",
    type=click.Path(path_type=Path, file_okay=False, exists=True),
    help="The folder with the gate, model or method that the session named as FILE.py:NAME.",
)
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print what was frozen as JSON.")
def command(folder: Path, file: Path | None, code: Path | None, force: bool, as_json: bool) -> None:
    """Write a session's policies to FILE, for `cba run --frozen`.

    FILE is FOLDER/policy-REVISION.json unless given.
    """
    with Store.read(folder) as store:
        recipe = store.get("recipe") and with_references(store.get("recipe"), code or Path())
        parts = (recipe["method"], *recipe["method_options"].values()) if recipe else ()
        # A session's folder may come from a stranger, so it cannot by itself make code run.
        if named := [part for part in parts if isinstance(part, Reference)]:
            if code is None:
                raise InputError(
                    f"{folder}: it was taught with {named[0]}; give that file's folder with --code"
                )
        else:
            refuse_unused("the session names no file of yours", "--code")
        frozen = freeze(store, recipe)
    file = file or folder / f"policy-{frozen['revision']}.json"
    write_output(file, json.dumps(frozen), force)
    about = {"file": str(file), "revision": frozen["revision"], "policies": list(frozen["policies"])}
    click.echo(json.dumps(about) if as_json else f"Froze {', '.join(frozen['policies'])} in {file}")
