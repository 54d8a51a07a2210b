"""Turns the methods and settings that a user lists into the arms of a study, and checks each before any runs."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from cba_core.config.session import Session
from cba_core.config.session_file import merged, with_references
from cba_core.errors import InputError, about
from cba_core.frozen import frozen_policies
from cba_core.methods.chain import make_method
from cba_core.storage.import_export import Source
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_experiments.benchmarks.held_out_rules import TASKS
from cba_experiments.benchmarks.over_seeds import Result
from cba_experiments.benchmarks.replay import replay_file
from cba_experiments.benchmarks.rules import RULES, replay_stream
from cba_experiments.benchmarks.scoring import score_frozen
from cba_experiments.benchmarks.study import Arm, digest, fingerprint, text
from cba_experiments.benchmarks.teaching import BASELINES, scripted_session, teach
from cba_experiments.benchmarks.tuning import tuned

Choices = Mapping[str, Sequence[Any]]  # the values of each setting, by its dotted path

STREAMS = RULES | TASKS
# A benchmark chooses its own teacher, bodies and seeds, and starts no nodes.
_NEVER = (
    r"name|teacher|body|seed|speed|driver|addresses|when_unsure|console.*|rviz|network|peers|use_sim_time"
)
_TEACHING = r"autonomy|arbitration|stagger|phases.*|script\.(?!function|budget|target|evaluate).*"
_UNUSED = {
    "the dagger baseline": _TEACHING,
    "the q-learning baseline": r"(?!baseline$).*",
    "a frozen policy": _TEACHING + r"|baseline|start_from|script\.(budget|target|evaluate)",
    "a stream": r"(?!method).*",
}


def choices(settings: Iterable[str]) -> dict[str, list[Any]]:
    """`KEY=1,2` and a repeated key both list values. One value that is a list is written `[1,2]`."""
    listed: dict[str, list[Any]] = {}
    for setting in settings:
        path, equals, values = setting.partition("=")
        if not (equals and path):
            raise InputError(f"expected KEY=VALUE or SECTION.KEY=VALUE, got {setting!r}")
        parsed = _parsed(f"[{values}]")
        many = parsed if isinstance(parsed, list) and parsed else map(_parsed, values.split(","))
        listed.setdefault(path, []).extend(many)
    return listed


def _parsed(value: str) -> Any:
    try:
        return json.loads(value, parse_constant=str)
    except ValueError:
        return value


def _combinations(listed: Choices) -> Iterator[dict[str, Any]]:
    return (dict(zip(listed, values, strict=True)) for values in product(*listed.values()))


def _methods(spec: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """`svm gamma=1,3` is two methods. With no name, the options go to the session's own."""
    words = spec.split()
    name = [words.pop(0)] if words and "=" not in words[0] else []
    for options in _combinations(choices(words)):
        settings = {"method": name[0]} if name else {}
        label = [*name, *(f"{key}={text(value)}" for key, value in options.items())]
        yield label, settings | {f"method_options.{key}": value for key, value in options.items()}


