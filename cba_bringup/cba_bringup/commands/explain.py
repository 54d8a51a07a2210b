"""`cba explain`."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cba_core.explain.rules_sheet import rules_sheet
from cba_core.explain.session import explain, summary
from cba_core.sim.stored import final_verdict
from cba_core.storage.store import Store
from cba_core.terminal.sheet import show

_PERIOD = 2.0  # seconds between two lines of progress


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--json", "as_json", is_flag=True, help="Print the rules, their fidelity and the suspects as JSON."
)
@click.option(
    "--code",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    help="The folder of your session file. Your simulator is then run, to see what the policy meets.",
)
def command(folder: Path, as_json: bool, code: Path | None) -> None:
    """Say what a session's policy has learned, which lessons are doubtful, and whether it is ready."""
    with Store.read(folder) as store:
        with _progress() as tell:
            explained = explain(store, code=code, tell=tell)
        verdict = final_verdict(store, code)
    if as_json:
        click.echo(json.dumps(summary(explained) | {"ready": verdict.ready}))
    else:
        show([rules_sheet(explained)])
        click.echo(" ".join([verdict.summary, *verdict.missing]))


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Print the stage that was last told, now and then. A thread does so, since one fit can take many seconds."""
    stages = ["reading the lessons"]
    ended = threading.Event()

    def report() -> None:
        while not ended.wait(_PERIOD):
            click.echo(f"Explaining: {stages[-1]}", err=True)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield stages.append
    finally:
        ended.set()
        reporter.join()
