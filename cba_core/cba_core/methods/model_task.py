"""The task that one link of the chain makes for the next."""

from cba_core.task import Task


class ModelTask(Task):
    """Its features are a model's columns, and its actions the model's labels.

    It is made from a task that has been checked. The limits on what a person can write, and give keys to, do not
    apply to it, since its columns and labels grow with the lessons.
    """

    def __post_init__(self) -> None:
        vars(self).update(features=tuple(self.features), actions=tuple(self.actions))
