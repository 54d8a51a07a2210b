"""Building blocks for the schemas of `driver_options`."""

from typing import Any

NUMBER = {"type": "number"}
POSITIVE = {"type": "number", "exclusiveMinimum": 0}
SPEED = {"type": ["number", "string"]}  # or the name of a parameter
FLAG = {"type": "boolean"}
TEXT = {"type": "string"}


def record(*required: str, **properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "additionalProperties": False,
        "required": list(required),
        "properties": properties,
    }


def table(entry: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": entry}
