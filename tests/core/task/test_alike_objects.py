"""An object equals only itself, however alike another is."""

import copy
import pickle

import pytest

from cba_core import Action, Feature, InputError, Parameter, Rule, Task

FEATURES = [Feature(name, each=[Feature("x"), Feature("y")], most=20) for name in ("cars", "bikes")]
CRASH = "any(distance(a, b) < 1 for a in cars for b in cars if a != b)"


def task_with(text):
    follow = Action("follow", parameters=[Parameter("car", of="cars")])
    return Task(FEATURES, ["go", follow], rules=[Rule(text, never="follow" if "car)" in text else "go")])


def spread(task, count, twin):
    cars = [[5 * at, 0] for at in range(count)]
    return task.check_state([cars + cars[:1] * twin, []])


@pytest.mark.parametrize("count", [1, 12], ids=["one by one", "at once"])
@pytest.mark.parametrize(
    "text",
    [
        CRASH,
        "any(distance(a, b) < 1 and not a == b for a in cars for b in cars)",
        "any(distance(a, cars[0]) < 1 for a in cars if a != cars[0])",
        "any(a.x < 1 and a not in cars[:1] for a in cars)",
    ],
)
def test_two_cars_in_one_place_are_two_cars(text, count):
    task = task_with(text)
    assert task.forbids(spread(task, count, twin=True), "go")
    assert not task.forbids(spread(task, count, twin=False), "go")


@pytest.mark.parametrize("twin", [False, True])
def test_the_object_of_an_action_is_one_member_of_its_list(twin):
    task = task_with("any(distance(b, car) < 1 for b in cars if b != car)")
    state = spread(task, 3, twin)
    choice = next(one for one in task.samples_in(state) if one.values.get("car") == (0, 0))
    assert bool(task.forbids_values(task.known(state), choice)) is twin


def test_a_task_in_the_first_format_still_compares_attributes():
    stored = Task(FEATURES, ["go", "stop"], rules=[Rule(CRASH, never="go")]).to_dict()
    del stored["format"]
    task = Task.from_dict(stored)
    assert not task.forbids(spread(task, 12, twin=True), "go")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("any(a is not b for a in cars for b in cars)", "Write != in place of 'is not'"),
        ("any(a is b for a in cars for b in cars)", "Write == in place of 'is'"),
        (
            "any(a != b for a in cars for b in bikes)",
            "no object is in two lists. Compare one of their attributes",
        ),
        ("any(a.x < 1 for a in [c for c in cars if c.y > 0])", "put the condition at the end"),
    ],
)
def test_a_refusal_says_what_to_write(text, advice):
    with pytest.raises(InputError, match=advice):
        task_with(text)


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_copy_is_the_same_member_of_its_list(copied):
    task = task_with(CRASH)
    names = task.known(spread(task, 12, twin=True))
    assert task.rules[0].applies(names)
    first, twin = names["cars"][:2]
    assert dict(first) == dict(twin)
    assert first == copied(first) != twin
    assert task.rules[0].applies({"cars": copied(names["cars"])})
