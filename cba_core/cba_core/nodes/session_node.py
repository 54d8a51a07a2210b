"""The base of every node that reads the session file."""

import json
import uuid
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor

from cba_core.errors import InputError
from cba_core.nodes.lean import LeanNode
from cba_core.nodes.network import claim
from cba_core.session_file import load_session


class SessionNode(LeanNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._claims = [claim(self.get_fully_qualified_name())]
        self.boot_id = uuid.uuid4().hex[:8]
        path = self.fixed("session", "", "Path of the session file.")
        overrides = self.fixed("overrides", "{}", "JSON object of session keys that win over the file's.")
        if not path:
            raise InputError(f"{name}: set the parameter 'session' to a session file")
        try:
            self.session = load_session(path, json.loads(overrides))
        except json.JSONDecodeError as error:
            raise InputError(f"{name}: parameter 'overrides': {error}") from None

    def fixed(self, name: str, default: Any, description: str) -> Any:
        """Declare a parameter that is read once, at start."""
        descriptor = ParameterDescriptor(description=description, read_only=True)
        return self.declare_parameter(name, default, descriptor).value

    def claim(self, name: str) -> None:
        """Refuse to start if another process on this machine has this name in the session."""
        self._claims.append(claim(f"{self.get_namespace().rstrip('/')}/{name}"))
