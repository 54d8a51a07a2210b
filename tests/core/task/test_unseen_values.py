"""A `do` rule applies only if it holds whatever the unseen values are."""

import copy
import pickle
import random
import re
from contextlib import suppress

import pytest

from cba_core import Feature, InputError, Rule, Task
from cba_core.task.expressions import Expression
from cba_core.task.functions import between
from cba_core.task.memory import Memory

UNSEEN = -1
FEATURES = [Feature("gap", unseen=UNSEEN), Feature("cars", each=[Feature("x"), Feature("v", unseen=UNSEEN)])]
DEFINE = {"slowest": "min(c.v for c in cars)", "fast": "sum(c.v > 1 for c in cars)", "near": "gap < 1"}
TASK = Task(FEATURES, ["go", "stop"], define=DEFINE)


def known(gap, speeds):
    return TASK.known(TASK.check_state([gap, list(enumerate(speeds))]))


@pytest.mark.parametrize("copies", [1, 5], ids=["one by one", "at once"])
@pytest.mark.parametrize(
    ("text", "commands", "forbids"),
    [
        ("any(c.v > 1 for c in cars)", True, True),
        ("not any(c.v > 3 for c in cars)", False, True),
        ("all(c.v < 3 for c in cars)", False, False),
        ("min(c.v for c in cars) < 5", True, True),
        ("min(c.v for c in cars) > 1", False, True),
        ("max(c.v for c in cars) > 1", True, True),
        ("max(c.v for c in cars) < 5", False, True),
        ("len([c for c in cars if c.v > 1]) >= 1", True, True),
        ("len([c for c in cars if c.v > 3]) == 0", False, True),
        ("sum(c.v > 1 for c in cars) >= 1", True, True),
        ("sum(1 for c in cars if c.v > 1) >= 1", True, True),
        ("sum(c.v > 3 for c in cars) == 0", False, True),
        ("sum(c.v for c in cars) > 1", False, False),
        ("sum(c.v for c in cars if seen(c.v)) > 1", True, True),
        ("slowest < 5", True, True),
        ("slowest > 1", False, True),
        ("pick([c.v, c.x] for c in cars) == 0", True, True),
        ("all([c.v, 0] != [1, 0] for c in cars)", False, True),
        ("all((c.v, 0) != (1, 1) for c in cars)", True, True),
        ("not any([c.v, 0] == [1, 0] for c in cars)", False, True),
        ("all([c.v, 0] not in [[1, 0], [3, 0]] for c in cars)", False, True),
        ("all([[c.v], 0] == [[c.v], 0] for c in cars)", False, False),
        ("any([c.v] != [c.v] for c in cars)", False, True),
        ("all(c.v in [c.v] for c in cars)", False, False),
        ("[c.v for c in cars[:2]] != [2, 1]", False, True),
        ("[c.v for c in cars] != [2]", True, True),
        ("[2, 0] in [[c.v, c.x] for c in cars]", True, True),
        ("[1] not in [[c.x] for c in cars if c.v > 3]", False, True),
        ("not [cars[1].v, 0] < [1, 0]", False, True),
        ("[0, cars[1].v] < [1, 0]", True, True),
    ],
)
def test_one_car_at_speed_two_and_one_whose_speed_is_unseen(text, commands, forbids, copies):
    names = known(5, [2, UNSEEN] * copies)
    assert Rule(text, do="go").applies(names) is commands
    assert Rule(text, never="go").applies(names) is forbids


def test_a_defined_angle_that_rests_on_an_unseen_value_commands_nothing():
    angles = [Feature(name, -180, 180, unit="deg") for name in ("to_dock", "to_door")]
    task = Task([FEATURES[0], *angles], ["go"], define={"aim": "to_dock if gap < 1 else to_door"})
    unseen, far = (task.known(task.check_state([gap, 0, 179])) for gap in (UNSEEN, 5))
    text = "abs(aim - (-179)) < 5"
    assert Rule(text, do="go").applies(far)
    assert not Rule(text, do="go").applies(unseen)
    assert Rule(text, never="go").applies(unseen)


@pytest.mark.parametrize("speeds", [[1, 0], [1] * 9 + [0]], ids=["one by one", "at once"])
def test_one_division_by_zero_voids_a_whole_loop(speeds):
    names = known(5, speeds)
    assert not Rule("any(c.x / c.v < 2 for c in cars)", do="go").applies(names)
    assert Rule("any(c.x / c.v > 99 for c in cars)", never="go").applies(names)
    assert Rule("any(c.x / c.v < 2 for c in cars if c.v != 0)", do="go").applies(names)


