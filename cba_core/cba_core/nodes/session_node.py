"""The base of every node that reads the session file."""

import json
import os
import uuid
from collections.abc import Collection
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from cba_core.config.session_file import load_session
from cba_core.errors import InputError, unknown
from cba_core.nodes.fleet_node import FleetNode
from cba_core.nodes.network import CONFINED, claim, claim_confined, is_local


class SessionNode(FleetNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._claims = [claim(self.get_fully_qualified_name())]
        if os.environ.get(CONFINED):
            self._claims.append(claim_confined(self.get_fully_qualified_name()))
        self.boot_id = uuid.uuid4().hex[:8]
        path = self.fixed("session", "", "Path of the session file.")
        overrides = self.fixed("overrides", "{}", "JSON object of session keys that win over the file's.")
        if not path:
            raise InputError(f"{name}: set the parameter 'session' to a session file")
        try:
            clock = {"use_sim_time": True} if self.get_parameter("use_sim_time").value else {}
            self.session = load_session(path, json.loads(overrides) | clock)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}: parameter 'overrides': {error}") from None
        if is_local(self.session.network, self.session.peers) and not os.environ.get(CONFINED):
            raise InputError(
                f"{name}: {path} keeps its session on this computer, but ROS was started for a network; "
                "give this process one session file"
            )

    def fixed(self, name: str, default: Any, description: str) -> Any:
        """Declare a parameter that is read once, at start."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def chosen_robots(self, available: Collection[str], kind: str, description: str) -> list[str]:
        """Declare the parameter `robots`, which picks some of those available or, if empty, all."""
        listed = self.fixed("robots", "", description)
        robots = listed.split(",") if listed else list(available)
        if strangers := [robot for robot in robots if robot not in available]:
            raise InputError(unknown(kind, strangers[0], available))
        return robots

    def claim(self, name: str) -> None:
        """Refuse to start if another process on this machine has this name in the session."""
        self._claims.append(claim(f"{self.get_namespace().rstrip('/')}/{name}"))
