"""Opens a frozen policy's file, and reads what it was taught. `cba_core.frozen` makes and runs one."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cba_core import limits
from cba_core.errors import InputError, about
from cba_core.kinds.values import state_from_plain
from cba_core.method import Lesson
from cba_core.task import Task
from cba_core.task.statements import Statement, statement

KIND = "cba frozen policy"
# Format 2 holds no model, and in 1 lessons also end before their step_seconds. There is no format 3.
# Up to format 5, a model's parts go by the names of their classes, and not by tags.
FORMAT = 6


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a frozen file's data. An error in reading it, here or in the caller's block, becomes an `InputError`."""
    with about(str(path)), damage_explained():
        data = json.loads(limits.read_limited(path, 4 * limits.DATA_FILE_BYTES))
        if data["kind"] != KIND:
            raise InputError("not a frozen policy; make one with cba freeze")
        if data["format"] > FORMAT:
            raise InputError(f"written by a newer cba (format {data['format']}); upgrade cba to run it")
        if data["format"] >= 5 and any(p["seal"] != seal(p["task"]) for p in data["policies"].values()):
            raise InputError(
                "its task has been edited or damaged, and no longer says what the model's columns are. Restore "
                "the file; to rename a feature, start a session from it with --from and --rename"
            )
        yield _with_parts_named(data) if data["format"] <= 4 else data


@contextmanager
def damage_explained() -> Iterator[None]:
    """Turn the errors that come of using a damaged file's data into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"not a frozen policy, or damaged ({type(error).__name__}: {error})") from None


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def only_policy(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return the one policy in a frozen file."""
    if len(data["policies"]) != 1:
        raise InputError(
            f"it holds the policies {', '.join(data['policies'])}, and a skill has to be one policy"
        )
    [policy] = data["policies"].values()
    return dict(policy)


def seal(task: dict[str, Any]) -> str:
    """Return a digest of a stored task.

    The recorded decisions hold states by position, so they cannot show that two names have been swapped.
    """
    return hashlib.sha256(json.dumps(json.loads(json.dumps(task)), sort_keys=True).encode()).hexdigest()


def _with_parts_named(data: dict[str, Any]) -> dict[str, Any]:
    """Return an old file with its model and gate named among its options.

    Up to format 4, `svm` had the automatic gate, and any option of `default` gave pictures the committee.
    """
    if data["method"] == "svm":
        return data | {"method_options": {"gate": "automatic"} | data["method_options"]}
    features = (feature for policy in data["policies"].values() for feature in policy["task"]["features"])
    if data["method"] == "default" and data["method_options"] and any(f.get("image") for f in features):
        return data | {"method_options": {"model": "committee"} | data["method_options"]}
    return data


def taught(policy: dict[str, Any]) -> tuple[Task, list[Lesson]]:
    """Return the task and the lessons of one policy in a file."""
    task = Task.from_dict(policy["task"])
    return task, [
        Lesson(task.check_state(state_from_plain(state)), task.choice(action), *rest)
        for state, action, *rest in policy["lessons"]
    ]


def frozen_lessons(path: Path) -> dict[str, tuple[Task, list[Lesson]]]:
    """Return what each policy in a file was taught, whether or not it can still be run."""
    with opened(path) as data:
        return {name: taught(policy) for name, policy in data["policies"].items()}


def frozen_statements(path: Path) -> list[tuple[str, Statement]]:
    """Return what was stated while each policy was taught."""
    with opened(path) as data:
        return [
            (name, statement(text))
            for name, policy in data["policies"].items()
            for text in policy.get("said", ())
        ]
