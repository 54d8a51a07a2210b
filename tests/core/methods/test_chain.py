"""The steps work on columns, so what limits a user's task does not limit them."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

from cba_core import Action, Feature, Learner, Parameter, Symmetry, Task, limits
from cba_core.explain.deciding import terms_of
from cba_core.frozen import FrozenModel
from cba_core.method import Decision, Lesson
from cba_core.methods.chain import STEPS, make_method
from cba_core.methods.schema import Schema
from cba_core.plugins import Reference

X, Y = Feature("x", -1, 1), Feature("y", -1, 1)
HEADING = Feature("heading", -180, 180, unit="deg")
BALLS = Feature("balls", each=[X, Y], most=3)
SIDES = ["left", "right"]
PUT = Action("put", [Parameter("at", -1, 1, 0.1)])


def state_of(task, x, rng):
    """Return a state whose first feature is `x`, and whose others mean nothing."""
    others = (rng.uniform(-1, 1, (2, 2)) if one.each else rng.uniform(-1, 1) for one in task.features[1:])
    return task.check_state([x, *others])


def lessons_for(task, count=8):
    rng = np.random.default_rng(0)
    return [Lesson(state_of(task, x, rng), SIDES[int(x > 0)]) for x in np.linspace(-1, 1, count)]


def assert_learns(task, method="default"):
    lessons = lessons_for(task)
    model = make_method(method, task, 0).fit(lessons)
    assert model.predict([lessons[0].state, lessons[-1].state]) == SIDES


@pytest.mark.parametrize(
    ("last", "define", "method"),
    [
        (Y, {"twice": "2 * x"}, "default"),
        (HEADING, {}, "default"),
        (BALLS, {}, "default"),
        (BALLS, {}, "svm"),
    ],
)
def test_a_task_with_the_most_features_can_gain_columns(last, define, method):
    fillers = [Feature(f"f{number}") for number in range(limits.FEATURES - 2)]
    assert_learns(Task([X, *fillers, last], SIDES, define=define), method)


@pytest.mark.parametrize(
    ("name", "other", "method"),
    [("heading.cos", HEADING, "default"), ("term 0", BALLS, "default"), ("balls.count", BALLS, "svm")],
)
def test_a_feature_may_have_the_name_of_a_column(name, other, method):
    assert_learns(Task([Feature(name, -1, 1), other], SIDES), method)


def test_a_feature_with_the_longest_name_can_be_expanded():
    assert_learns(Task([X, Feature("h" * limits.NAME_LENGTH, -180, 180, unit="deg")], SIDES))


def test_an_action_may_have_the_name_of_a_mode():
    learner = Learner(Task([X], [PUT, "put #1"]))
    for x in (0.6, 0.8, 1.0):
        learner.demonstrate([x], "put", {"at": 0.5})
        learner.demonstrate([-x], "put #1")
    assert [choice.action for choice in learner.predict([[-0.9], [0.9]])] == ["put #1", "put"]


def test_a_gate_of_the_users_own_gets_a_task_that_names_each_column():
    moments = []
    task = Task([Feature("heading.cos", -1, 1), HEADING], SIDES, name="turn", goal="Turn.")
    model = make_method("default", task, 0, {"gate": lambda one: bool(moments.append(one))}).fit(
        lessons_for(task)
    )
    model.decide((0.5, 0.0), 0.5)
    given = moments[0].task
    assert isinstance(given, Task)
    assert (given.name, given.goal, given.action("left").key) == ("turn", "Turn.", task.keys["left"])
    assert given.named(moments[0].state) == {"heading.cos": 0.5, "heading.cos (2)": 1, "heading.sin": 0}


class Newest:
    """A user's own method, which repeats the newest lesson."""

    def __init__(self, task, seed):
        assert isinstance(task, Task)
        self.task = task

    def fit(self, lessons):
        self.action = self.task.action(lessons[-1].action).name
        return self

    def decide(self, state, autonomy):
        return Decision(self.action, 1.0, False, "confident")

    def predict(self, states):
        return [self.action] * len(states)


def test_a_method_of_the_users_own_gets_a_task_with_more_labels_than_there_are_keys():
    task = Task([X], [*(f"plain{number}" for number in range(limits.ACTIONS - 1)), PUT])
    rng = np.random.default_rng(0)
    lessons = [Lesson((x,), f"put(at={rng.choice([-0.7, 0.7])})") for x in rng.uniform(-1, 1, 24)]
    model = make_method(Reference.within(Path(__file__).parent, "test_chain.py:Newest"), task, 0).fit(lessons)
    assert len(model.model.modes) > 1
    assert task.agree(lessons[-1].action, model.decide((0.0,), 0.5).choice)


def test_the_manual_lists_the_steps_in_their_order():
    manual = (Path(__file__).parents[3] / "docs" / "methods.md").read_text()
    section = manual.partition("## From lessons to a decision")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE) == [name for name, _ in STEPS]


def test_a_chain_can_be_sent_to_another_process():
    task = Task([X, BALLS], SIDES)
    chain, lessons = make_method("default", task, 3), lessons_for(task)
    models = [chain.fit(lessons), pickle.loads(pickle.dumps(chain)).fit(lessons)]
    state = state_of(task, 0.1, np.random.default_rng(1))
    assert models[0].decide(state, 0.5) == models[1].decide(state, 0.5)


def test_explain_finds_the_terms_inside_a_frozen_policy_of_a_task_that_has_grown():
    task = Task([X, BALLS, Y], SIDES, define={"twice": "2 * x"})
    new = lessons_for(task)
    old = [Lesson((*one.state[:2], Y.stand_in), one.action) for one in new]
    assert terms_of(FrozenModel(task, make_method("default", task, 0).fit([*old, *new]), 0.5))


def test_explain_gets_the_belief_in_every_action_through_expanded_columns():
    task = Task([X, BALLS], SIDES)
    lessons = lessons_for(task)
    assert set(make_method("svm", task, 0).fit(lessons).beliefs(lessons[0].state)) == set(SIDES)


def test_a_symmetry_mirrors_objects_categories_and_values_and_leaves_what_is_unseen():
    features = [Feature("far", -1, 1, unseen=-9), Feature("side", categories=["l", "r"]), BALLS]
    mirror = Symmetry(negate=["far", "balls.y", "put.at"], values={"side": [["l", "r"]]})
    task = Task(features, [PUT], symmetries=[mirror])
    (transform,) = Schema.of(task).transforms
    image = transform.state(task.check_state([-9, "l", [[0.5, 0.2], [0.5, -0.2], [0, 0.1]]]))
    assert image == task.check_state([-9, "r", [[0.5, 0.2], [0.5, -0.2], [0, -0.1]]])
    assert transform.choice(task.choice("put(at=0.3)")) == "put(at=-0.3)"
