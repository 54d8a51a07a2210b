"""Options that several commands share, and the rule that none is ignored in silence."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from cba_core.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])

accept_option = click.option(
    "--accept-changes",
    is_flag=True,
    default=None,
    help="Go on although a feature's source or a primitive has changed since the lessons were given.",
)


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


def pairs(_context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    """The callback of a repeatable KEY=VALUE option."""
    if bad := [text for text in given if "=" not in text]:
        raise InputError(f"{option.opts[0]}: expected {option.metavar}, got {bad[0]!r}")
    found = {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in given)}
    if len(found) < len(given):
        raise InputError(f"{option.opts[0]}: one name is given twice")
    return found or None


def conversion_options(command: Command) -> Command:
    for flag, metavar, about in (
        (
            "--derive",
            "FEATURE=EXPRESSION",
            "Rescale or fill in a feature from the old ones, as battery=battery/100.",
        ),
        ("--rename", "OLD=NEW", "A feature's or an action's new name."),
    ):
        command = click.option(flag, multiple=True, metavar=metavar, callback=pairs, help=about)(command)
    return command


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
