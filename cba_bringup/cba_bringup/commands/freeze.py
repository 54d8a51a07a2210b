"""`cba freeze`."""

import json
from pathlib import Path

import click

from cba_bringup.files import force_option, write_output
from cba_core.frozen import freeze
from cba_core.storage.store import Store


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False), required=False)
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print what was frozen as JSON.")
def command(folder: Path, file: Path | None, force: bool, as_json: bool) -> None:
    """Write a session's policies to FILE, for `cba run --frozen`.

    FILE is FOLDER/policy-REVISION.json unless given.
    """
    with Store.read(folder) as store:
        frozen = freeze(store)
    file = file or folder / f"policy-{frozen['revision']}.json"
    write_output(file, json.dumps(frozen), force)
    about = {"file": str(file), "revision": frozen["revision"], "policies": list(frozen["policies"])}
    click.echo(json.dumps(about) if as_json else f"Froze {', '.join(frozen['policies'])} in {file}")
