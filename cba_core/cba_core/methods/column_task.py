"""Shows a schema to a user's own method or gate as the `Task` that it is promised. No step uses this itself."""

from cba_core.methods.schema import Schema
from cba_core.task import Task


class ColumnTask(Task):
    """A task whose features are a model's columns, and whose actions are its labels.

    It comes from a task that has been checked, so it is not held to the limits on what a person may write.
    """

    def __post_init__(self) -> None:
        self._check_statements()  # it has none, but this finds what its expressions could name


def as_task(schema: Schema) -> Task:
    """Return a task that describes the states and labels of a schema, in the words of the user's own task."""
    own = schema.task
    return ColumnTask(
        schema.columns,
        schema.actions,
        own.name,
        keys={action: own.keys.get(action, "") for action in schema.actions},
        symmetries=schema.symmetries,
        coast=schema.coast,
        goal=own.goal,
        labels={action: label for action, label in own.labels.items() if action in schema.actions},
        parameters={name: action.parameters for name, action in schema.valued.items()},
        keep_going=own.keep_going,
        format=schema.format,
    )
