"""Writes a session file for an environment, with its spaces spelt out."""

import json
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cba_core.task.episode import Episode
from cba_sim.own.gym import GymnasiumBodies, PettingZooTeam

# Its ids are modules, such as `mpe2.simple_spread_v3`, or else begin with one of its families.
_PETTINGZOO = re.compile(r"_v\d+(:\w+)?$|^(atari|butterfly|classic|sisl)/")
_HEAD = """\
# Rename the features and actions as you like, but keep their order. Check the file with `cba check`.
domain: {domain}
simulated: true  # nothing real can move, so the policy may be tested in the background
options:
  id: {id}
  make: {{}}  # arguments for the environment
  seconds: 0.1  # that one step takes on the screen
"""
_NO_SUCCESS = """\
episode:
  # Until you replace this, no episode succeeds. It may use the features, info, reward, terminated and truncated,
  # as in "not info.crashed" or "reward > 200".
  success: "false"
"""


def session_text(id: str, folder: Path) -> str:
    kind = PettingZooTeam if _PETTINGZOO.search(id) else GymnasiumBodies
    team = kind.team(folder, {"id": id})
    robots = [f"robot{number + 1}" for number in range(team)] if isinstance(team, int) else team
    domain = kind(robots, {}, folder, Episode(success="false"), True, id)
    tasks = {robot: domain.task(robot).to_dict() for robot in robots}
    text = _HEAD.format(domain=kind.library, id=json.dumps(id))
    if len({task["name"] for task in tasks.values()}) == 1:
        text += _task(tasks[robots[0]], "")
    else:
        text += "robots:\n" + "".join(
            f"  - name: {robot}\n{_task(task, '    ')}" for robot, task in tasks.items()
        )
    if domain.judge.threshold is None:
        return text + _NO_SUCCESS
    judged = kind(robots, {}, folder, Episode(), False, id)
    return text + "".join(f"# {line}\n" for line in textwrap.wrap(f"{judged.ending} {judged.advice}", 110))


def _task(task: Mapping[str, Any], indent: str) -> str:
    lines = ["task:", f"  name: {_flow(task['name'])}", '  goal: ""  # what the teacher is to teach']
    for key in ("features", "actions", "rules"):
        lines += [f"  {key}:"] * bool(task[key]) + [f"    - {_flow(item)}" for item in task[key]]
    return "".join(f"{indent}{line}\n" for line in lines)


def _flow(value: Any) -> str:
    """Return a value as one line of YAML, without what is left at its default."""
    if isinstance(value, Mapping):
        given = {
            key: x
            for key, x in value.items()
            if x is not None and x is not False and x not in ("", "private")
        }
        return "{" + ", ".join(f"{key}: {_flow(x)}" for key, x in given.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    plain = isinstance(value, str) and value.isidentifier() and value.lower() not in ("true", "false", "null")
    return value if plain else json.dumps(value)
