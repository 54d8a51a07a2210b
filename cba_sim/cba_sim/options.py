"""Checks on the options that a session file gives a domain."""

from collections.abc import Sequence

from cba_core.errors import InputError


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name}: expected a number from {low} to {high}, got {value!r}")


def check_team(domain: str, robots: Sequence[str], size: int) -> None:
    if len(robots) != size:
        raise InputError(f"robots: {domain} takes exactly {size}, got {len(robots)}")
