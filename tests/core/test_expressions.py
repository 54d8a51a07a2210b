import math
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core.errors import InputError
from cba_core.task.expressions import Expression

NAMES = {
    "speed": 20.0,
    "door": "open",
    "gap": math.nan,
    "cars": [{"x": 3.0, "y": 0.5}, {"x": 30.0, "y": -4.0}],
    "none": [],
    "seen": np.array([1.0, 2.5]),
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("speed > 30 or door == 'open'", True),
        ("0 < speed <= 20 and not door in ['shut', 'ajar']", True),
        ("-speed / 4 + 2 ** 3", 3),
        ("any(0 < c.x < 5 and abs(c.y) < 1 for c in cars)", True),
        ("sum(1 for c in cars if c.x > 5) + len(cars)", 3),
        ("all(any(a.x > b['x'] for b in cars) for a in cars)", False),
        ("min(c.x for c in none)", math.inf),
        ("max(speed, seen[1], gap)", 20),
        ("seen[-1] * 2 if true else 0", 5),
        ("gap < 1 or gap >= 1 or gap", False),
        ("speed > 1\n  and speed < 30\n", True),
    ],
)
def test_values(text, value):
    assert pickle.loads(pickle.dumps(Expression(text)))(NAMES) == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("speed >", "character"),
        ("speed = 3", "character 7"),
        ("1 + open('x')", "unknown function 'open'.*character 5"),
        ("door.upper()", "not allowed"),
        ("door.__class__", "no part named"),
        ("(lambda: 1)", "not allowed"),
        ("door * 1000000000", "expected a number"),
        ("9 ** 9 ** 9", "range"),
        ("speed / 0", "by zero"),
        ("door", "compare it with =="),
        ("any(c.z for c in cars)", "unknown name 'z'.*character 5"),
        ("sum(1 for a in cars for b in cars for c in cars)", "loops"),
        ("-" * 30 + "1", "deep"),
        ("(" * 400 + "1" + ")" * 400, "parenthes"),
        ("1+" * 1200 + "1", "at most 2000"),
    ],
)
def test_a_fault_is_told_with_its_place(text, said):
    with pytest.raises(InputError, match=said):
        Expression(text).holds(NAMES)


def test_names_are_checked_before_any_value_is_known():
    expression = Expression("any(c.x < sped for c in cars) and door in ('open', 'shot')")
    assert expression.names == {"sped", "cars", "door"}
    with pytest.raises(InputError, match="did you mean 'speed'"):
        expression.check(NAMES)


@pytest.mark.parametrize(
    ("text", "shown", "may"),
    [
        ("not gap > 1", False, True),
        ("gap != 5", False, True),
        ("gap not in [1, 2]", False, True),
        ("not (gap > 1 and speed > 30)", True, True),
        ("not any(c.x < 9 for c in cars if gap > 1)", False, True),
        ("max(gap, 0) < 1", False, True),
        ("not seen(gap) and not seen(cars[2])", True, True),
    ],
)
def test_a_missing_value_shows_nothing(text, shown, may):
    assert (Expression(text).holds(NAMES), Expression(text).may_hold(NAMES)) == (shown, may)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*NAMES, *"()[].,*-<1 ", "any(", " for c in ", " if ", "c", "'a'"]), max_size=9)
)
def test_any_text_gives_a_value_or_a_message(words):
    with suppress(InputError):
        assert Expression("".join(words)).holds(NAMES) in (True, False)
