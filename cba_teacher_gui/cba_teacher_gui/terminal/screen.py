"""The terminal teacher's screen. Everything goes in as `Text`, so no name is read as markup."""

from __future__ import annotations

from rich.console import Group, RenderableType
from rich.layout import Layout
from rich.table import Table
from rich.text import Text

from cba_teacher_gui import wording
from cba_teacher_gui.terminal.seat import Seat
from cba_teacher_gui.view import View

HELP = (
    "x stop all  u undo  c correct  t take over  ↑↓ select  Esc queue  q quit\n"
    "p pause  n new episode  ! never ask  +/- autonomy"
)
FRAME_ROWS = 10  # all but the lists
GRAVE, MILD = "bold white on red", "bold black on yellow"


def _status(view: View) -> Text:
    if not view.connected:
        return Text(" No connection to the teacher node. x still stops each robot. ", GRAVE)
    control, fleet = view.control, view.fleet
    key = " Press r to release." if control.stopped else " Press p to resume." if control.holds else ""
    steps = sum(robot.steps for robot in fleet.robots)
    alone = sum(robot.autonomous_steps for robot in fleet.robots) / (steps or 1)
    totals = f"answers {fleet.demonstrations}  corrections {fleet.corrections}  steps alone {alone:.0%}"
    warning = f"{wording.hold(control)}{key} {fleet.problem}".strip()
    return Text.assemble(
        (view.session.get("name", "cba"), "bold"),
        f"  {totals}\n",
        (warning, MILD if not control.stopped else GRAVE),
    )


def _list(title: str, rows: list[tuple[str, ...]], current: int, height: int) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    first = max(0, current - height + 2)
    for index, row in list(enumerate(rows))[first : first + height - 1]:
        cells = (">" if index == current else " ", *row)
        table.add_row(*(Text(cell, no_wrap=True) for cell in cells), style="bold" if index == current else "")
    return Group(Text(title, "dim"), table)


def _roster(seat: Seat, height: int) -> RenderableType:
    if seat.past:
        decisions: list[tuple[str, ...]] = [
            (f"{past.age:.0f} s", past.step.action + (f" → {past.corrected}" if past.corrected else ""))
            for past in seat.pasts
        ]
        return _list("Recent decisions", decisions, seat.index, height)
    doing = {item.request.robot: f"? {item.waited:.0f} s" for item in seat.waiting}
    for robot in seat.view.fleet.robots:
        doing.setdefault(robot.name, wording.doing(robot))
    current = list(doing).index(seat.name) if seat.name in doing else -1
    return _list(f"{len(seat.waiting)} of {len(doing)} waiting", list(doing.items()), current, height)


def _question(seat: Seat) -> Text:
    if seat.past:
        what = f"did {seat.past.step.action} {seat.past.age:.0f} s ago. What should it have done?"
    elif seat.item:
        what = f"asks. {wording.why(seat.item.request)}"
    elif seat.robot:
        what = f"is not asking. Phase {seat.robot.phase}, autonomy {seat.robot.autonomy:.0%}."
    else:
        what = "Waiting for robots."
    return Text.assemble((seat.name, "bold"), " " if seat.name else "", what)


def _readings(seat: Seat, height: int) -> RenderableType:
    record = seat.past.step if seat.past else seat.item.request if seat.item else seat.robot
    values = wording.readings(seat.task, record.state) if record else []
    if not values or seat.task is None:
        return Text()
    similar = seat.item.similar[:2] if seat.item else ()
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="dim")
    table.add_column("senses", no_wrap=True)
    table.add_column("then" if seat.past else "now", justify="right", style="bold", no_wrap=True)
    for entry in similar:
        table.add_column(Text(f"≈ {entry.action}"), justify="right", style="dim", overflow="ellipsis")
    columns = [wording.readings(seat.task, entry.state) for entry in similar]
    shown = len(values) if len(values) < height else max(0, height - 2)
    for row in zip(seat.task.names[:shown], values, *columns, strict=False):
        table.add_row(*(Text(cell, no_wrap=True) for cell in row))
    hidden = len(values) - shown
    return Group(table, Text(f"{hidden} more features: enlarge the terminal", MILD)) if hidden else table


def _actions(seat: Seat, ready: bool) -> Text:
    text = Text("Your answer: " if ready else " " * len("Your answer: "), "" if ready else "dim")
    for action, key in seat.task.keys.items() if seat.task else ():
        text.append(f"[{'Space' if key == ' ' else key}]\N{NO-BREAK SPACE}", "bold cyan").append(
            f"{action}  "
        )
    if seat.item and seat.item.request.suggestion:
        text.append(f"\n[Enter] its suggestion, {seat.item.request.suggestion}", "bold green")
    return text


def draw(seat: Seat, notice: str, *, ready: bool, height: int) -> Layout:
    middle = Layout()
    middle.split_row(
        Layout(_roster(seat, height - FRAME_ROWS), size=24), Layout(_readings(seat, height - FRAME_ROWS))
    )
    page = Layout()
    page.split_column(
        Layout(_status(seat.view), size=2),
        Layout(_question(seat), size=2),
        middle,
        Layout(_actions(seat, ready), size=3),
        Layout(Text(notice, "yellow"), size=1),
        Layout(Text(HELP, "dim"), size=2),
    )
    return page
