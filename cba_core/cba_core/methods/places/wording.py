"""Says a reading as a person would, as in "10 cm above the puck"."""

import math
from collections.abc import Sequence

from cba_core.arrays import Array
from cba_core.kinds.digits import in_full, rounded
from cba_core.kinds.point import AXES, Point
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.candidates import Candidates, Reading
from cba_core.methods.places.readings import NONE

_NOTHING = 0.3  # of the tolerance, under which an offset is not mentioned
_SIDES = (("behind", "in front of"), ("to the right of", "to the left of"), ("below", "above"))


def length_in_words(length: float, kind: Point) -> str:
    """Return a length to the digits that the tolerance needs, in centimetres if it is under a metre."""
    in_centimetres = kind.unit == "m" and abs(length) < 1
    factor, unit = (100, "cm") if in_centimetres else (1, kind.unit)
    decimals = math.ceil(-math.log10(factor * kind.within / 2) - 1e-9)
    return f"{in_full(round(length * factor, max(decimals, 0)))} {unit}"


def the(anchor: Anchor) -> str:
    return f"one of the {anchor.title}" if anchor.listed and not anchor.parameter else f"the {anchor.title}"


def reading_in_words(candidates: Candidates, row: int, offset: Array) -> str:
    """Return where a reading sends the robot, in words that can follow "go"."""
    reading, kind = candidates.rows[row], candidates.kind
    shift = offset[: kind.size].tolist()
    anchors = [candidates.anchors[at] for at in reading.origins[: kind.size]]
    if reading.towards != NONE:
        parts = [
            _on_a_line(candidates, reading, shift),
            *_by_axes(anchors, shift, [2][: kind.size - 2], kind),
        ]
    elif reading.is_plain and reading.origins[0]:
        parts = [_beside(anchors[0], shift, kind, reading.turned, reading.origins[0] == candidates.mover)]
    elif reading.origins[0] == reading.origins[1] != 0:
        over = _beside(anchors[0], shift[:2], kind, False, reading.origins[0] == candidates.mover)
        parts = [over.replace("to the", "over the", 1) if over == f"to {the(anchors[0])}" else over]
        parts += _by_axes(anchors, shift, [2], kind)
    elif reading.is_plain:
        parts = [
            f"to the fixed place {kind.describe([*shift, *[0.0] * 3, 1.0][: len(kind.parts)]).partition(', turned')[0]}"
        ]
    else:
        parts = ["to " + ", ".join(_by_axes(anchors, shift, range(kind.size), kind))]
    return ", ".join([*parts, *_facing(candidates, reading, offset)])


def _is_nothing(length: float, kind: Point) -> bool:
    return abs(length) < _NOTHING * kind.within


def _beside(anchor: Anchor, shift: Sequence[float], kind: Point, turned: bool, is_robot: bool) -> str:
    """Return an offset from one anchor. The world's axes have no names that all robots share, but for height."""
    told = [(axis, x) for axis, x in enumerate(shift) if not _is_nothing(x, kind)]
    if not told:
        return "nowhere" if is_robot else f"to {the(anchor)}"
    parts = []
    for axis, x in told:
        length = length_in_words(abs(x), kind)
        if turned or (axis == 2 and not is_robot):
            parts.append(f"{length} {_SIDES[axis][x > 0]}")
        elif axis == 2:
            parts.append(f"{length} {'up' if x > 0 else 'down'} from")
        else:
            parts.append(f"{length} in {'+' if x > 0 else '-'}{AXES[axis]} from")
    *first, last = parts
    listed = ", ".join(part.removesuffix(" from").removesuffix(" of") for part in first)
    return f"{listed}{' and ' if first else ''}{last} {the(anchor)}"


def _by_axes(
    anchors: Sequence[Anchor], shift: Sequence[float], axes: Sequence[int], kind: Point
) -> list[str]:
    parts = []
    for axis in axes:
        anchor, x = anchors[axis], shift[axis]
        if anchor.column < 0:
            parts.append(f"{'at a height of' if axis == 2 else f'{AXES[axis]} ='} {length_in_words(x, kind)}")
        elif axis == 2:
            side = (
                "level with"
                if _is_nothing(x, kind)
                else f"{length_in_words(abs(x), kind)} {_SIDES[2][x > 0]}"
            )
            parts.append(f"{side} {the(anchor)}")
        else:
            more = "" if _is_nothing(x, kind) else f" {'+' if x > 0 else '-'} {length_in_words(abs(x), kind)}"
            parts.append(f"the {AXES[axis]} of {the(anchor)}{more}")
    return parts


def _on_a_line(candidates: Candidates, reading: Reading, shift: Sequence[float]) -> str:
    kind = candidates.kind
    start, end = the(candidates.anchors[reading.origins[0]]), the(candidates.anchors[reading.towards])
    along, across = shift[:2]
    if reading.between:
        share = 0.5 + along / candidates.readings.length
        text = (
            f"halfway between {start} and {end}"
            if _is_nothing(along, kind)
            else f"{share:.0%} of the way from {start} to {end}"
        )
    else:
        text = f"{length_in_words(abs(along), kind)} from {start}, {'towards' if along > 0 else 'away from'} {end}"
    if _is_nothing(across, kind):
        return text
    return f"{text}, {length_in_words(abs(across), kind)} to the {'left' if across > 0 else 'right'} of that line"


def _facing(candidates: Candidates, reading: Reading, offset: Array) -> list[str]:
    if not candidates.kind.orientation:
        return []
    degrees = f"{rounded(round(math.degrees(math.atan2(offset[4], offset[3]))), 1)}°"
    if reading.facing == NONE and reading.towards != NONE:
        return [f"turned {degrees} from that line"]
    at = reading.origins[0] * reading.turned if reading.facing == NONE else reading.facing
    return [f"turned {degrees} from {the(candidates.anchors[at])}" if at else f"turned to {degrees}"]
