"""How far a process may reach. DDS reads that once, so it is settled before there is a node to ask."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from cba_core.config.yaml_file import read_yaml
from cba_core.errors import InputError, about
from cba_core.nodes.network import (
    CONFINED,
    RANGE,
    inherited_environment,
    is_claimed,
    ros_environment,
    runs_confined,
    tuning,
)

_NETWORKS = ("localhost", "subnet")


def environment_for(arguments: Sequence[str], front_end: bool = False) -> dict[str, str]:
    """Return the variables under which a process with this command line must start ROS.

    The session decides. A shell that has sourced ROS says SUBNET, which is nobody's request.
    """
    parameters = dict(_parameters(arguments))
    given = dict(os.environ)
    if parameters.get("session"):
        reach = _reach_in(parameters)
        return ros_environment(reach.get("network") or "localhost", reach.get("peers") or ()) | tuning(given)
    # One of our commands has settled it already, or this is a program that belongs to no session.
    if CONFINED in given or not front_end:
        return inherited_environment(given)
    teacher = f"{_namespace(arguments)}/teacher"
    if runs_confined(teacher):
        return ros_environment() | tuning(given)
    if not is_claimed(teacher):
        given.pop(RANGE, None)
    return inherited_environment(given)


def _reach_in(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Read only `network` and `peers`. A bad session stays on this computer until its node reports the fault."""
    try:
        reach = {**read_yaml(Path(parameters["session"])), **json.loads(parameters.get("overrides") or "{}")}
    except (InputError, OSError, TypeError, ValueError):
        return {}
    peers = reach.get("peers") or []
    peers_are_valid = isinstance(peers, list) and all(isinstance(peer, str) for peer in peers)
    return reach if peers_are_valid and reach.get("network") in (None, *_NETWORKS) else {}


def _parameters(arguments: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """Yield the parameters on a ROS command line, in order. Of two with one name, the later counts."""
    for flag, text in pairwise(arguments):
        if flag in ("-p", "--param"):
            name, _, value = text.partition(":=")
            yield name.rpartition(":")[2], _unquoted(value)
        elif flag == "--params-file":
            with about(text):
                yield from _in_sections(read_yaml(Path(text)))


def _in_sections(section: Any) -> Iterator[tuple[str, Any]]:
    for key, value in section.items() if isinstance(section, dict) else ():
        if key == "ros__parameters" and isinstance(value, dict):
            yield from value.items()
        else:
            yield from _in_sections(value)


def _unquoted(value: str) -> str:
    """Return the text of a value, which ROS reads as YAML."""
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1].replace("''", "'")
    try:
        return str(json.loads(value)) if value.startswith('"') else value
    except ValueError:
        return value


def _namespace(arguments: Sequence[str]) -> str:
    rules = (text.partition(":=") for flag, text in pairwise(arguments) if flag in ("-r", "--remap"))
    return next((value for name, _, value in rules if name.endswith("__ns")), "").rstrip("/")
