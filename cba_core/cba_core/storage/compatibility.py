"""Keeps stored demonstrations from being read against a task that they were not given for."""

from typing import Any

from cba_core.config.session import Session
from cba_core.errors import InputError, about
from cba_core.storage.store import Store
from cba_core.task import Task

# Resuming keeps these options. The body is not among them: hardware must be asked for every time.
REMEMBERED = ("robots", "policy", "method", "seed", "labels")


def difference(stored: Task, given: Task) -> str:
    """The first change that would alter the meaning of a demonstration, if there is one."""
    if stored.names != given.names:
        return f"the features were {', '.join(stored.names)} and are now {', '.join(given.names)}"
    if gone := [action for action in stored.actions if action not in given.actions]:
        return f"the action {gone[0]!r} is gone"
    for old, new in zip(stored.features, given.features, strict=True):
        for key in ("categories", "unit", "unseen", "compute", "capacity"):
            if getattr(old, key) != getattr(new, key):
                return f"the {key} of {old.name!r} was {getattr(old, key)!r} and is now {getattr(new, key)!r}"
    return ""


def check_resumable(store: Store, session: Session) -> None:
    stored, recipe = store.tasks(), store.get("recipe", session.recipe)
    changes = [difference(stored[name], task) for name, task in session.policies.items() if name in stored]
    if recipe["policy"] != session.policy:
        changes.append(f"the policy was {recipe['policy']} and is now {session.policy}")
    if stored and not stored.keys() & session.policies.keys():
        changes.append(f"it taught {', '.join(stored)}, not {', '.join(session.policies)}")
    if change := next(filter(None, changes), ""):
        with about(str(store.folder)):
            raise InputError(
                f"cannot resume: {change}. Nothing was changed. "
                f"To carry its demonstrations into a new session, use another --out and --from {store.folder}"
            )


def register_session(store: Store, session: Session) -> None:
    """Record what the session teaches, unless that contradicts what the store already holds."""
    check_resumable(store, session)
    remembered: dict[str, Any] = {
        key: session.overrides[key] for key in REMEMBERED if key in session.overrides
    }
    store.set(
        tasks=store.get("tasks", {}) | {name: task.to_dict() for name, task in session.policies.items()},
        robots=store.get("robots", {}) | {robot: session.policy_of(robot) for robot in session.names},
        recipe=session.recipe,
        domain=session.domain,
        labels=store.get("labels", {}) | dict(session.labels),
        overrides=store.get("overrides", {}) | remembered,
    )
