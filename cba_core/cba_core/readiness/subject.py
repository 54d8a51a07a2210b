"""What a test is of, besides the lessons. A verdict holds only while all of it is unchanged."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from cba_core import plugins
from cba_core.config.session import Session
from cba_core.readiness.sources import digest_of_source
from cba_core.task import Task

_WORDING = (
    "goal",
    "label",
    "labels",
    "words",
    "sides",
    "key",
    "keys",
)  # of a task: they change nothing that a robot does
METHOD, WORLD, BODIES = "method", "world", "bodies"


@dataclass(frozen=True)
class Subject:
    """Digests, each under the name by which a person knows what it is of."""

    parts: Mapping[str, Mapping[str, str]]  # METHOD, WORLD and BODIES
    code: Mapping[str, str]  # the folder in which each source among them was looked for

    def tested(self, background: bool) -> dict[str, str]:
        """A test in the simulator does not depend on what else the session could drive."""
        return {**self.parts[METHOD], **self.parts[WORLD], **({} if background else self.parts[BODIES])}

    def as_now(self, folder: Path | None = None) -> "Subject":
        """With the user's files read again: from `folder`, or else from where they were, if they are still there."""

        def now(name: str, digest: str) -> str:
            folders = [*filter(None, [folder]), Path(self.code[name])] if name in self.code else []
            return next(filter(None, (digest_of_source(name, each) for each in folders)), digest)

        return Subject(
            {key: {n: now(n, d) for n, d in part.items()} for key, part in self.parts.items()}, self.code
        )


UNKNOWN = Subject({METHOD: {}, WORLD: {}, BODIES: {}}, {})


def subject_of(session: Session) -> Subject:
    method = {key: session.recipe[key] for key in ("policy", "method", "method_options", "seed")}
    robots = {robot.name: robot.driver_options for robot in session.robots}
    episode = session.episode
    parts = {
        METHOD: {
            "the method": _digest(method),
            "cba's version": _digest(sorted({found.version for found in distributions(name="cba")})),
            "the task": _digest({name: _meaning(task) for name, task in session.policies.items()}),
        },
        WORLD: {
            "the simulated world": _digest([session.domain, session.options]),
            "the robots, their sources or their primitives": _digest(robots),
            "what ends an episode": _digest([episode.success, episode.failure, episode.seconds]),
            "the target": _digest(asdict(session.ready)),
        },
        BODIES: {"the kind of body": _digest([(robot.body, robot.driver) for robot in session.robots])},
    }
    named = {
        METHOD: [_module("method", session.method), *session.method_options.values()],
        WORLD: [_module("domain", session.domain), *session.options.values()],
        BODIES: [_module("driver", robot.driver) for robot in session.robots],
    }
    code = {}
    for part, texts in named.items():
        for text in (text for text in texts if isinstance(text, str) and ":" in text):
            source, folder = text.rpartition(":")[0], getattr(text, "folder", session.path.parent)
            if digest := digest_of_source(source, folder):
                parts[part][source], code[source] = digest, str(folder)
    return Subject(parts, code)


def changed(tested: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [name for name in {**tested, **now} if tested.get(name) != now.get(name)]


def _module(kind: str, name: str) -> str:
    """A plugin as FILE.py:NAME or MODULE:NAME. The packaged ones go by cba's version."""
    entry = plugins.registered(kind).get(name)
    return name if entry is None else "" if entry.module.startswith("cba_") else entry.value


def _meaning(task: Task) -> Any:
    def without_wording(item: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in item.items() if key not in _WORDING}

    return json.loads(json.dumps(task.to_dict()), object_hook=without_wording)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
