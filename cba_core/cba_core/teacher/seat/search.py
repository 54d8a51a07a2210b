"""Finds lessons by what the screen shows of them."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from cba_core.errors import InputError, unknown
from cba_core.kinds.values import Unrecorded
from cba_core.methods.stated.fitted import overruling
from cba_core.storage.entries.lessons import LABELS, Label
from cba_core.task.feature import Feature
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View

ValueTest = Callable[[Any], bool]
_ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
_SIGN = r" ?([<>]=?|[=!]=|=|:) ?"
_END = r"(?=[ ,;]|$)"
_BETWEEN = re.compile(r"(?:[ ,;·]|and(?= |$))*")
_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:e[-+]?\d+)?"
_OTHER_UNIT = r" (?:[mck]?m|m?s|rad|deg|degrees|°)(?: |$)"


class Search:
    """Reads words and comparisons such as `Room ahead < 0.4 m`, all of which a lesson must match.

    Raises InputError for a part that it cannot understand, so that "0 found" always means that there is none.
    """

    def __init__(self, view: View, text: str) -> None:
        self.features: set[str] = set()  # the names of those that are compared
        self._view = view
        self._lessons = [lesson for lesson in view.log.labels.values() if lesson.policy in view.tasks]
        self._named = {
            _plain(name): f
            for task in view.tasks.values()
            for f in task.features
            for name in (f.name, f.title)
        }
        self._tests: list[Callable[[Label], bool]] = []
        rest = _plain(text)
        while rest := _BETWEEN.sub("", rest, count=1):
            rest = self._read_part(rest)

    def finds(self, lesson: Label) -> bool:
        return all(test(lesson) for test in self._tests)

    def _read_part(self, text: str) -> str:
        """Add the test for what a text begins with, and return the rest."""
        if (name := _longest(self._named, text, _SIGN)) and (sign := re.match(_SIGN, text[len(name) :])):
            rest = text[len(name) + sign.end() :]
            _refuse_ambiguous(self._named[name], name, rest)
            return self._read_comparison(self._named[name], sign[1], rest)
        choices = {self._action(lesson) for lesson in self._lessons}
        word = _longest(choices, text) or re.split(r"[ ,;]", text)[0]
        if word in ("or", "not"):
            raise InputError(
                f"The search has no “{word}”. A lesson must match every part, and != means “is not”."
            )
        if test := self._word_test(word.removeprefix("(").removesuffix(")") if word not in choices else word):
            self._tests.append(test)
            return text[len(word) :]
        raise InputError(self._not_understood(word, text))

    def _not_understood(self, word: str, text: str) -> str:
        if name := _longest(self._named, text):
            return f"Say what {self._named[name].title} should be, with <, > or =."
        titles = dict.fromkeys(feature.title for feature in self._named.values())
        if sign := re.search(_SIGN, text):
            return unknown("reading", text[: sign.start()], titles)
        return f"“{word}” is no robot, action, teacher or reading of these lessons."

    def _read_comparison(self, feature: Feature, sign: str, text: str) -> str:
        values = {lesson.ref: self._value(lesson, feature.name) for lesson in self._lessons}
        holds, rest = _comparison(feature, sign, text, (x for x in values.values() if x is not None))
        self.features.add(feature.name)
        self._tests.append(
            lambda one: values[one.ref] is not None and holds(values[one.ref]) != (sign == "!=")
        )
        return rest

    def _value(self, lesson: Label, name: str) -> Any:
        return dict(zip(self._view.tasks[lesson.policy].names, lesson.state, strict=False)).get(name)

    def _action(self, lesson: Label) -> str:
        return _plain(self._view.tasks[lesson.policy].describe(lesson.action))

    def _word_test(self, word: str) -> Callable[[Label], bool] | None:
        """A robot's name means no other robot, and an action's name no other action."""
        view = self._view
        conflicts = set(view.fleet.conflicts)
        if re.fullmatch(r"#\d+", word):
            return lambda lesson: view.log.numbers[lesson.ref] == int(word[1:])
        if word.startswith("id:"):
            return lambda lesson: lesson.ref.casefold() == word[3:]
        if word in {robot.name.casefold() for robot in view.fleet.robots}:
            return lambda lesson: lesson.robot.casefold() == word
        actions = [_plain(action) for task in view.tasks.values() for action in task.actions]
        if word in actions:
            return lambda lesson: _plain(view.tasks[lesson.policy].action(lesson.action).name) == word
        if word == "conflict":
            return lambda lesson: lesson.ref in conflicts
        if word == "overruled":
            return lambda one: bool(overruling(view.log.told(view.tasks[one.policy]), one.state, one.action))

        def has(one: Label) -> bool:
            who = wording.teachers(view.log, one)
            about = one.robot, one.action, self._action(one), one.kind, who, wording.clock(one.time)
            return word in " ".join(about).casefold()

        is_known = any(word in known for known in (*actions, *LABELS)) or any(map(has, self._lessons))
        return has if is_known else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("\N{MINUS SIGN}", "-").split())


def _refuse_ambiguous(feature: Feature, name: str, text: str) -> None:
    """Refuse a number at the start of a text if it could be read in two ways."""
    if grouped := re.match(r"[-+]?[1-9]\d{0,2},\d{3}(?!\d)", text):
        raise InputError(
            f"Write {grouped[0].replace(',', '')} or {grouped[0].replace(',', '.')}, whichever you mean."
        )
    # An expression calls a feature by its name and takes radians, while the screen has its label and degrees.
    bare = re.match(rf"{_NUMBER}(?![\d.,]| ?(?:°|deg))", text)
    may_be_radians = bare and 0 < abs(float(bare[0].replace(",", "."))) <= math.tau
    if feature.unit == "rad" and name != _plain(feature.title) and may_be_radians:
        raise InputError(f"The search takes angles in degrees, so write {feature.name} with ° or deg.")


def _longest(starts: Iterable[str], text: str, followed_by: str = _END) -> str:
    """Return the longest of `starts` with which a text begins, or else nothing."""
    fitting = (one for one in starts if text.startswith(one) and re.match(followed_by, text[len(one) :]))
    return max(fitting, key=len, default="")


def _comparison(feature: Feature, sign: str, text: str, values: Iterable[Any]) -> tuple[ValueTest, str]:
    """Return what a value must meet, and the text that is left. Two values are equal if they are shown alike."""
    special = [*feature.codes.values(), *([] if feature.unseen is None else [feature.unseen])]
    words = {_plain(str(word)): feature.describe(code) for word, code in feature.codes.items()}
    written = [*special, *(x for x in values if isinstance(x, Unrecorded) or not feature.kind.numeric)]
    words |= {_plain(shown): shown for shown in map(feature.describe, written)}
    if sign not in _ORDERS and (word := _longest(words, text)):
        return lambda value: feature.describe(value) == words[word], text.removeprefix(word)
    if not feature.kind.numeric:
        raise InputError(
            f"{feature.title} is not one number. It is found only by all that a lesson shows of it."
        )
    if found := _number_comparison(feature, sign, text):
        return found
    unit = "degrees" if feature.unit == "rad" else feature.unit
    others = "".join(f", or = {feature.describe(code)}" for code in special)
    raise InputError(f"{feature.title}: expected {f'a number in {unit}' if unit else 'a number'}{others}")


def _number_comparison(feature: Feature, sign: str, text: str) -> tuple[ValueTest, str] | None:
    unit = "°|degrees|deg" if feature.unit == "rad" else re.escape(feature.unit.casefold())
    unit = unit if feature.capacity is None else f"of {feature.capacity}"
    named = [side.casefold() for side in feature.sides or ()]
    sides = "|".join(map(re.escape, named)) or "(?!)"
    number = re.match(rf"({_NUMBER})(?: ?(?:{unit}))?(?: ({sides}))?{_END}(?!{_OTHER_UNIT})", text)
    if not number:
        return None
    wanted = float(number[1].replace(",", "."))
    wanted = math.radians(wanted) if feature.unit == "rad" else wanted
    way = 2 * named.index(number[2]) - 1 if number[2] else 0  # `< 5 m behind` means behind, by less than that

    def holds(value: Any) -> bool:
        if isinstance(value, Unrecorded) or value == feature.unseen or not math.isfinite(wanted):
            return False
        if sign not in _ORDERS:
            return feature.describe(value) == feature.describe(wanted * (way or 1))
        return way * value >= 0 and bool(_ORDERS[sign](value * (way or 1), wanted))

    return holds, text[number.end() :]
