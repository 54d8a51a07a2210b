"""A loop gives the same value for all objects at once as it does for one after another."""

import math
import random

import pytest

from cba_core import Feature, InputError, Rule, Task
from cba_core.kinds.listed import Item
from cba_core.task import description, expressions
from cba_core.task.expressions import Expression
from cba_core.task.functions import Between

EACH = [
    Feature("x"),
    Feature("y", unseen=-1),
    Feature("yaw", -180, 180, unit="deg", unseen=2),
    Feature("kind", categories=["car", "bus"]),
]
FEATURES = [Feature("gap", unseen=-1), Feature("cars", each=EACH), Feature("bikes", each=EACH)]
TASK = Task(FEATURES, ["go"], define={"slowest": "min(c.y for c in cars)"})
NUMBERS = (
    "({n} + {n});({n} - {n});{n} * {n};({n} / {n});({n} % 2);-{n};abs({n});hypot({n}, {n});sqrt({n});"
    "min({n}, {n});max({n}, {n});({n} if {c} else {n});({c});distance({o}, {o});round({n});"
    "+{n};cars[5].y;slowest;sum(c.y < 2 for c in cars);({n} * 1e308 * 9 - {n} * 1e308 * 9)"
)
CONDITIONS = (
    "{n} < {n};{n} == {n};{n} != {n};0 < {n} <= {n};({c} and {c});({c} or {c} or {c});(not {c});seen({n});"
    "{o}.kind == 'bus';{o} != {o};{n} in [1, gap];({o}.x != 0 and {n} / {o}.x > 1);{n};({o}.kind or {c});"
    "{o} == {o};{o} == {o} == {o};{o} != cars[0];{o} in cars[:3];{o} not in [c for c in cars if c.y > 0];"
    "[{n}, {n}] != [{n}, 1];([gap] if {c} else [1]) in [[gap], [1]];([gap] if {c} else [1]) == [gap]"
)


