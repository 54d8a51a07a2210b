"""What a task says: its features, actions, rules, expressions and episodes."""

from cba_core.task.description import Task

__all__ = ["Task"]
