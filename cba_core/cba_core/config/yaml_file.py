"""Reads a YAML file that a person wrote, and checks it against a schema."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.validators import extend
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from cba_core import limits
from cba_core.errors import InputError, unknown

_DEEPEST = 50  # brackets within each other. The scanner's time grows with the square of that.
_TYPE_WORDS = {
    "object": "keys with values",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def read_yaml(path: Path) -> Any:
    return parse_yaml(limits.read_limited(path, limits.SESSION_FILE_BYTES))


def read_own_yaml(path: Path) -> Any:
    """Read a file that comes with cba. Every node does as it starts, and looking for mistakes doubles the time."""
    return YAML(typ="safe").load(path)


def parse_yaml(content: bytes) -> Any:
    """Parse as YAML 1.2, where `no` and `on` are words, `1e-3` is a number and a repeated key is an error."""
    try:
        depth = 0
        for token in YAML(typ="safe", pure=True).scan(content):
            depth += (token.id in ("[", "{")) - (token.id in ("]", "}"))
            if depth > _DEEPEST:
                raise RecursionError
            if getattr(token, "plain", False):
                _refuse_invisible(token.value, token.start_mark.line)
        return _plain(YAML(typ="safe", pure=True).load(content), (), iter(range(limits.SESSION_FILE_BYTES)))
    except MarkedYAMLError as error:
        mark, began = error.problem_mark or error.context_mark, error.context_mark or error.problem_mark
        _refuse_invisible(
            "".join(content.decode("utf-8-sig", "ignore").split("\n")[began.line :][:1]), began.line
        )
        problem = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise InputError(f"line {mark.line + 1}: {problem}") from None
    except YAMLError as error:
        raise InputError(f"not UTF-8 text: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError("nested too deeply") from None
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from None


def _refuse_invisible(text: str, line: int) -> None:
    """Text pasted from a page or a document brings no-break and zero-width spaces. In quotes they may be meant."""
    for character in limits.without_joiners(text):
        if character != " " and unicodedata.category(character) in ("Zs", "Cf"):
            raise InputError(
                f"line {line + 1}: there is an invisible character, "
                f"U+{ord(character):04X} {unicodedata.name(character, '')}; delete it, or type a plain space"
            )


def _plain(value: Any, where: tuple[Any, ...], allowance: Any) -> Any:
    """Copy into JSON's types. The allowance stops aliases from expanding without end."""
    if next(allowance, None) is None:
        raise InputError("its aliases expand to too many values")
    if isinstance(value, dict):
        return {str(key): _plain(item, (*where, key), allowance) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, (*where, index), allowance) for index, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{_key(where)}expected a finite number, got {value}")
    return value if value is None or isinstance(value, str | int | float) else str(value)


def check(data: Any, schema: Mapping[str, Any]) -> None:
    whole_numbers = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    errors = extend(Draft202012Validator, type_checker=whole_numbers)(schema).iter_errors(data)
    # A misspelt key also shows up as a missing one, and the misspelling is the better thing to say.
    if error := min(errors, key=lambda error: error.validator != "additionalProperties", default=None):
        raise InputError(_key(error.absolute_path) + _explain(error))


def _key(path: Iterable[Any]) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    return f"{key}: " if key else ""


def _explain(error: ValidationError) -> str:
    value, rule = error.instance, error.validator_value
    if error.validator == "additionalProperties":
        known = error.schema["properties"]
        return unknown("key", next(key for key in value if key not in known), known)
    if error.validator == "enum":
        return unknown("value", value, map(str, rule))
    if error.validator == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        expected = " or ".join(_TYPE_WORDS[kind] for kind in kinds)
        hint = "; put it in quotes" if "string" in kinds and isinstance(value, int | float) else ""
        return f"expected {expected}, got {'nothing' if value is None else repr(value)[:60]}{hint}"
    return str(error.message)
