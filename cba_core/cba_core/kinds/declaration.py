"""What a task may say about a feature, an attribute of an object or a parameter."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from cba_core.kinds.computed import Computed
from cba_core.kinds.values import Word

_WORDING = ("label", "words", "sides")  # These fields change nothing that a robot does.


@dataclass(frozen=True)
class Declaration:
    """The fields that `Feature` documents. A kind is built from them."""

    name: str
    low: float | None = None
    high: float | None = None
    categories: Sequence[Word] | None = None
    unit: str = ""
    source: str = "private"
    unseen: float | None = None  # the value that stands for "not seen"
    compute: Computed | None = None
    capacity: int | None = None  # the count at which there is no room for this robot
    label: str = ""  # what a teacher is shown in place of the name
    image: bool = False  # its value is a picture
    encoder: str = ""  # of its pictures: a model on the hub, or a folder; empty for the default
    type: str = ""  # the name of a kind of your own, registered under `cba.kinds`
    each: Sequence[Any] | None = None  # its value is a list of objects, which have these features
    most: int | None = None  # objects in the list
    words: Sequence[str] | None = None  # what a teacher is shown for each category
    sides: Sequence[str] | None = None  # what a teacher is shown in place of a minus, and of a plus
    wraps: bool | None = None  # its range is a circle; None leaves that to its range and unit
    tolerance: float | None = None  # within which two values count as the same
    position: Sequence[str] | None = None  # the attributes that say where an object is
    point: int | None = None  # its value is a point with so many coordinates
    orientation: str | None = None  # of a point: "yaw" or "quaternion"

    def without_wording(self) -> dict[str, Any]:
        """Return every field that can change what a robot does."""
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name not in _WORDING}

    @property
    def kind_name(self) -> str:
        if self.type or self.point is not None:
            return self.type or "point"
        return "picture" if self.image else "list" if self.each is not None else "number"

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def is_count(self) -> bool:
        return self.compute is not None and self.compute.op == "count"

    @property
    def remembers(self) -> bool:
        return self.compute is not None and self.compute.remembers

    @property
    def range(self) -> tuple[float | None, float | None]:
        return self.low, self.high

    @property
    def range_text(self) -> str:
        low, high = ("unbounded" if bound is None else f"{bound:.15g}" for bound in self.range)
        return f"{low} to {high} {self.unit}".strip()
