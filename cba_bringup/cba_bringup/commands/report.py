"""`cba report`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from cba_bringup.files import check_output, force_option, write_output
from cba_bringup.options import refuse_unused, say
from cba_core.errors import Failure, InputError, about
from cba_core.explain.session import explain
from cba_core.storage.store import FILE_NAME, Store
from cba_core.terminal.sheet import show
from cba_experiments.benchmarks.study import StudyFolder
from cba_experiments.reports.curves import curve_report
from cba_experiments.reports.history import History
from cba_experiments.reports.learned import learned
from cba_experiments.reports.page import Section, page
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
@click.option(
    "--figures",
    "kinds",
    multiple=True,
    type=click.Choice(["svg", "pdf"]),
    default=["svg"],
    help="How the figures of a cba bench --curve study are saved; repeatable.",
)
@click.option("--map", "over", nargs=2, metavar="X Y", help="The two features to draw the policy over.")
@force_option
@click.option("--json", "as_json", is_flag=True, help="Also print the figures as JSON.")
def command(
    folders: tuple[Path, ...],
    out: Path | None,
    by: str | None,
    without: tuple[str, ...],
    window: int,
    kinds: tuple[str, ...],
    over: tuple[str, str] | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write one HTML file with a session's figures, or compare several sessions.

    A session may still be running. A folder of sessions stands for all of them.
    """
    studies = [StudyFolder(folder) for folder in folders]
    if curved := [study for study in studies if any("checkpoint" in row for row in study.rows()[:1])]:
        if len(folders) > 1:
            raise InputError(f"{curved[0].path}: a study with curves is reported on alone")
        refuse_unused("a study with curves compares its own arms", "--by", "--without", "--window", "--map")
        _report_curves(curved[0], out or folders[0] / "report.html", kinds, force, as_json)
        return
    refuse_unused("only a study from cba bench --curve has figures to save", "--figures")
    if bad := [label for label in without if "=" not in label]:
        raise InputError(f"--without: expected KEY=VALUE, got {bad[0]!r}")
    histories = [_read(session) for study in studies for session in _sessions(study)]
    sources = [history.id for history in histories]
    labels = [{f"{key}={value}".casefold() for key, value in traits(h).items()} for h in histories]
    unwanted = {label.casefold() for label in without}
    say(f"--without {label} leaves out no session." for label in sorted(unwanted.difference(*labels)))
    histories = [history for history, has in zip(histories, labels, strict=True) if not unwanted & has]
    if not histories:
        raise InputError("--without leaves no session to report on")
    out = out or (folders[0] if len(folders) == 1 else Path()) / "report.html"
    if len(histories) == 1 and by is None:
        text = session_report(histories[0], window, _policy(histories[0], over or ()))
        figures = histories[0].figures()
    else:
        refuse_unused("a comparison shows no accuracy over time, and no policy", "--window", "--map")
        by, groups = group(histories, by)
        text = study_report(by, groups)
        figures = {
            "by": by,
            "groups": {name: [h.figures() for h in members] for name, members in groups.items()},
        }
    write_output(out, text, force, sources)
    click.echo(json.dumps(figures | {"report": str(out)}) if as_json else f"Wrote {out}")


def _report_curves(study: StudyFolder, out: Path, kinds: tuple[str, ...], force: bool, as_json: bool) -> None:
    check_output(out, force, sources=[study.id])
    with about(str(study.table)):
        sections, charts, differences = curve_report(study.rows())
    (folder := out.parent / "figures").mkdir(exist_ok=True)
    files = {folder / f"{name}.{kind}": chart for name, chart in charts.items() for kind in kinds}
    for file, chart in files.items():
        write_output(file, chart.svg if file.suffix == ".svg" else chart.saved("pdf"), force, [study.id])
    write_output(out, page("Learning curves", study.path.resolve().name, sections), force, [study.id])
    if as_json:
        click.echo(
            json.dumps({"differences": differences, "figures": list(map(str, files)), "report": str(out)})
        )
    else:
        show([sheet for section in sections for sheet in section.sheets])
        click.echo(f"Wrote {out}, and {len(files)} figures in {folder}")


def _sessions(study: StudyFolder) -> list[Path]:
    folder = study.path
    if (folder / FILE_NAME).exists():
        return [folder]
    listed = [folder / row["folder"] for row in study.rows() if row.get("folder")]
    return list(dict.fromkeys([*sorted(path.parent for path in folder.glob(f"*/{FILE_NAME}")), *listed])) or [
        folder
    ]


def _policy(history: History, over: Sequence[str]) -> list[Section]:
    """The rest of a report is still worth having when the policy cannot be fitted here."""
    with Store.read(history.folder) as store:
        try:
            explained = explain(store)
        except (InputError, Failure) as error:
            say([f"The policy is left out: {error}"])
            return []
    return [learned(explained, over)]


def _read(folder: Path) -> History:
    with Store.read(folder) as store:
        return History(store)
