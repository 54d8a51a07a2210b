"""What a test is of, besides the lessons. A verdict holds only while all of it is unchanged."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from cba_core import plugins
from cba_core.config.policy_file import digest_of, opened
from cba_core.config.session import Session
from cba_core.errors import InputError
from cba_core.readiness.sources import digest_of_source
from cba_core.task.taught_skill import TaughtSkill, within

METHOD = "method"
TASK = "task"
WORLD = "world"
BODIES = "bodies"
_VERSION = "cba's version"
# An option with such a name is taken to name a file that the world writes, and does not read.
_WRITTEN = re.compile(r"(?<![a-z])(log|logfile|out|output|save|record|trace|video)(?![a-z])")


@dataclass(frozen=True)
class Subject:
    """Digests, each under the name by which a person knows what it is of."""

    parts: Mapping[str, Mapping[str, str]]  # METHOD, TASK, WORLD and BODIES
    code: Mapping[str, str]  # the folder in which each source among them was looked for
    skills: Mapping[str, str] = field(default_factory=dict)  # the path of each taught skill's file among them

    def tested(self, background: bool) -> dict[str, str]:
        """A test in the simulator does not depend on what else the session could drive."""
        parts = (part for key, part in self.parts.items() if key != BODIES or not background)
        return {name: digest for part in parts for name, digest in part.items()}

    def as_now(self, folder: Path | None = None) -> "Subject":
        """Return the subject with the user's files read again, from `folder` or else from where they were."""

        def now(name: str, digest: str) -> str:
            if name in self.skills:
                return digest_of(path) if (path := Path(self.skills[name])).is_file() else ""
            folders = [*filter(None, [folder]), Path(self.code[name])] if name in self.code else []
            return next(filter(None, (digest_of_source(name, each) for each in folders)), digest)

        return replace(
            self, parts={key: {n: now(n, d) for n, d in part.items()} for key, part in self.parts.items()}
        )

    def for_session(self, session_id: str) -> "Subject":
        """A skill's file has not changed for a session if it has gained only that session's own lessons."""
        earlier = {}
        for name, path in self.skills.items():
            with suppress(InputError), opened(Path(path)) as data:
                if (origin := data.get("improved", {})).get("session") == session_id:
                    earlier[name] = origin["digest"]
        return replace(self, parts={**self.parts, TASK: {**self.parts[TASK], **earlier}}) if earlier else self


UNKNOWN = Subject({}, {})


def subject_of(session: Session) -> Subject:
    method = {key: session.recipe[key] for key in ("policy", "method", "method_options", "seed")}
    robots = {robot.name: robot.driver_options for robot in session.robots}
    skills = [skill for robot in session.robots for skill in within(robot.skills)]
    episode = session.episode
    parts = {
        METHOD: {
            "the method": _digest(method),
            _VERSION: _digest(sorted({found.version for found in distributions(name="cba")})),
        },
        TASK: _task_digests(session) | _skill_digests(skills),
        WORLD: {
            "the simulated world": _digest([session.domain, session.options]),
            "the robots, their sources or their primitives": _digest(robots),
            "what ends an episode": _digest(
                [episode.success, episode.failure, episode.seconds, episode.put_back]
            ),
            "the target": _digest(asdict(session.ready)),
        },
        BODIES: {"the kind of body": _digest([(robot.body, robot.driver) for robot in session.robots])},
    }
    if session.follows_clock:
        parts[BODIES]["whether the robots are simulated"] = _digest(True)
    if session.resets:
        parts[BODIES]["how an episode begins"] = _digest(session.reset)
    modules = session.simulation.modules if session.simulation else ()
    named = {
        METHOD: _sources([_module("method", session.method), session.method_options]),
        WORLD: _sources([_module("domain", session.domain), session.options, [f"{one}:" for one in modules]]),
        BODIES: _sources([_module("driver", robot.driver) for robot in session.robots]),
    }
    code = {}
    for part, sources in named.items():
        for source, given_folder in dict.fromkeys(sources):
            folder = given_folder or session.path.parent
            if digest := digest_of_source(source, folder):
                parts[part][source], code[source] = digest, str(folder)
    return Subject(parts, code, {skill.path.name: str(skill.path) for skill in skills})


def _skill_digests(skills: list[TaughtSkill]) -> dict[str, str]:
    uses = sorted({_digest([one.name, one.given, asdict(one.episode)]) for one in skills})
    files = {skill.path.name: skill.digest for skill in skills}
    return files | {"what its skills are given, or what ends them": _digest(uses)} if skills else {}


def changed(tested: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """Name what differs. Another version of cba may have made its digests otherwise, so they say nothing."""
    differ = [name for name in {**tested, **now} if tested.get(name) != now.get(name)]
    return [_VERSION] if _VERSION in differ else differ


def _task_digests(session: Session) -> dict[str, str]:
    tasks = sorted({task.name: task for task in session.policies.values()}.items())
    meanings: dict[str, list[Any]] = defaultdict(list)
    for name, task in tasks:
        meaning = task.meaning()
        for definition, expression in meaning.pop("define"):
            meanings[f"the definition of {definition}"].append([name, expression])
        for key in ("features", "actions", "rules"):
            meanings[f"the task's {key}"].append([name, meaning.pop(key)])
        meanings["the task"].append(meaning)
    return {part: _digest(meaning) for part, meaning in meanings.items()}


def _sources(options: Any) -> Iterator[tuple[str, Path | None]]:
    """Yield whatever some options may name, at any depth: FILE.py:NAME, MODULE:NAME or a file of data."""
    if isinstance(options, Mapping | list | tuple):
        for key, option in options.items() if isinstance(options, Mapping) else enumerate(options):
            if not _WRITTEN.search(str(key)):
                yield from _sources(option)
    elif isinstance(options, str) and (":" in options or Path(options).suffix):
        yield options.rpartition(":")[0] or options, getattr(options, "folder", None)


def _module(kind: str, name: str) -> str:
    """Return a plugin as FILE.py:NAME or MODULE:NAME. The packaged ones go by cba's version."""
    entry = plugins.registered(kind).get(name)
    return name if entry is None else "" if entry.module.startswith("cba_") else entry.value


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
