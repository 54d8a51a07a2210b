"""A marker that deletes others is an order to RViz, and no object."""

from copy import copy
from typing import Any

_DELETE, _DELETE_ALL = 2, 3


def is_marker(message: Any) -> bool:
    return hasattr(message, "DELETEALL")


def deletes(marker: Any) -> bool:
    return marker.action in (_DELETE, _DELETE_ALL)


def without_deleted(message: Any) -> Any:
    """Return an array with only the markers that are left when it has been carried out in order."""
    markers = getattr(message, "markers", None)
    if not (markers and is_marker(markers[0]) and any(map(deletes, markers))):
        return message
    left: list[Any] = []
    for marker in markers:
        left = [one for one in left if not _removes(marker, one)] if deletes(marker) else [*left, marker]
    kept = copy(message)
    kept.markers = left
    return kept


def _removes(order: Any, marker: Any) -> bool:
    if order.action == _DELETE_ALL:
        return order.ns in ("", marker.ns)
    return bool((order.ns, order.id) == (marker.ns, marker.id))