class Writer:
    """Writes random expressions, with faults and missing values in them."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def filled(self, form, objects, depth):
        while "{" in form:
            before, _, rest = form.partition("{")
            form = before + self.part(rest[0], objects, depth - 1) + rest[2:]
        return form

    def part(self, kind, objects, depth):
        choice = self.random.choice
        if kind == "o":
            return choice(objects)
        if depth <= 0:
            leaf = choice(["{o}.x", "{o}.x", "{o}.y", "{o}.y", "{o}.yaw", "gap", "1", "0.5"])
            return self.filled(leaf if kind == "n" else f"{leaf} > 0", objects, 0)
        if len(objects) == 1 and self.random.random() < 0.3:
            return self.loop(objects, depth)
        forms = (NUMBERS if kind == "n" else CONDITIONS).split(";")
        third_loop = len(set(objects)) > 1
        return self.filled(
            choice([one for one in forms if not (third_loop and " for " in one)]), objects, depth
        )

    def loop(self, objects="", depth=3):
        choice = self.random.choice
        name = choice(["any", "any", "all", "all", "sum", "min", "max", "len"])
        loops = ""
        for variable in "b" if objects else choice(["a", "ab"]):
            objects += variable
            tests = " if {c}" * choice([0, 0, 1, 1, 2])
            loops += f" for {variable} in {choice(['cars', 'bikes'])}" + self.filled(tests, objects * 2, 2)
        element = self.part("c" if name in ("any", "all") else "n", objects, choice(range(depth)))
        return f"{name}([{element}{loops}])"

    def names(self):
        choice = self.random.choice
        values = choice([[0, 1, 2, -1, -3, 170], [0.3, 1, 1.7, 4, 170], [0, 1]])
        lists = [
            [
                [*(choice(values) for _ in range(3)), choice(["car", "bus"])]
                for _ in range(choice([0, 4, 13, 13]))
            ]
            for _ in range(2)
        ]
        return TASK.known(TASK.check_state([choice([-1, 1]), *lists]))


def outcome(work, names):
    try:
        value = work(names)
    except InputError as error:
        return str(error)
    if type(value) is Between:
        return "between", value.low, value.high
    return "missing" if math.isnan(value) else (value, type(value) is bool)


def one_by_one(names):
    return {name: list(value) if isinstance(value, list) else value for name, value in names.items()}


@pytest.mark.parametrize("seed", range(4))
def test_random_loops_give_the_same_values_and_faults(seed):
    writer = Writer(seed)
    for _ in range(100):
        expression, names = Expression(writer.loop()), writer.names()
        for work in (expression, expression.known_value):
            assert outcome(work, names) == outcome(work, one_by_one(names)), expression.text


@pytest.mark.parametrize(
    "text",
    [
        "any(distance(a, b) < 1 and a != b for a in cars for b in cars)",
        "any(all(b.y < a.y for b in cars if b.kind == 'bus') for a in cars)",
        "min((a.y - b.y) / (a.x - b.x) for a in cars for b in cars if a.x > b.x)",
        "sum(abs(a.yaw - b.yaw) < 10 for a in cars for b in cars)",
    ],
)
def test_words_angles_unseen_values_and_guarded_divisions_need_no_loop_in_python(text, monkeypatch):
    names = TASK.known(TASK.check_state([1, [[x, x - 2, 30 * x, "bus"] for x in range(5)], []]))
    expected = outcome(Expression(text).known_value, one_by_one(names))
    monkeypatch.setattr(expressions, "_item", None)
    assert outcome(Expression(text).known_value, names) == expected


def crowded(most, count):
    rules = [
        Rule(f"any(distance(a, b) > {n + 1} for a in cars for b in cars)", do="go") for n in range(count)
    ]
    return Task([Feature("cars", each=EACH, most=most)], ["go", "stop"], rules=rules)


def test_rules_that_no_robot_could_keep_up_with_are_refused_when_stated():
    crowded(most=10, count=200)
    crowded(most=100, count=1)
    with pytest.raises(InputError, match=r"lower 'most'.*slowest is .When any"):
        crowded(most=100, count=10).told(crowded(most=10, count=100).rules)


@pytest.mark.parametrize(
    "slow",
    [
        f"a.x + b.x in {list(range(10))}",
        "round(a.x * b.x, 2) > 9",
        "min(a.x, b.x) > 9",
        "a.x % b.x > a.y % b.y",
    ],
)
def test_each_slow_part_of_a_loop_counts_towards_the_limit(slow):
    def stated(condition):
        rules = [
            Rule(f"any({condition} and a.x < {n} for a in cars for b in cars)", do="go") for n in range(20)
        ]
        return Task(
            [Feature("cars", each=[Feature("x"), Feature("y")], most=100)], ["go", "stop"], rules=rules
        )

    stated("a.x / 2 - b.x > 9")
    with pytest.raises(InputError, match="lower 'most'"):
        stated(slow)


def test_the_if_of_a_loop_counts_towards_the_limit():
    def stated(test):
        rules = [
            Rule(f"any(a.x - b.x > {n} for a in cars for b in cars if {test})", do="go") for n in range(200)
        ]
        return Task([Feature("cars", each=EACH, most=100)], ["go", "stop"], rules=rules)

    stated("a != b")
    with pytest.raises(InputError, match="lower 'most'"):
        stated("a.kind != b.kind")


def test_objects_are_told_apart_without_a_loop_in_python(monkeypatch):
    names = TASK.known(TASK.check_state([1, [[0, 0, 0, "bus"]] * 5, []]))
    monkeypatch.setattr(Item, "__eq__", None)
    assert Expression("sum(1 for a in cars for b in cars if a != b)")(names) == 20


def test_a_time_just_over_the_limit_is_not_shown_as_the_limit(monkeypatch):
    monkeypatch.setattr(description, "seconds_at_most", lambda *_: 0.1004)
    with pytest.raises(
        InputError, match=r"up to 0\.11 s in each decision, which is over the limit of 0\.10 s"
    ):
        crowded(most=10, count=1)


def test_a_stored_task_opens_however_slow_its_rules_are():
    stored = crowded(most=10, count=100).to_dict()
    stored["features"][0]["most"] = 100
    assert len(Task.from_dict(stored).rules) == 100
