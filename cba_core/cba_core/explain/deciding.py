"""Which object a decision rests on: that without which the policy would be least sure of its choice."""

from cba_core.kinds.values import State
from cba_core.method import Model, layers
from cba_core.methods.objects.fitted import Term, TermModel
from cba_core.task import Task

_LEAST = 0.1  # of belief, that an object must account for
_NEAREST = 20  # objects of a list that are tried


def deciding_object(task: Task, model: Model, state: State) -> tuple[str, int] | None:
    """Return the name of a list and the place in it of the object that decides, or None if no one object does."""
    if (choice := model.predict([state])[0]) is None:
        return None

    def belief(state: State) -> float:
        return sum(x for other, x in model.beliefs(state).items() if task.agree(choice, other))

    without = {
        (feature.name, at): belief((*state[:place], rows[:at] + rows[at + 1 :], *state[place + 1 :]))
        for place, (feature, rows) in enumerate(zip(task.features, state, strict=True))
        if feature.each and isinstance(rows, tuple)
        for at in range(min(len(rows), _NEAREST))
    }
    found = min(without, key=without.__getitem__, default=None)
    return found if found and without[found] < belief(state) - _LEAST else None


def terms_of(model: Model) -> tuple[Term, ...]:
    """Return the terms by which a model describes the objects, if it has any."""
    return next((layer.terms.terms for layer in layers(model) if isinstance(layer, TermModel)), ())
