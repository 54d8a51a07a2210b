"""Whether the reply of a service or an action says that it succeeded, and if not, why."""

import re
from typing import Any

from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.ros.interfaces import fields_of
from cba_core.errors import InputError, about
from cba_core.task.expressions import Expression

_CODE = re.compile(r"(^|_)(result|code|status|errors?|ok|succe\w+)$|^(missed|failed)_")
_WORDS = re.compile(r"(^|_)(message|msg|reason|detail|error|string|description|status|result)$")


class Judge:
    def __init__(self, name: str, kind: Any, success: str | bool | None) -> None:
        self._name, self._constants, fields = name, _constants(kind), kind.get_fields_and_field_types()
        self._codes = [field for field in fields if _CODE.search(field) and "string" not in fields[field]]
        if success is None and self._codes and "success" not in fields:
            raise InputError(
                f"its reply has the code {self._codes[0]!r}, so say what success is, as in "
                f'success: "{" and ".join(self._guess(kind(), code) for code in self._codes)}"'
            )
        default = "success" if "success" in fields else "true"
        with about("success"):
            self._success = Expression(default if success is None else str(success))
            self._success.check([*fields, *self._constants])
            if not self._success.names and not self._success.holds({}):
                raise InputError("it never holds")

    def _guess(self, empty: Any, code: str) -> str:
        value = getattr(empty, code)
        if isinstance(value, bool) or hasattr(value, "__len__"):
            return code if isinstance(value, bool) else f"len({code}) == 0"
        inner = next(iter(fields_of(value)), "")
        constants = _constants(type(value)) if inner else self._constants
        good = (name for name in constants if re.search("(^|_)(SUCCESS(FUL)?|NONE|OK)$", name))
        name = next(good, "")
        return f"{code}.{inner} == {constants.get(name, 0)}" if inner else f"{code} == {name or 0}"

    def __call__(self, reply: Any, succeeded: bool = True) -> None:
        """Raise Failed unless the reply shows success. `succeeded` is the status of an action's goal."""
        named = {
            name: _plain(getattr(reply, name)) for name in self._success.names if name in fields_of(reply)
        }
        try:
            if succeeded and self._success.holds(self._constants | named):
                return
            reason = self._reason(reply, [*self._codes, *named])
        except InputError as error:
            reason = f"success: {error}"
        raise Failed(f"{self._name} failed: {reason:.200}" if reason else f"{self._name} failed")

    def _reason(self, reply: Any, codes: list[str]) -> str:
        """Return why a skill failed, in its server's own words and codes."""
        values = {name: getattr(reply, name) for name in fields_of(reply)}
        words = [x for name, x in values.items() if isinstance(x, str) and _WORDS.search(name)]
        told = (
            _told(name, values[name], self._constants) for name in dict.fromkeys(codes) if name != "success"
        )
        return " ".join("; ".join(filter(None, dict.fromkeys([*words, *told]))).split())


def _constants(kind: type) -> dict[str, Any]:
    values = {name: getattr(kind, name) for name in vars(type(kind)) if name.isupper() and name[0] != "_"}
    return {name: value for name, value in values.items() if not name.endswith("__DEFAULT")}


def _told(name: str, value: Any, constants: dict[str, Any]) -> str:
    if fields := fields_of(value):
        inner = (_told(f"{name}.{part}", getattr(value, part), _constants(type(value))) for part in fields)
        return ", ".join(filter(None, inner))
    if isinstance(value, str):
        return value
    if hasattr(value, "__len__"):
        return f"{len(value)} {name}" if len(value) else ""
    meant = [constant for constant, code in constants.items() if code == value and type(code) is type(value)]
    return f"{name} {value}" + f" ({' or '.join(meant)})" * bool(meant)


def _plain(value: Any) -> Any:
    if fields := fields_of(value):
        return {name: _plain(getattr(value, name)) for name in fields}
    return list(map(_plain, value)) if hasattr(value, "__len__") and not isinstance(value, str) else value
