"""The units that cba can convert between. Any other unit is only a word, which equals itself."""

import math
import re
from typing import NamedTuple

ANGLE, LENGTH = "angle", "length"


class Unit(NamedTuple):
    """A unit measures one `quantity`, and is `size` times that quantity's base unit."""

    quantity: str
    size: float


_SPELLINGS = {
    Unit(ANGLE, 1.0): "rad radian radians",
    Unit(ANGLE, math.pi / 180): "deg degree degrees °",
    Unit(ANGLE, math.tau): "rev turn turns",
    Unit(LENGTH, 1.0): "m metre metres meter meters",
    Unit(LENGTH, 1e3): "km",
    Unit(LENGTH, 1e-2): "cm",
    Unit(LENGTH, 1e-3): "mm",
    Unit(LENGTH, 0.0254): "in inch inches",
    Unit(LENGTH, 0.3048): "ft foot feet",
    Unit("time", 1.0): "s sec second seconds",
    Unit("time", 1e-3): "ms",
    Unit("time", 60.0): "min minute minutes",
    Unit("time", 3600.0): "h hour hours",
    Unit("mass", 1.0): "kg",
    Unit("mass", 1e-3): "g",
    Unit("length/time", 0.44704): "mph",
    Unit("angle/time", math.tau / 60): "rpm",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_TEMPERATURES = {f"{prefix}{scale}": scale for scale in "CFK" for prefix in ("", "°", "deg")}
_RATE = re.compile(r"(.+?)\s*/\s*(.+?)(\^2|²|2)?")


def unit_named(text: str) -> Unit | None:
    """Return the unit that a text such as `cm` or `deg/s` names, or None if it is not known."""
    if text in _UNITS:
        return _UNITS[text]
    rate = _RATE.fullmatch(text)
    if rate is None or rate[1] not in _UNITS or rate[2] not in _UNITS:
        return None
    above, below = _UNITS[rate[1]], _UNITS[rate[2]]
    power = 2 if rate[3] else 1
    return Unit("/".join([above.quantity, *[below.quantity] * power]), above.size / below.size**power)


def factor(source: str, target: str) -> float | None:
    """Return what turns a number in one unit into the other, or None if nothing is known to."""
    if source == target:
        return 1.0
    old, new = unit_named(source), unit_named(target)
    if old is None or new is None or old.quantity != new.quantity:
        return None
    return old.size / new.size


def are_other_temperatures(one: str, other: str) -> bool:
    """Return whether these are two scales of temperature, which no factor turns into each other."""
    scales = {_TEMPERATURES.get(unit) for unit in (one, other)}
    return len(scales) == 2 and None not in scales
