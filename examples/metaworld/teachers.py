"""Meta-World's own experts as scripted teachers. Each task has one, such as `pick_place` or `door_open`.

An expert works out where the hand should go next, and then steers there. That aim is the answer.
"""

import sys
from collections.abc import Mapping
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from metaworld.policies import ENV_POLICY_MAP

LOW, HIGH = (-0.6, 0.3, -0.1), (0.6, 1.1, 0.6)  # the bounds in session.yaml


def answer(expert: Any, state: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return where an expert would send the hand, and whether it would grip."""
    observation = np.zeros(39)
    for name, start in (("hand", 0), ("thing", 4), ("other", 11), ("goal", 36)):
        observation[start : start + 3] = state[name]
    observation[3] = state["opening"]
    with patch.object(sys.modules[type(expert).__module__], "move", _aim):
        *aim, grip = expert.get_action(observation)
    return "reach", {"to": np.clip(aim, LOW, HIGH), "grip": "shut" if grip > 0 else "open"}


def _aim(from_xyz: Any, to_xyz: Any, p: float) -> Any:
    return to_xyz


for _name, _expert in ENV_POLICY_MAP.items():
    globals()[_name.removesuffix("-v3").replace("-", "_")] = partial(answer, _expert())