def computed(task, gap, speeds):
    """Return the state in which a robot has worked out the task's computed features."""
    reading = {"gap": float(gap), "cars": tuple((float(x), float(v)) for x, v in enumerate(speeds))}
    memory = Memory(task)
    memory.hear(reading, 0)
    return memory.recall(task.assemble(reading))


@pytest.mark.parametrize(
    ("declared", "held", "text", "commands", "forbids"),
    [
        ({"compute": "min(c.v for c in cars)"}, 2, "f > 1", False, True),
        ({"compute": "min(c.v for c in cars)"}, 2, "f < 5", True, True),
        ({"compute": "min(c.v for c in cars)"}, 2, "twice > 2", False, True),
        ({"compute": "slowest"}, 2, "f > 1", False, True),
        ({"compute": "slowest"}, 2, "f < 5", True, True),
        ({"compute": "slowest", "low": 3, "high": 9}, 3, "f < 3", False, False),
        ({"compute": "max(c.v for c in cars)", "low": 0, "high": 1}, 1, "f == 1", True, True),
        ({"compute": "gap + 1"}, 0, "f < 1", False, True),
        ({"compute": "gap + 1", "unseen": -9}, -9, "not seen(f)", True, True),
        ({"compute": "cars[5].x"}, 0, "f < 1", False, True),
        ({"compute": "gap < 1"}, 0, "not f", False, True),
        ({"compute": "holds(gap < 1)"}, 0, "not f", True, True),
        ({"compute": "'near' if gap < 1 else 'far'"}, 0, "f == 'far'", False, True),
        ({"compute": "min(times('go'), gap)"}, 0, "f < 1", True, True),
        ({"compute": "min(times('go'), gap) if seen(gap) else gap", "unseen": -1}, -1, "f < 1", False, False),
    ],
)
def test_a_computed_feature_that_rests_on_an_unseen_value(declared, held, text, commands, forbids):
    twice = {"twice": "2 * f"} if "twice" in text else {}
    task = Task([*FEATURES, Feature("f", **declared)], ["go"], define=DEFINE | twice)
    state = computed(task, UNSEEN, [2, UNSEEN])
    assert state[-1] == held
    assert Rule(text, do="go").applies(task.known(state)) is commands
    assert Rule(text, never="go").applies(task.known(state)) is forbids
    seen = pickle.loads(pickle.dumps(task)).known(computed(task, 5, [2] * 6))
    assert Rule(text, do="go").applies(seen) is Rule(text, never="go").applies(seen)


def test_a_computed_attribute_can_pass_an_unseen_input_on():
    fast = Feature("fast", unseen=UNSEEN, compute="it.v > 1 if seen(it.v) else it.v")
    rule = Rule("not any(c.fast for c in cars)", do="go")
    task = Task([FEATURES[0], Feature("cars", each=[*FEATURES[1].each, fast])], ["go"], rules=[rule])
    assert rule.applies(task.known(computed(task, 5, [0, 1])))
    assert not rule.applies(task.known(computed(task, 5, [0, UNSEEN])))


# In these forms, N is a number, C a condition, and a lower-case letter the same inside a loop.
NUMBERS = [
    *("(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N % 2)", "(N ** 2)", "(-N)", "abs(N)", "floor(N)"),
    *("min(N, N)", "max(N, N)", "(N if C else N)", "(C)"),
]
CONDITIONS = [
    *("N < N", "N >= N", "N == N", "N != N", "N < N <= N", "N in [N, 1]", "N not in [N, 1]"),
    *("(not C)", "(C and C)", "(C or C)", "N"),
    *("[N, N] == [N, N]", "(N, N) != (N, 1)", "[[N], N] != [[N], N]", "[N, N] < [N, N]", "[N, N] >= [N]"),
    *("[N, N] in [[N, 1], [2, N]]", "[N, N] not in [[N, 1], [2, N]]"),
]
NUMBER_LOOPS = [
    *(f"{name}(n for c in cars{test})" for name in ("min", "max", "sum") for test in ("", " if q")),
    *("sum(q for c in cars)", "len([c for c in cars if q])"),
]
CONDITION_LOOPS = [
    *(f"{name}(q for c in cars{test})" for name in ("any", "all") for test in ("", " if q")),
    *("N in [n for c in cars if q]", "N not in [n for c in cars if q]"),
    *("[N, N] not in [[n, n] for c in cars if q]", "[n for c in cars] != [N, N]"),
]


