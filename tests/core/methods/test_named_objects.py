"""The step that learns which object is meant."""

import numpy as np

from cba_core import Action, Feature, Learner, Parameter, Task
from cba_core.method import layers
from cba_core.methods.places.fitted import PlaceModel


def test_a_lesson_looks_the_same_to_the_later_steps_as_its_state_does_when_it_is_met_again():
    ball = [Parameter("ball", of="balls")]
    task = Task(
        [Feature("balls", each=[Feature("x"), Feature("y")])], [Action("sort", ball), Action("pass", ball)]
    )
    learner = Learner(task)
    for number, row in enumerate(np.random.default_rng(0).random((6, 2)).tolist()):
        learner.demonstrate({"balls": [row]}, task.actions[number % 2], {"ball": 0})
    survey = next(layer for layer in layers(learner.model) if isinstance(layer, PlaceModel)).survey
    states = [lesson.state for lesson in learner.lessons]
    assert survey(states, [lesson.action for lesson in learner.lessons])[0] == survey(states)[0]