@dataclass(frozen=True)
class Design:
    sessions: Sequence[str]
    methods: Sequence[str]
    settings: Choices
    tuned: bool = False
    until_clean: bool = False
    curve: Sequence[int] | None = None  # the checkpoints; empty for the usual ones

    def arms(self) -> tuple[list[Arm], list[str]]:
        """Return the arms, and what their sources of demonstrations have to say."""
        methods = [method for spec in self.methods or [""] for method in _methods(spec)]
        arms = []
        notes = []
        for name, (words, own), shared in product(self.sessions, methods, _combinations(self.settings)):
            if twice := own.keys() & shared.keys():
                raise InputError(f"--set {min(twice)} contradicts --method; give one of them")
            varied = {path: value for path, value in shared.items() if len(self.settings[path]) > 1}
            run, session = self._run(name, own | shared)
            method = " ".join(words) or (session.method if session else str(shared.get("method", "default")))
            arms.append((Arm(name, "frozen" if session and session.frozen else method, varied, run), session))
            notes += Source.of_start(session).notes if session and session.start_from else []
        if len({(arm.session, arm.label) for arm, _ in arms}) < len(arms):
            raise InputError("a session, method or value is listed twice")
        if self.tuned and not any(s and tuned(s.method, s.domain) for _, s in arms):
            raise InputError(
                "--tuned would have no effect: there is no tuning of that method for that domain"
            )
        # Last, when every module that the user's code imports is known.
        for arm, session in arms:
            arm.run.keywords["version"] = fingerprint(session) if session else _stream_version(arm)
            arm.run.keywords["label"] = arm.label if len(arms) > 1 else ""
        return [arm for arm, _ in arms], list(dict.fromkeys(notes))

    def _run(self, name: str, settings: Mapping[str, Any]) -> tuple[partial[Result], Session | None]:
        overrides: dict[str, Any] = {}
        for path, value in settings.items():
            for key in reversed(path.split(".")):
                value = {key: value}
            overrides = merged(overrides, value)
        baseline = overrides.pop("baseline", "")
        baseline = "" if baseline == "none" else baseline
        if name in STREAMS or Path(name).suffix.casefold() in (".csv", ".tsv"):
            self._check_used("a stream", settings)
            method = with_references({"method": "default"} | overrides, Path())
            make_method(method["method"], Task([Feature("x")], ["a"]), 0, method.get("method_options"))
            return partial(_replay, name, overrides=overrides), None
        if baseline not in ("", *BASELINES):
            raise InputError(f"unknown baseline {baseline!r}; expected one of: {', '.join(BASELINES)}")
        session = scripted_session(name, 0, baseline, overrides)
        if self.tuned and (best := tuned(session.method, session.domain)):
            overrides = merged({"method_options": best}, overrides)
            session = scripted_session(name, 0, baseline, overrides)
        self._check_used(
            "a frozen policy" if session.frozen else f"the {baseline} baseline", settings, baseline
        )
        if baseline == "dagger" and (session.start_from or not session.script.evaluate):
            raise InputError(
                "the dagger baseline starts from nothing and evaluates; drop start_from and script.evaluate"
            )
        if self.curve is not None and not session.script.evaluate:
            raise InputError("--curve evaluates at each checkpoint; drop script.evaluate")
        if session.frozen:
            # A method is named only to say which of the user's files it may run.
            method_settings = [str(value) for path, value in settings.items() if path.startswith("method")]
            if method_settings and ":" not in "".join(method_settings):
                raise InputError("--method would have no effect with a frozen policy, which brings its own")
            frozen_policies(session)
            return partial(_score, name, overrides=overrides), session
        with about(f"method {session.method}"):
            make_method(session.method, session.tasks[session.names[0]], 0, session.method_options)
        how: dict[str, Any] = {"baseline": baseline, "until_clean": self.until_clean, "curve": self.curve}
        return partial(_teach, name, overrides=overrides, **how), session

    def _check_used(self, kind: str, settings: Iterable[str], baseline: str = "") -> None:
        fixed = {f"{section}.{key}" for section, keys in BASELINES.get(baseline, {}).items() for key in keys}
        for path in settings:
            if re.fullmatch(_NEVER, path):
                raise InputError(f"--set {path} would have no effect on a benchmark")
            if path in fixed or (kind in _UNUSED and re.fullmatch(_UNUSED[kind], path)):
                raise InputError(f"{_FLAGS.get(path, f'--set {path}')} would have no effect with {kind}")
        if kind in _UNUSED and (self.until_clean or self.curve is not None):
            raise InputError(
                f"{'--until-clean' if self.until_clean else '--curve'} does not work with {kind}"
            )


_FLAGS = {key: f"--{key}" for key in ("method", "robots", "policy", "baseline")} | {
    "script.budget": "--budget",
    "script.person": "--person",
    "script.wrong": "--fallible (script.wrong)",
}


def _stream_version(arm: Arm) -> str:
    named = re.findall(r"[^\s\"=]+\.py(?=:)", json.dumps(arm.run.keywords["overrides"]))
    files = [*named, *([] if arm.session in STREAMS else [arm.session])]
    return " ".join(digest(Path(file).read_bytes()) for file in files if Path(file).is_file())


# `version` only tells one run from another in the cache.
def _teach(name: str, seed: int, overrides: Any, version: str, label: str, **how: Any) -> Result:
    labels = {"labels": {"condition": label}} if label else {}
    return teach(name, seed, **how, **merged(labels, overrides))


def _score(name: str, seed: int, overrides: Any, **_: Any) -> Result:
    return score_frozen(scripted_session(name, seed, "", overrides))


def _replay(name: str, seed: int, overrides: Any, **_: Any) -> Result:
    given = with_references(overrides, Path())
    method = given.get("method", "default")
    options = given.get("method_options", {})
    if name in STREAMS:
        return replay_stream(STREAMS[name], seed, method, options)
    return replay_file(name, seed, method, options)
