"""A fitted model as JSON values. Nothing is pickled, and reading runs no code but the classes named here."""

import base64
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from cba_core.methods import circles, examples, gated
from cba_core.methods.baselines import fitted as baselines
from cba_core.methods.default import fitted as default
from cba_core.methods.default.committee import fitted as committee
from cba_core.methods.growth import fitted as growth
from cba_core.methods.objects import fitted as objects
from cba_core.methods.sight import fitted as sight
from cba_core.methods.stated import fitted as stated
from cba_core.methods.values import fitted as values
from cba_core.methods.values import headway
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.vision import album

# Their names and fields are part of the frozen format: add a class rather than change what one computes.
_CLASSES: dict[str, Any] = {
    name: value
    for module in (
        baselines,
        default,
        committee,
        growth,
        sight,
        album,
        objects,
        stated,
        values,
        headway,
        circles,
    )
    for name, value in vars(module).items()
    if is_dataclass(value) and value.__module__ == module.__name__
} | {"GatedModel": gated.GatedModel, "Standardiser": examples.Standardiser}
_TYPES = ("<f8", "<f4", "<i8")


class NotPlain(TypeError):
    """The model holds code, as a plugin's or a scikit-learn estimator's does."""


def to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        array = value.astype("<i8" if value.dtype.kind in "iu" else value.dtype.newbyteorder("<"))
        return {
            "array": array.dtype.str,
            "shape": array.shape,
            "bytes": base64.b64encode(array.tobytes()).decode(),
        }
    if _CLASSES.get(name := type(value).__name__) is type(value):
        return {
            "class": name,
            **{field.name: to_plain(getattr(value, field.name)) for field in fields(value)},
        }
    if isinstance(value, Choice):
        return {"action": value.action, "values": dict(value.values)}
    if isinstance(value, Task):
        return {"task": value.to_dict()}
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise NotPlain(name)


def from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(from_plain, value))
    if not isinstance(value, dict):
        return value
    if value.get("array") in _TYPES:
        return np.frombuffer(base64.b64decode(value["bytes"]), value["array"]).reshape(value["shape"])
    if value.keys() == {"action", "values"}:
        return Choice(**value)
    if "class" not in value:
        return Task.from_dict(value["task"])
    return _CLASSES[value["class"]](
        **{key: from_plain(item) for key, item in value.items() if key != "class"}
    )
