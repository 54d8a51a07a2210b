"""In which frame and at which time a message says that something was seen."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cba_aibo_bridge.ros.fields import follow
from cba_aibo_bridge.ros.interfaces import fields_of
from cba_aibo_bridge.ros.supplier import stamp_of


class Seen(NamedTuple):
    """The header of a pose.

    Args:
        frame: Its frame. That is empty for the fixed frame, and None if a header should have named one.
        stamp: When it was true, or 0 for now.
    """

    frame: str | None = ""
    stamp: float = 0.0


FIXED = Seen()


def along(message: Any, path: list[str]) -> list[Any]:
    """Return the parts of a message on the way to a field, the innermost first."""
    return [follow(message, path[:length]) for length in range(len(path), -1, -1)]


def seen_in(parts: list[Any], frame: str | None) -> Seen:
    """Return what the first headers of some parts say. `frame` is for a message that names none."""
    stamped = [part for part in parts if hasattr(part, "header")]
    unnamed = frame if frame is not None or stamped else ""
    # Such a marker moves with its frame.
    is_locked = any(getattr(part, "frame_locked", False) for part in stamped)
    return Seen(
        next(filter(None, (part.header.frame_id for part in stamped)), unnamed),
        0.0 if is_locked else next(filter(None, map(stamp_of, stamped)), 0.0),
    )


def stamps_in(message: Any) -> Iterator[float]:
    """Yield a message's stamp or, if it has none, those of its parts."""
    if stamp := stamp_of(message):
        yield stamp
        return
    for name in fields_of(message):
        value = getattr(message, name)
        yield from filter(None, map(stamp_of, value if isinstance(value, list) else [value]))
