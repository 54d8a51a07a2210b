"""Checks on the options that a session file gives a domain."""

from cba_core.errors import InputError


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name}: expected a number from {low} to {high}, got {value!r}")
