"""Draws a seat's screen in a terminal. Everything goes in as `Text`, so no name is read as markup."""

from functools import lru_cache

from rich.color import Color
from rich.console import Group, RenderableType
from rich.layout import Layout
from rich.style import Style
from rich.table import Table
from rich.text import Text

from cba_core.teacher.seat.screen import Screen
from cba_core.vision.picture import Picture

FRAME_ROWS = 10  # all but the lists, at the least
PICTURE_ROWS = 24
GRAVE = "bold white on red"
MILD = "bold black on yellow"


def _status(screen: Screen) -> Text:
    totals = screen["totals"]
    banner = screen["banner"]
    figures = "  answers {answers}  corrections {corrections}  steps alone {alone}\n".format(**totals)
    said = ["" if banner["text"] else screen["standing"][key] for key in ("results", "readiness", "others")]
    return Text.assemble(
        (totals["name"], "bold"),
        figures,
        (banner["text"], GRAVE if banner["grave"] else MILD),
        (" ".join(filter(None, said)), "dim"),
    )


def _list(title: str, rows: list[tuple[str, str]], current: int, height: int) -> RenderableType:
    table = Table.grid(padding=(0, 1))
    first = max(0, current - height + 2)
    for index, row in list(enumerate(rows))[first : first + height - 1]:
        cells = (">" if index == current else " ", *row)
        table.add_row(*(Text(cell, no_wrap=True) for cell in cells), style="bold" if index == current else "")
    return Group(Text(title, "dim"), table)


def _roster(screen: Screen, height: int) -> RenderableType:
    if decisions := screen["decisions"]:
        current = [decision["current"] for decision in decisions].index(True)
        return _list("Recent decisions", [(d["ago"], d["action"]) for d in decisions], current, height)
    doing = {item["robot"]: f"? {item['waited']}" for item in screen["queue"]}
    for robot in screen["fleet"]:
        doing.setdefault(robot["name"], robot["doing"])
    current = list(doing).index(screen["robot"]["name"]) if screen["robot"] else -1
    return _list(f"{len(screen['queue'])} of {len(doing)} waiting", list(doing.items()), current, height)


def _question(screen: Screen) -> Text:
    if (robot := screen["robot"]) is None:
        return Text("Waiting for robots.")
    phase = dict(screen["settings"]["phases"])[robot["phase"]].lower()
    settings = f" ({phase}, autonomy {robot['autonomy']:.0%}) "
    return Text.assemble(
        (robot["name"], "bold"),
        (settings, "dim"),
        robot["why"],
        (f" {robot['held'] or robot['because']}", "dim"),
    )


def _objects(screen: Screen) -> list[tuple[str, str]]:
    """Return a line for each object that an answer can name."""
    names = {row["of"]: row["options"] for row in screen["values"]["rows"] if row["of"]}
    return [
        (name, ", ".join(f"{column} {text}" for column, text in zip(table["columns"], texts, strict=True)))
        for table in screen["objects"]
        for name, texts in zip(names.get(table["id"], ()), table["rows"], strict=False)
    ]


def _senses(screen: Screen, height: int) -> RenderableType:
    rows, (now, *similar) = screen["senses"]["rows"], screen["senses"]["columns"][:3]
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="dim")
    table.add_column("senses", no_wrap=True)
    table.add_column(now, justify="right", style="bold", no_wrap=True)
    for action in similar:
        table.add_column(Text(f"≈ {action}"), justify="right", style="dim", overflow="ellipsis")
    lines = [*((row["name"], *row["texts"][:3]) for row in rows), *_objects(screen)]
    shown = len(lines) if len(lines) < height else max(0, height - 2)
    for line in lines[:shown]:
        table.add_row(*(Text(cell, no_wrap=True) for cell in line))
    hidden = len(lines) - shown
    return Group(table, Text(f"{hidden} more features: enlarge the terminal", MILD)) if hidden else table


@lru_cache(maxsize=4)
def _picture(uri: str, height: int) -> Text:
    """Two pixels to a character, at 4 by 3."""
    pixels = 255 * Picture.of(uri).resized(height * 8 // 3, 2 * height)
    text = Text(no_wrap=True)
    for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
        for top, bottom in zip(upper, lower, strict=True):
            text.append("▀", Style(color=Color.from_rgb(*top), bgcolor=Color.from_rgb(*bottom)))
        text.append("\n")
    return text


def _keys(text: Text, cap: str, label: str, style: str = "") -> None:
    text.append(f"[{cap}]\N{NO-BREAK SPACE}", "bold cyan")
    text.append(label.replace(" ", "\N{NO-BREAK SPACE}") + "  ", style)


def _actions(screen: Screen) -> Text:
    prompt = "Your answer: "
    text = Text(prompt) if screen["ready"] else Text(" " * len(prompt), "dim")
    for action in screen["actions"]:
        note = f" ({action['note']})" if action["note"] else ""
        _keys(
            text,
            f"{action['cap']} {action['button']}".strip(),
            action["name"] + note,
            "bold green" if note else "",
        )
    return text


def _values(screen: Screen) -> Text:
    text = Text()
    for row in screen["values"]["rows"]:
        words = f"{row['name']} {row['text']}".replace(" ", "\N{NO-BREAK SPACE}")
        text.append(words, "reverse" if row["current"] else "").append("  ")
    if screen["pointing"]:
        text.append(screen["pointing"]["words"], "dim")
    if screen["meanings"]:
        text.append(f"\n{screen['meanings']['text']}", "dim")
    return text


def _commands(screen: Screen) -> Text:
    text = Text(style="dim")
    for command in screen["commands"].values():
        if command["offered"]:
            _keys(text, command["cap"], command["label"])
    _keys(text, "Q", "Quit")
    return text


def draw(screen: Screen, height: int) -> Layout:
    middle = Layout()
    page = Layout()
    notice = (
        Text(screen["notice"]["message"], "yellow")
        if screen["notice"]
        else Text(screen["gamepad"] or screen["standing"]["goal"] or " ", "dim")
    )
    # Rows that the features leave go to the three texts that wrap. It is the same for every request of a task.
    wanted = max(len(screen["senses"]["rows"]) + len(_objects(screen)) + 1, 14 if screen["pictures"] else 8)
    value_rows = 3 if screen["pointing"] else 2 if screen["values"]["rows"] else 0
    values = [Layout(_values(screen), size=value_rows)] if value_rows else []
    free = height - FRAME_ROWS - value_rows
    extra = max(0, min(3, (free - wanted) // 3))
    rows = free - 3 * extra
    pictures = [_picture(one["uri"], max(1, min(rows, PICTURE_ROWS))) for one in screen["pictures"]]
    senses = [_senses(screen, rows)] if screen["senses"]["rows"] else []
    middle.split_row(Layout(_roster(screen, rows), size=24), *map(Layout, pictures), *map(Layout, senses))
    page.split_column(
        Layout(_status(screen), size=2 + extra),
        Layout(_question(screen), size=2 + extra),
        middle,
        Layout(_actions(screen), size=2),
        *values,
        Layout(notice, size=1 + extra),
        Layout(_commands(screen), size=3),
    )
    return page
