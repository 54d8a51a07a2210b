"""`cba report`."""

import json
from pathlib import Path

import click

from cba_bringup.files import force_option, write_output
from cba_bringup.options import refuse_unused, say
from cba_core.errors import InputError
from cba_core.storage.store import FILE_NAME, Store
from cba_experiments.reports.history import History
from cba_experiments.reports.session_report import session_report
from cba_experiments.reports.study_report import group, study_report, traits


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", type=click.Path(path_type=Path, dir_okay=False), help="By default, report.html in the folder."
)
@click.option("--by", metavar="LABEL", help="Compare by this label, or by method, policy, robots or domain.")
@click.option("--without", multiple=True, metavar="KEY=VALUE", help="Leave out sessions with this label.")
@click.option("--window", type=click.IntRange(1), default=15, help="Answers over which accuracy is measured.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Also print the figures as JSON.")
def command(
    folders: tuple[Path, ...],
    out: Path | None,
    by: str | None,
    without: tuple[str, ...],
    window: int,
    force: bool,
    as_json: bool,
) -> None:
    """Write one HTML file with a session's figures, or compare several sessions.

    A session may still be running. A folder of sessions stands for all of them.
    """
    if bad := [label for label in without if "=" not in label]:
        raise InputError(f"--without: expected KEY=VALUE, got {bad[0]!r}")
    histories = [_read(session) for folder in folders for session in _sessions(folder)]
    sources = [history.id for history in histories]
    labels = [{f"{key}={value}".casefold() for key, value in traits(h).items()} for h in histories]
    unwanted = {label.casefold() for label in without}
    say(f"--without {label} leaves out no session." for label in sorted(unwanted.difference(*labels)))
    histories = [history for history, has in zip(histories, labels, strict=True) if not unwanted & has]
    if not histories:
        raise InputError("--without leaves no session to report on")
    out = out or (folders[0] if len(folders) == 1 else Path()) / "report.html"
    if len(histories) == 1 and by is None:
        page = session_report(histories[0], window)
        figures = histories[0].figures()
    else:
        refuse_unused("a comparison shows no accuracy over time", "--window")
        by, groups = group(histories, by)
        page = study_report(by, groups)
        figures = {
            "by": by,
            "groups": {name: [h.figures() for h in members] for name, members in groups.items()},
        }
    write_output(out, page, force, sources)
    click.echo(json.dumps(figures | {"report": str(out)}) if as_json else f"Wrote {out}")


def _sessions(folder: Path) -> list[Path]:
    inside = (
        [] if (folder / FILE_NAME).exists() else sorted(path.parent for path in folder.glob(f"*/{FILE_NAME}"))
    )
    return inside or [folder]


def _read(folder: Path) -> History:
    with Store.read(folder) as store:
        return History(store)
