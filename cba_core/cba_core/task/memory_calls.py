"""The functions of the expression language that look into a robot's past.

An expression is evaluated on one state, so it cannot look back by itself. `Memory` works out the value of each such
call while the robot runs, and the expression finds that value under the call's `key`.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from cba_core.enums import TextEnum
from cba_core.task.syntax import Syntax

IT = "it"  # This names the object in what is remembered of each object of a list.


class Recall(TextEnum):
    """The name of a function that remembers."""

    DID = "did"  # whether an action has been done
    EVER = "ever"  # whether a condition has held
    TIMES = "times"  # how often an action has been done, or a condition has begun to hold
    SINCE = "since"  # the seconds since an action was done, or a condition held
    CHANGE = "change"  # of a number, since the last action began
    LAST_ACTION = "last_action"
    LAST_OUTCOME = "last_outcome"


RECALLS = frozenset(map(str, Recall))
_TAKES = {
    Recall.DID: "an action in quotes, and perhaps its object or category, as in did('serve', station)",
    Recall.EVER: "one condition, as in ever(battery < 20). For an action, use did('dock')",
    Recall.TIMES: "one condition, or an action in quotes and perhaps its object or category",
    Recall.SINCE: "one condition, or an action in quotes and perhaps its object or category",
    Recall.CHANGE: "one number, as in change(distance)",
    Recall.LAST_ACTION: "nothing",
    Recall.LAST_OUTCOME: "nothing",
}


@dataclass(frozen=True)
class MemoryCall:
    """One call of a function that remembers.

    Args:
        key: Its text, with `it` in the place of its object.
        function: What it remembers.
        argument: The text of its condition or number, if it has one.
        action: The action that it is about, if it is about one.
        word: The category that the action must have been given, if any.
        variable: What its expression calls the object that it is about, if it is about one.
        of_list: The list of that object. It is empty for `it`, whose list is the one that has the attribute.
    """

    key: str
    function: Recall
    argument: str = ""
    action: str = ""
    word: str | None = None
    variable: str = ""
    of_list: str = ""

    @classmethod
    def read(cls, syntax: Syntax, node: ast.Call, loops: Mapping[str, ast.expr]) -> "MemoryCall":
        """Return the call at `node`. `loops` has what each loop around it runs over, by the loop's variable."""
        assert isinstance(node.func, ast.Name)
        function = Recall(node.func.id)
        variable, of_list = _object_of(syntax, node, loops)
        key = _text(syntax, node, variable)
        action, *rest = [_word(argument) for argument in node.args] or [None]
        names_its_object = bool(rest) and variable != "" and syntax.source(node.args[1]) == variable
        if action is not None and function in (Recall.DID, Recall.TIMES, Recall.SINCE):
            if not rest or (len(rest) == 1 and (names_its_object or rest[0] is not None)):
                return cls(key, function, "", action, rest[0] if rest else None, variable, of_list)
        elif function in (Recall.LAST_ACTION, Recall.LAST_OUTCOME):
            if not node.args:
                return cls(key, function)
        elif action is None and len(node.args) == 1 and function is not Recall.DID:
            return cls(key, function, _text(syntax, node.args[0], variable), "", None, variable, of_list)
        raise syntax.fault(node, f"{function} takes {_TAKES[function]}")


def is_key(name: str) -> bool:
    """Return whether a feature's name is the text of a call, as it is if the task has added that feature."""
    return name.partition("(")[0] in RECALLS and name.endswith(")")


def _word(node: ast.expr) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _object_of(syntax: Syntax, node: ast.Call, loops: Mapping[str, ast.expr]) -> tuple[str, str]:
    """Return the name of the object that a call is about, and of its list."""
    used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} & {IT, *loops}
    if len(used) > 1:
        raise syntax.fault(node, "a memory can be about only one object")
    variable = next(iter(used), "")
    if variable not in loops:
        return variable, ""
    listed = loops[variable]
    if not isinstance(listed, ast.Name) or listed.id in loops:
        raise syntax.fault(listed, "to remember something of each object, loop over a whole list by its name")
    return variable, listed.id


def _text(syntax: Syntax, node: ast.expr, variable: str) -> str:
    """Return a part as it was written, but with `it` for the variable."""
    uses = [part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id == variable]
    return syntax.replaced(dict.fromkeys(uses, IT), node)
