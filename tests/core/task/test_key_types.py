"""A key of the wrong type is refused by name."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest
import yaml

from cba_core import Action, Feature, InputError, Parameter, Task
from cba_core.config.session_file import load_session
from cba_core.kinds.computed import Computed

CARS = Feature("cars", each=[Feature("x")])
PLAIN = ["ab", 5, 2.0, True, None, [1], ["a", "b"], [[1], [2]], [None, 1], {"a": 1}]
FEATURES = [{}, {"categories": ["a", "b"]}, {"each": [{"name": "x"}]}, {"point": 2}, {"image": True}]
PARAMETERS = [
    {"low": 0, "high": 1},
    {"categories": ["a", "b"]},
    {"of": "cars"},
    {"point": 2, "low": [0, 0], "high": [1, 1]},
]


def declarations(cls, sorts, values):
    return [{"name": "n", **sort, key.name: x} for sort in sorts for key in fields(cls) for x in values]


def test_no_value_of_any_key_gives_another_error():
    values = [*PLAIN, object(), 10**400, b"a", np.zeros(2), np.array(1.0)]
    for keys in declarations(Feature, [*FEATURES[:2], {"each": CARS.each}, *FEATURES[3:]], values):
        with suppress(InputError):
            Task([Feature(**keys)], ["go"])
    for keys in declarations(Parameter, PARAMETERS, values):
        with suppress(InputError):
            Task([CARS], [Action("go", [Parameter(**keys)])])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"categories": ["red", "none"], "unseen": "none"}, "unseen: expected a number, .* index .*'none'"),
        ({"low": "0"}, "low: expected a number, got '0'"),
        ({"categories": "red"}, "categories: expected a list of words or numbers, got 'red'"),
        ({"label": 5}, "label: expected text"),
        ({"image": "yes"}, "image: expected true or false"),
        ({"compute": {"op": "count"}}, "compute: expected an expression"),
        ({"compute": Computed("min", "x", default="far")}, "compute: default: expected a number"),
    ],
)
def test_the_message_names_the_feature_and_the_key(keys, message):
    with pytest.raises(InputError, match=f"feature 'n': {message}"):
        Feature("n", **keys)


def test_a_word_is_unseen_by_its_index():
    colour = Feature("colour", categories=["red", "blue", "none"], unseen=2)
    assert np.isnan(colour.known(colour.encode("none")))


def test_numpy_values_and_any_iterable_will_do():
    assert Feature("n", np.float32(0), np.int64(1)).width == 1
    for categories in (np.arange(2), range(2), iter([0, 1])):
        assert Feature("n", categories=categories).categories == (0, 1)


def test_a_session_file_names_the_key(tmp_path):
    task = {"features": [{"name": "n", "categories": ["red", "none"], "unseen": "none"}], "actions": ["go"]}
    (tmp_path / "s.yaml").write_text(yaml.safe_dump({"domain": "python", "task": task}))
    with pytest.raises(InputError, match=r"s\.yaml.*unseen.*number"):
        load_session(tmp_path / "s.yaml")


def test_what_the_first_format_let_through_still_opens():
    odd = {"name": "n", "categories": [0, 1], "label": 5, "unit": 1, "words": [None, 1], "capacity": "two"}
    listed = {"name": "cars", "label": 5, "each": [odd]}
    task = Task.from_dict({"features": [odd, listed], "actions": ["go"]})
    assert [one.label for one in task.features] == ["5", "5"]
