"""`cba import`."""

import json
from collections.abc import Collection
from pathlib import Path

import click

from cba_bringup.bag_options import bag_in, bag_options
from cba_bringup.options import accept_option, conversion_options, layout_options, refuse_unused, say
from cba_core.config.packaged import open_session
from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.readiness.conditions import keep_conditions
from cba_core.storage.bags import read_bag
from cba_core.storage.compatibility import check_resumable, drivers_of, register_session, remembered
from cba_core.storage.conversion import Conversion
from cba_core.storage.field_record import FieldRecord, Standstill, read_field_record, stored_standstills
from cba_core.storage.import_export import Source
from cba_core.storage.log import Log
from cba_core.storage.meaning import meanings_of, stored_meanings
from cba_core.storage.store import Store, holds_session
from cba_core.storage.tables import Layout


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--session", help="The session file or packaged name that FOLDER will run; needed if it is new."
)
@layout_options
@conversion_options
@accept_option
@bag_options
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(
    folder: Path,
    file: Path,
    session: str | None,
    label: str | None,
    columns: tuple[str, ...],
    rename: dict[str, str] | None,
    derive: dict[str, str] | None,
    accept_changes: bool | None,
    robot: str,
    remap: dict[str, str] | None,
    every: float,
    clock_offset: float | None,
    as_json: bool,
) -> None:
    """Add demonstrations from a CSV file, a bag, a frozen policy or another session's folder to a session.

    Either every row is taken or none is. Rows that the session already has are left out, and a row of its
    export whose action was edited relabels that demonstration. The states of a field record, from
    `cba deploy`, become spot checks.
    """
    new = given = None
    if holds_session(folder):
        with Store.read(folder) as store:
            tasks, robots, drivers = store.tasks(), store.get("robots", {}), store.get("drivers", {})
            meanings = stored_meanings(store)
            if session:
                given = open_session(session, remembered(store) | {"accept_changes": accept_changes})
                say(accepted := check_resumable(store, given))
                meanings |= meanings_of(given)
                drivers = {name: driver for name, driver in drivers_of(given).items() if name in robots}
                # The rows may be for what the task has gained.
                if accepted or any(tasks.get(name, task) != task for name, task in given.policies.items()):
                    new, tasks, robots = given, tasks | given.policies, robots | given.robot_policies
    elif session:
        new = given = open_session(session)
        tasks, robots, drivers = new.taught, new.robot_policies, drivers_of(new)
        meanings = meanings_of(new)
    else:
        raise InputError(f"{folder}: not a session folder; to make one, say what it teaches with --session")
    if file.suffix.casefold() == ".json" and (field := read_field_record(file, tasks, say)) is not None:
        refuse_unused("a field record has no columns", "--label", "--columns", "--rename", "--derive")
        with about(str(file)):
            own = _of_policies(field.standstills, tasks)
        return _add_field_record(folder, new, own, as_json)
    bag = bag_in(file, robot, remap, every, clock_offset)
    recorded = (
        read_bag(bag, {name: tasks[name] for name in robots.values()}, robots, drivers) if bag else None
    )
    conversion = Conversion(tasks.values(), rename or {}, derive or {})
    source = Source(file, tasks, robots, Layout(label, columns), conversion, recorded)
    source.check_meanings(meanings, bool(accept_changes))
    if new:
        # A bad file must not leave a half-made session behind.
        source.check()
    with Store.write(folder) as store:
        if new:
            register_session(store, new)
        if given:
            keep_conditions(store, given)
        log = Log(store.entries())
        merge = source.add_to(store, log)
    say(source.notes)
    relabelled = merge.added.pop("relabel", 0)
    totals, added = log.counts + merge.added, merge.added.total()
    counts = {"imported": added, "already_present": merge.present, "relabelled": relabelled}
    counts |= {"demonstrations": totals["demonstration"], "corrections": totals["correction"]}
    counts |= recorded.counts if recorded else {}
    said = f"Imported {added}{f' and relabelled {relabelled}' * bool(relabelled)}; {merge.present} were already there."
    return click.echo(json.dumps(counts | {"inputs": totals.total()}) if as_json else said)


def _of_policies(standstills: list[Standstill], policies: Collection[str]) -> list[Standstill]:
    """A robot that has served several files has one record for them all."""
    own = [one for one in standstills if one.policy in policies]
    if others := sorted({one.policy for one in standstills} - {*policies}):
        if not own:
            raise InputError(unknown("policy", others[0], policies))
        say([f"Left out the states of {', '.join(others)}, which this session does not teach."])
    return own


def _add_field_record(folder: Path, new: Session | None, field: list[Standstill], as_json: bool) -> None:
    with Store.write(folder) as store:
        if new:
            register_session(store, new)
            keep_conditions(store, new)
        record = FieldRecord(store.tasks(), stored_standstills(store))
        record.merge(field)
        store.set(field=list(map(vars, record.standstills)))
    count = len(record.standstills)
    click.echo(
        json.dumps({"spot_checks": count})
        if as_json
        else f"The session has {count} states from the field. Each is offered once as a spot check."
    )