def written(rng, part, depth, in_loop=False):
    """Return a random number or condition."""
    if depth <= 0:
        leaf = rng.choice(["0", "1", "2", *(["c.v", "c.v", "c.v", "c.x"] if in_loop else ["gap", *DEFINE])])
        return leaf if part == "N" else f"{leaf} {rng.choice('<>')} 1.5"
    plain, loops = (NUMBERS, NUMBER_LOOPS) if part == "N" else (CONDITIONS, CONDITION_LOOPS)
    form = rng.choice(loops if not in_loop and rng.random() < 0.4 else plain)

    def filled(letter):
        inside = letter[0].islower()
        return written(rng, {"n": "N", "q": "C"}.get(letter[0], letter[0]), depth - 1, in_loop or inside)

    return re.sub(r"\b[NCnq]\b", filled, form)


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_that_commands_holds_for_any_filling_of_the_unseen_values(seed):
    rng = random.Random(seed)
    applied = 0
    for _ in range(300):
        text = written(rng, "C", rng.choice([2, 3]))
        values = [rng.choice([UNSEEN, 0, 1, 2]) for _ in range(rng.choice([2, 3, 4, 10]))]
        if UNSEEN not in values or not Rule(text, do="go").applies(known(values[0], values[1:])):
            continue
        applied += 1
        for _ in range(8):
            gap, *speeds = (rng.choice([-50, -0.5, 0, 1, 2, 50]) if x == UNSEEN else x for x in values)
            with suppress(InputError):  # A filling may divide by zero.
                assert Expression(text).may_hold(known(gap, speeds)), (text, values, gap, speeds)
    assert applied > 30


@pytest.mark.parametrize(
    ("lists", "items"),
    [
        ("[{0}, {1}] == [{2}, {3}]", "{0} == {2} and {1} == {3}"),
        ("({0}, [{1}]) != ({2}, [{3}])", "{0} != {2} or {1} != {3}"),
        ("[{0}, {1}] in [[{2}, 1], [2, {3}]]", "{0} == {2} and {1} == 1 or {0} == 2 and {1} == {3}"),
        ("[{0}] not in [[{1}], [{2}], [{3}, 1]]", "{0} != {1} and {0} != {2}"),
        ("[{0}, {1}] <= [{2}, {3}]", "({1} == {3} or {1} < {3}) if {0} == {2} else {0} < {2}"),
    ],
)
def test_a_comparison_of_lists_means_what_that_of_their_items_means(lists, items):
    rng = random.Random(0)
    for _ in range(200):
        numbers = [rng.choice(["1", "2", "gap", "slowest", "fast", "cars[0].v", "-gap"]) for _ in range(4)]
        gap, *speeds = (rng.choice([UNSEEN, 1, 2]) for _ in range(3))
        names = known(gap, speeds)
        one, other = (Expression(text.format(*numbers)) for text in (lists, items))
        for work in (Expression.__call__, Expression.known_value):
            assert repr(work(one, names)) == repr(work(other, names)), (one.text, gap, speeds)


@pytest.mark.parametrize(
    "text", ["[gap, 1] == [gap, 1]", "any([c.v] in [[gap]] for c in cars)", "gap in [gap]"]
)
def test_unseen_values_in_lists_are_equal_only_in_a_task_of_the_first_format(text):
    stored = TASK.to_dict() | {"define": {"same": text}, "rules": [{"when": text, "never": "go"}]}
    first = {key: value for key, value in stored.items() if key != "format"}
    for task, equal in ((Task.from_dict(stored), False), (Task.from_dict(first), True)):
        state = task.check_state([UNSEEN, [[0, UNSEEN]]])
        assert bool(task.forbids(state, "go")) is equal
        assert Rule(text, do="go").applies(task.known(state)) is equal
        assert task.known(state)["same"] == equal


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_a_copy_keeps_what_is_known_of_a_value(copied):
    ends = copied(between(1, 2))
    assert (ends.low, ends.high) == (1, 2)
    names = {name: copied(value) for name, value in known(5, [2, UNSEEN]).items()}
    assert Rule("slowest < 5", do="go").applies(names)
    assert not Rule("slowest > 1", do="go").applies(names)
