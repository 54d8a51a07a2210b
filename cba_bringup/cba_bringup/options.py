"""Options that several commands share, and the rule that none is ignored in silence."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from cba_core.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])


def layout_options(command: Command) -> Command:
    label = click.option(
        "--label", metavar="COLUMN", help="The column of actions: by default `action`, or the last."
    )
    columns = click.option(
        "--columns",
        metavar="A,B,...",
        callback=lambda _context, _option, text: tuple(map(str.strip, text.split(","))) if text else (),
        help="The names of the columns, for a file with no header row.",
    )
    return label(columns(command))


def refuse_unused(why: str, *flags: str) -> None:
    """Refuse the first of these options that the user gave."""
    context = click.get_current_context()
    for option in context.command.params:
        if (
            option.opts[0] in flags
            and context.get_parameter_source(option.name or "") is not ParameterSource.DEFAULT
        ):
            raise InputError(f"{option.opts[0]} would have no effect: {why}")


def say(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(note, err=True)
