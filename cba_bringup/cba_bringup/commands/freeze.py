"""`cba freeze`."""

import json
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console

from cba_bringup.changed_decisions import changes_sheet
from cba_bringup.files import check_output, force_option, write_output
from cba_bringup.options import refuse_unused, say
from cba_core.config.policy_file import digest_of
from cba_core.config.session_file import with_references
from cba_core.errors import InputError
from cba_core.frozen import field_changes, freeze
from cba_core.plugins import Reference
from cba_core.sim.stored import final_test, has_own_simulator
from cba_core.skills import check_no_circle, improved_skills, with_skills_named
from cba_core.storage.field_record import stored_standstills
from cba_core.storage.store import Store
from cba_core.terminal.sheet import show


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False), required=False)
@click.option(
    "--code",
    type=click.Path(path_type=Path, file_okay=False, exists=True),
    help="The folder of your session file, if that names a simulator of your own, or a part as FILE.py:NAME.",
)
@force_option
@click.option("--json", "as_json", is_flag=True, help="Print what was frozen as JSON.")
def command(folder: Path, file: Path | None, code: Path | None, force: bool, as_json: bool) -> None:
    """Write a session's policies to FILE, for `cba deploy`, and say whether they are ready to run alone.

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
        elif not (store.get("subject", {}).get("code") or has_own_simulator(store)):
            refuse_unused("the session names no file of yours", "--code")
        with Console(stderr=True).status("Testing the policy"):
            verdict, passed = final_test(store, code)
        frozen = freeze(store, recipe, passed)
        field = stored_standstills(store)
        file = file or folder / f"policy-{frozen['revision']}.json"
        check_no_circle(store, file)
        if improved := improved_skills(store, recipe, passed):
            check_output(file, force)
        say([_rewrite(path, text) for path, text in improved.items()])
        frozen = with_skills_named(frozen, store, file, passed)
    write_output(file, json.dumps(frozen), force)
    changes = field_changes(frozen, field)
    if as_json:
        about = {"file": str(file), "revision": frozen["revision"], "policies": list(frozen["policies"])}
        since = {"field_states": len(field), "changes": list(map(asdict, changes))} if field else {}
        click.echo(json.dumps(about | {"ready": verdict.ready, "readiness": asdict(verdict)} | since))
        return
    show([changes_sheet(changes)] if changes else [])
    if field:
        click.echo(
            f"It differs from the deployed policy in {len(changes)} of {len(field)} states from the field."
        )
    click.echo(f"Froze {', '.join(frozen['policies'])} in {file}\n{verdict.summary}")
    for line in (*verdict.failures, *verdict.missing):
        click.echo(line)
    if not verdict.ready:
        click.echo("Until it is ready, a robot stands still at every close call.")


def _rewrite(skill: Path, text: str) -> str:
    """Give a taught skill its new lessons, keep the file as it was, and return what to say of that."""
    kept = skill.with_name(f"{skill.stem}.{digest_of(skill)[:8]}{skill.suffix}")
    write_output(kept, skill.read_bytes(), force=False)
    write_output(skill, text, force=True)
    return f"{skill} now has this session's lessons for it, for every job that uses it. It was kept as {kept.name}."
