"""The two kinds of failure that users are told about without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

# A `sys.exit(0)` in a simulator must not pass for a command that has succeeded.
USERS_FAULTS = (Exception, SystemExit)


class InputError(ValueError):
    """Something that the user gave is wrong. Commands exit with status 2."""


class Failure(RuntimeError):
    """The input was right, but the work could not be done. Commands exit with status 1."""


class TooFewLessons(Failure):
    """A model cannot be fitted yet. Its robots go on asking."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is not known, with the nearest match or else the choices."""
    choices = list(known)
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(str(name).lower(), by_lower, n=1):
        return f"unknown {kind} {name!r}; did you mean {by_lower[close[0]]!r}?"
    return f"unknown {kind} {name!r}; expected one of: {', '.join(choices) or '(none)'}"


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put a file or key in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
