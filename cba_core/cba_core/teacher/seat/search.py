"""Finds lessons by what the screen shows of them."""

import math
import operator
import re
from collections.abc import Callable, Iterator

from cba_core.errors import InputError, unknown
from cba_core.kinds.values import Unrecorded
from cba_core.storage.entries.lessons import Label
from cba_core.task.feature import Feature
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View

LessonFilter = Callable[[int, Label], bool]  # takes a lesson's row in the export, and the lesson
_COMPARISONS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_SIGN = re.compile(r"\s*([<>]=?|==?)\s*")
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
_OTHER_UNIT = r" (?:[mck]?m|m?s|rad|deg|degrees|°)(?: |$)"


def filters(view: View, search: str) -> Iterator[LessonFilter]:
    """Yield a filter for each word, and for each comparison such as `Room ahead < 0.4 m`. Raises InputError."""
    features = [feature for task in view.tasks.values() for feature in task.features]
    rest = " ".join(search.casefold().replace("\N{MINUS SIGN}", "-").split())
    while sign := _SIGN.search(rest):
        before = f" {rest[: sign.start()]}"
        after = rest[sign.end() :]
        names = {name.casefold(): f for f in features for name in (f.name, f.title)}
        name = max((name for name in names if before.endswith(f" {name}")), key=len, default=None)
        if name is None:
            raise InputError(unknown("reading", before.strip(), dict.fromkeys(f.title for f in features)))
        holds, rest = _comparison(names[name], sign[1], after)
        yield _of_feature(view, names[name].name, holds)
        yield from (_word(view, word) for word in before.removesuffix(name).split())
    yield from (_word(view, word) for word in rest.split())


def _comparison(feature: Feature, sign: str, text: str) -> tuple[Callable[[float], bool], str]:
    """Return what a value must meet, and the text that is left."""
    special = [*feature.codes.values(), *([] if feature.unseen is None else [feature.unseen])]
    words = {str(x).casefold(): code for x, code in feature.codes.items()}
    words |= {feature.describe(code).casefold(): code for code in special}
    word = max((word for word in words if f"{text} ".startswith(f"{word} ")), key=len, default=None)
    if word is not None and sign not in _COMPARISONS:
        return lambda value: value == words[word], text.removeprefix(word)
    unit = "°|degrees|deg" if feature.unit == "rad" else re.escape(feature.unit.casefold())
    named = [side.casefold() for side in feature.sides or ()]
    sides = "|".join(map(re.escape, named)) or "(?!)"
    if not (
        feature.kind.numeric
        and (
            number := re.match(rf"({_NUMBER})(?: ?(?:{unit}))?(?: ({sides}))?(?= |$)(?!{_OTHER_UNIT})", text)
        )
    ):
        shown = "degrees" if feature.unit == "rad" else feature.unit
        others = "".join(f", or = {feature.describe(code)}" for code in special)
        expected = f"a number in {shown}" if shown else "a number"
        raise InputError(f"{feature.title}: expected {expected}{others}")
    wanted = float(number[1].replace(",", "."))
    wanted = math.radians(wanted) if feature.unit == "rad" else wanted
    way = 2 * named.index(number[2]) - 1 if number[2] else 0  # `< 5 m behind` means behind, by less than that

    def holds(value: float) -> bool:
        if value == feature.unseen or way * value < 0 or not math.isfinite(wanted):
            return False
        value *= way or 1
        # Two values are equal if they are shown alike.
        return (
            _COMPARISONS[sign](value, wanted)
            if sign in _COMPARISONS
            else feature.describe(value) == feature.describe(wanted)
        )

    return holds, text[number.end() :]


def _of_feature(view: View, name: str, holds: Callable[[float], bool]) -> LessonFilter:
    def test(_: int, entry: Label) -> bool:
        value = dict(zip(view.tasks[entry.policy].names, entry.state, strict=False)).get(name)
        return value is not None and not isinstance(value, Unrecorded) and holds(value)

    return test


def _word(view: View, word: str) -> LessonFilter:
    """`#12` is a row of the export, and a robot's name means no other robot."""
    conflicts = set(view.fleet.conflicts)
    if re.fullmatch(r"#\d+", word):
        return lambda number, _: number == int(word[1:])
    if word.startswith("id:"):
        return lambda _, entry: entry.ref.casefold() == word[3:]
    if word in {robot.name.casefold() for robot in view.fleet.robots}:
        return lambda _, entry: entry.robot.casefold() == word

    def has(_: int, e: Label) -> bool:
        about = e.robot, e.action, e.kind, e.teacher, view.log.relabeller(e), wording.clock(e.time)
        flag = "conflict" if e.ref in conflicts else ""
        return word in " ".join([*about, flag]).casefold()

    return has
