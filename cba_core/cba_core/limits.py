"""Stated limits. Input past one is refused."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cba_core.errors import InputError

ROBOTS = 500
FEATURES = 256
COLUMNS = 2 * FEATURES + 16
ACTIONS = 27  # one key each
PARAMETERS = 16  # of an action
OBJECTS, ATTRIBUTES = 100, 16  # in a list, and of each
STATEMENTS = 200  # rules and defined features
STATEMENT_SECONDS = 0.1  # that they may take in one decision, when every list is full
NAME_LENGTH = 128
TEXT_LENGTH = 3000  # of a statement or a choice in an input
MAGNITUDE = 1e30
SESSION_FILE_BYTES = 256 * 1024
DATA_FILE_BYTES = 64 * 1024 * 1024
DEMONSTRATIONS = 500_000  # in a session: each node holds them all, at about 1 KiB each
PICTURES = 5_000  # lessons with one, from one bag
INPUTS_PER_SECOND = 200
ROS_NAME = "[A-Za-z](_?[A-Za-z0-9]){0,40}"
# Joiners are part of emoji and of Persian or Indic words, and tags spell a flag. After ASCII they would only hide.
_JOINERS = re.compile("(?<=[^\\0-\x7f])[\u200c\u200d]|(?<=\U0001f3f4)[\U000e0020-\U000e007e]+\U000e007f")


def check_ros_name(name: str) -> str:
    """The one rule for the name of a session or a robot. It is stricter than ROS's, and needs no ROS."""
    if not re.fullmatch(ROS_NAME, name):
        raise InputError(
            f"{name!r} is not a ROS name: use up to 41 letters, digits and single underscores, a letter first"
        )
    return name


def is_printable(text: str) -> bool:
    """Return whether text is safe to show. Joined emoji are, and controls or overrides of direction are not."""
    if text.isprintable():
        return True
    # An unassigned character may be an emoji that is newer than this Python.
    return all(
        character.isprintable() or unicodedata.category(character) in ("Cn", "Zs")
        for character in without_joiners(text)
    )


def without_joiners(text: str) -> str:
    """Return a text without the invisible characters that rightly join its emoji or its letters."""
    return _JOINERS.sub("", text)


def check_name(kind: str, name: object) -> None:
    if not isinstance(name, str) or not name or name != name.strip() or not is_printable(name):
        raise InputError(f"{kind} name {name!r}: expected printable text with no space at either end")
    if len(name) > NAME_LENGTH:
        raise InputError(f"{kind} name {name[:20]!r}...: longer than {NAME_LENGTH} characters")


def check_names(kind: str, names: Sequence[str], limit: int) -> None:
    if not 1 <= len(names) <= limit:
        raise InputError(f"a task needs 1 to {limit} {kind}s, got {len(names)}")
    # CSV files are matched without regard to case, so names must differ by more than that.
    name, count = Counter(name.casefold() for name in names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{kind} {name!r} is listed twice")


def read_limited(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(error.strerror) from None
    if len(content) > most_bytes:
        limit = f"{most_bytes // 2**20} MiB" if most_bytes >= 2**20 else f"{most_bytes // 2**10} KiB"
        raise InputError(f"larger than the limit of {limit}")
    return content
