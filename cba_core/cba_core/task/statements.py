"""What a teacher can say outright, in a session file or while teaching."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from cba_core.errors import InputError
from cba_core.kinds.angle import Direction
from cba_core.task.doubt import Unsure
from cba_core.task.expressions import Expression, FirstFormatNames, Names
from cba_core.task.functions import Between, between

# A definition that cannot be worked out has this NaN. It is told from an unseen value by its identity.
_UNDEFINED = float("nan")


def _without_undefined(names: Names) -> Names:
    """Return the names such that using a definition that could not be worked out fails, as its text would."""
    for value in names.values():
        if value is _UNDEFINED:
            return {name: value for name, value in names.items() if value is not _UNDEFINED}
    return names


@dataclass(frozen=True)
class Rule:
    """Something that a teacher knows outright about one action.

    Args:
        when: The condition, as an expression.
        do: The choice to take there without asking, such as `brake` or `drive(steer=0)`.
        never: The action never to take there, whatever its values. This outranks all else.
        adopted: Whether it was learned for where no stated rule decides, and so comes after those.
        stored: Whether it was accepted before, so that stricter checks do not refuse it now.
    """

    when: str
    do: str = ""
    never: str = ""
    adopted: bool = field(default=False, kw_only=True)
    stored: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.when, self.do, self.never)):
            raise InputError("a rule's 'when', 'do' and 'never' are text")
        if not isinstance(self.adopted, bool):
            raise InputError("a rule's 'adopted' is true or false")
        if bool(self.do) == bool(self.never):
            raise InputError(f"the rule for {self.when!r} needs either 'do' or 'never'")
        _ = self._condition

    @property
    def text(self) -> str:
        """The text of its condition."""
        return self.when

    @property
    def title(self) -> str:
        return f"the rule for {self.do}" if self.do else f"the rule against {self.never}"

    @cached_property
    def _condition(self) -> Expression:
        return Expression(self.when)

    def applies(self, names: Names) -> bool:
        """Return whether it applies. A condition that cannot be worked out forbids, but does not command."""
        try:
            if self.never:
                return self._condition.may_hold(_without_undefined(names))
            if type(names) is FirstFormatNames:
                return self._condition.may_hold(names)
            return self._condition.holds(names)
        except InputError:
            return bool(self.never)

    def __str__(self) -> str:
        return f"When {self.when}: {self.do or f'never {self.never}'}"


@dataclass(frozen=True)
class Definition:
    """A feature that is worked out from the others. Lessons do not store it, so old ones have it too."""

    name: str
    expression: str
    stored: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier():
            raise InputError(f"{self.name!r}: expected a name of letters, digits and underscores")
        if not isinstance(self.expression, str):
            raise InputError(f"{self.name}: expected an expression as text")
        _ = self._parsed

    @property
    def text(self) -> str:
        """The text of its expression."""
        return self.expression

    @property
    def title(self) -> str:
        return f"the definition of {self.name}"

    @cached_property
    def _parsed(self) -> Expression:
        return Expression(self.expression)

    def value(self, names: Names) -> float:
        """Return its value, or NaN where it has none."""
        first_format = type(names) is FirstFormatNames
        try:
            value = self._parsed(_without_undefined(names))
            number = value if isinstance(value, Direction) else float(value)
        except (InputError, TypeError, ValueError):
            return math.nan if first_format else _UNDEFINED
        if first_format or math.isnan(number) or (known := self._known(names)) == number:
            return number
        # A number that is in doubt is still `seen`.
        if math.isnan(known) and type(known) is not Between and type(value) is not bool:
            known = between(-math.inf, math.inf)
        return Unsure.of(number, known)

    def _known(self, names: Names) -> float:
        """Return what a `do` rule may assume of its value."""
        try:
            known = self._parsed.known_value(names)
            return known if type(known) is Between else float(known)
        except (InputError, TypeError, ValueError):
            return math.nan

    def __str__(self) -> str:
        return f"{self.name} = {self.expression}"


Statement = Rule | Definition


def as_json(said: Statement) -> str:
    return json.dumps({key: text for key, text in asdict(said).items() if text and key != "stored"})


def stored_statement(text: str) -> Statement:
    """Return a statement from a log. It was accepted once, so stricter checks do not refuse it now."""
    return replace(statement(text), stored=True)


def statement(text: str) -> Statement:
    """Return the statement for what `as_json` gave."""
    try:
        parts = json.loads(text) | {"stored": False}
        return Definition(**parts) if "name" in parts else Rule(**parts)
    except (json.JSONDecodeError, RecursionError, TypeError):
        raise InputError(
            f"expected JSON with 'when' and 'do' or 'never', or with 'name' and 'expression', got {text!r:.60}"
        ) from None
