"""What a teacher can say outright, in a session file or while teaching."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from cba_core.errors import InputError
from cba_core.task.expressions import Expression


@dataclass(frozen=True)
class Rule:
    """`Rule(when=…, do=…)` saves asking there. `Rule(when=…, never=…)` outranks all else."""

    when: str
    do: str = ""  # a choice, such as `brake` or `drive(steer=0)`
    never: str = ""  # an action, whatever its values
    stored: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.when, self.do, self.never)):
            raise InputError("a rule's 'when', 'do' and 'never' are text")
        if bool(self.do) == bool(self.never):
            raise InputError(f"the rule for {self.when!r} needs either 'do' or 'never'")
        Expression(self.when)

    def applies(self, names: Mapping[str, Any]) -> bool:
        """A condition that cannot be worked out, as for a division by zero, forbids but does not command."""
        try:
            return Expression(self.when).holds(names)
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
        Expression(self.expression)

    def value(self, names: Mapping[str, Any]) -> float:
        """NaN where it has none."""
        try:
            return float(Expression(self.expression)(names))
        except (InputError, TypeError, ValueError):
            return float("nan")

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
