"""Turns a fitted model into JSON values, and back.

Nothing is pickled, and no name in a file is imported. Reading builds only the classes in `methods/stored.py`.
"""

import base64
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.kinds.kind import Kind
from cba_core.methods.stored import STORED, Stored
from cba_core.task import Task
from cba_core.task.choice import Choice

_BY_CLASS = {stored.cls: stored for stored in STORED}
_BY_TAG = {stored.tag: stored for stored in STORED}
_BY_OLD_NAME = {stored.old_name: stored for stored in STORED if stored.old_name}
_ARRAY_TYPES = ("<f8", "<f4", "<i8")


class NotPlain(TypeError):
    """The model holds code, as a plugin's or a scikit-learn estimator's does."""


def to_plain(value: Any) -> Any:
    """Return a model, or any part of one, as JSON values. Raise `NotPlain` if it holds code."""
    if stored := _BY_CLASS.get(type(value)):
        fields = {name: to_plain(getattr(value, name)) for name in stored.fields}
        return {"tag": stored.tag, "version": stored.version, "fields": fields}
    if isinstance(value, np.ndarray):
        array = value.astype("<i8" if value.dtype.kind in "iu" else value.dtype.newbyteorder("<"))
        content = base64.b64encode(array.tobytes()).decode()
        return {"array": array.dtype.str, "shape": array.shape, "bytes": content}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Choice):
        return {"action": value.action, "values": dict(value.values)}
    if isinstance(value, Task):
        return {"task": value.to_dict()}
    if isinstance(value, Kind):
        return {"kind_of": to_plain(value.feature)}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise NotPlain(type(value).__name__)


def from_plain(value: Any) -> Any:
    """Return what `to_plain` was given, by this release or an earlier one."""
    if isinstance(value, list):
        return tuple(map(from_plain, value))
    if not isinstance(value, dict):
        return value
    if "tag" in value:
        return _built(_found(value["tag"], _BY_TAG), value["version"], value["fields"])
    if "class" in value:
        fields = {name: item for name, item in value.items() if name != "class"}
        return _built(_found(value["class"], _BY_OLD_NAME), 1, fields)
    if value.get("array") in _ARRAY_TYPES:
        return np.frombuffer(base64.b64decode(value["bytes"]), value["array"]).reshape(value["shape"])
    if "action" in value:
        return Choice(**value)
    if "kind_of" in value:
        return from_plain(value["kind_of"]).kind
    return Task.from_dict(value["task"])


def _found(name: str, table: dict[str, Stored]) -> Stored:
    if name not in table:
        raise InputError(
            f"its model has a part called {name!r:.60}, which this cba does not know. The file is damaged, or was "
            "written by a newer cba; upgrade cba to run it"
        )
    return table[name]


def _built(stored: Stored, version: int, plain_fields: dict[str, Any]) -> Any:
    if type(version) is not int or version < 1:
        raise ValueError(f"{stored.tag} has the version {version!r:.20}")
    if version > stored.version:
        raise InputError(
            f"its model has version {version} of the part {stored.tag!r}, and this cba reads up to version "
            f"{stored.version}; upgrade cba to run it"
        )
    fields = {name: from_plain(item) for name, item in plain_fields.items()}
    for upgrade in stored.upgrades[version - 1 :]:
        fields = upgrade(fields)
    return stored.cls(**fields)
