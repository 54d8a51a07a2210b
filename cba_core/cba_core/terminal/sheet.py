"""A table of text, and how numbers are written in one."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def show(sheets: Sequence[Sheet]) -> None:
    """Print the tables. Into a pipe or a file, they are written as Markdown."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    for sheet in sheets:
        table = Table(*sheet.columns, box=box.SIMPLE_HEAD if console.is_terminal else box.MARKDOWN)
        for row in sheet.rows:
            table.add_row(*row)
        console.print(sheet.title, style="bold")
        console.print(table)
        if sheet.note:
            console.print(sheet.note, end="\n\n")


def count(value: float) -> str:
    return f"{value:,.0f}"


def share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 or 0.99 < value < 1 else f"{value:.0%}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
