"""A rule means what it seems to, or it is refused when it is written."""

from contextlib import suppress

import numpy as np
import pytest

from cba_core import Computed, Feature, InputError, Learner, Rule, Task
from cba_core.task.expressions import Expression, written
from cba_core.task.statements import Definition

THING = [
    Feature("x", 0, 10),
    Feature("kind", categories=["person", "box"]),
    Feature("age", unseen=-1),
    Feature("top-speed"),
]
FEATURES = [
    Feature("front", 0, 5, unit="m"),
    Feature("left", 0, 5, unit="m"),
    Feature("front-left", 0, 5),
    Feature("depth", unit="cm"),
    Feature("dock", unseen=-1),
    Feature("lane", categories=[0, 1, 2]),
    Feature("door", categories=["open", "shut"]),
    Feature("heading", 0, 360, unit="deg"),
    Feature("things", each=THING, most=3),
    Feature("tastes", each=[Feature("sweet")]),
]
DEFINE = {"to_dock": "dock", "row": "lane", "ratio": "front / left", "close": "dock < 1"}
STATE = dict.fromkeys(["front", "left", "front-left", "depth", "dock", "lane"], 1) | {
    "door": "open",
    "heading": 355,
    "things": [[2, "person", -1, 4]],
    "tastes": [],
}


def task_with(when, **rule):
    return Task(FEATURES, ["go", "stop"], define=DEFINE, rules=[Rule(when, **(rule or {"never": "go"}))])


def forbids(when, **changes):
    task = task_with(when)
    return task.forbids(task.check_state(STATE | changes), "go") is not None


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("any(t.kind == 'Person' for t in things)", "did you mean 'person'"),
        ("any('Person' == t['kind'] for t in things)", "did you mean 'person'"),
        ("any(t.kind in ['box', 'persn'] for t in things)", "did you mean 'person'"),
        ("'Person' in [t.kind for t in things]", "never equal|did you mean"),
        ("pick([t.x, t.kind] for t in things) != 'Box'", "did you mean 'box'"),
        ("any(k == 'Open' for k in [door])", "did you mean 'open'"),
        ("(door if front < 1 else 'ajar') == 'Shut'", "did you mean 'shut'"),
        ("row == 3", "unknown value of row"),
        ("door == open", "write it in quotes"),
        ("lane == '1'", "never equal"),
        ("door == 1", "never equal"),
        ("door < 'shut'", "expected a number"),
        ("door in 'open'", "expected a list"),
        ("'person' in things", "compares a word with an object"),
        ("door == 'open' or 'shut'", "is a word"),
        ("lane == 1 or 2", "use in"),
        ("dock == -1", r"not seen\(dock\)"),
        ("dock < 0", r"not seen\(dock\)"),
        ("-1 != to_dock", r"not seen\(to_dock\)"),
        ("any(t.age in [-1, 3] for t in things)", r"not seen\(t.age\)"),
        ("not seen(front)", "has no 'unseen'"),
        ("front-left < 0.3", "write `front-left`"),
        ("any(t.top-speed > 1 for t in things)", "write `top-speed`"),
        ("things[3].x > 0.2", "at most 3"),
        ("things[-4].x > 0.2", "at most 3"),
        ("any(t.x < 1 for t in things[3:])", "always empty"),
        ("tastes[0].sweet > 1", "'position'"),
        ("len(things) > 3", "can never hold"),
        ("sum(t.x < 1 for t in things) >= 4", "can never hold"),
        ("front > 30", "from 0 to 5 m"),
        ("front < 30", "always holds"),
        ("front < 1 or abs(left) < 0", "can never hold"),
        ("3 < front < 1", "can never hold"),
        ("door == 'open' and door == 'shut'", "can never hold"),
        ("door != 'open' or door != 'shut'", "always holds"),
        ("front < 2 or front >= 2", "always holds"),
        ("not seen(dock) and dock < 1", "can never hold"),
        ("any(t.x < 1 for t in things if t.x > 2)", "can never hold"),
        ("-10 < heading < 10", "outside that"),
        ("1 < front > 2", "join them with 'and'"),
        ("front / 0 > 1", "never be worked out"),
        ("things", "a list, not true or false"),
        ("[t.x < 1 for t in things]", "use any"),
        ("any([t.x < 1, 1] for t in things)", "a list, not true or false"),
        ("things > 1", "expected a number"),
        ("things.x < 1", "no part named 'x'"),
        ("min(things) < 1", "expected a number"),
        ("pick(t.x for t in things) < 1", "pairs"),
        ("front < depth", "mixes m with cm"),
        ("sin(heading) > 0", "takes radians"),
    ],
)
def test_a_condition_that_cannot_mean_what_it_seems_to_is_refused(when, said):
    with pytest.raises(InputError, match=said):
        task_with(when)


@pytest.mark.parametrize(
    ("when", "changes", "forbidden"),
    [
        ("true", {}, True),
        ("0 <= front < 2", {}, True),
        ("any(t.kind == 'person' and not seen(t.age) for t in things)", {}, True),
        ("`front-left` < 0.3", {"front-left": 0.2, "front": 4}, True),
        ("front - left < 0.3", {"front-left": 0.2, "front": 4}, False),
        ("any(t.`top-speed` > 3 for t in things)", {}, True),
        ("sqrt(front) > 1.5", {"front": 4}, True),
        ("abs(heading - 5) < 20", {}, True),
        ("heading > 350", {"heading": -5}, True),
        ("not seen(dock)", {"dock": -1}, True),
        ("not seen(to_dock)", {}, False),
        ("dock < 0.3", {"dock": -1}, False),
        ("not dock > 0.3", {"dock": -1}, True),
        ("dock < 2 or dock >= 2", {"dock": -1}, False),
        ("things[2].x > 5", {}, True),
        ("len(things) > 2 and things[2].x > 5", {}, False),
        ("ratio > 2", {"left": 0}, True),
        ("left > 0 and ratio > 2", {"left": 0}, False),
        ("seen(ratio) and ratio > 2", {"left": 0}, False),
    ],
)
def test_where_a_never_forbids(when, changes, forbidden):
    assert forbids(when, **changes) == forbidden


@pytest.mark.parametrize("when", ["not dock > 1", "not close", "things[2].x > 5"])
def test_a_do_rule_does_not_command_on_what_is_missing(when):
    assert Learner(task_with(when, do="go")).decide(STATE | {"dock": -1}).action is None


@pytest.mark.parametrize("name", ["a b", "in", "true", "pi", "7", "x[0]", "a.b", "it's", "a`b", "µ", "👩‍🔧"])
def test_every_legal_name_can_be_written(name):
    when = f"{written(name)} > 1 and any(o.{written(name)} > 1 for o in all_)"
    task = Task(
        [Feature(name), Feature("all_", each=[Feature(name)])], ["go"], rules=[Rule(when, never="go")]
    )
    assert [bool(task.forbids((x, ((x,),)), "go")) for x in (0.0, 2.0)] == [False, True]


def test_a_computed_feature_may_be_compared_with_its_default_but_not_with_more_than_it_gives():
    computed = [Feature(op, 1, 5, compute=Computed(op, "x")) for op in ("min", "any")]
    task = Task([Feature("x", source="shared"), *computed], ["go"])
    task.check_condition("min == 0")
    with pytest.raises(InputError, match="can never hold"):
        task.check_condition("any > 1")


def test_a_definition_that_gives_a_word_is_refused():
    with pytest.raises(InputError, match="define: nearest: it gives a word"):
        Task(FEATURES, ["go"], define={"nearest": "pick([t.x, t.kind] for t in things)"})


def test_a_new_definition_cannot_take_the_sense_out_of_a_rule():
    with pytest.raises(InputError, match="would make no sense"):
        task_with("row == 2").told((Definition("row", "front < 1"),))


def test_an_episode_may_use_untyped_names_beside_the_task():
    task = task_with("true")
    task.check_condition("info.crashed or to_dock < obs[3]", ["info", "obs"])
    with pytest.raises(InputError, match="did you mean 'open'"):
        task.check_condition("info.crashed or door == 'Open'", ["info"])


def test_nothing_is_refused_as_settled_that_a_state_can_change():
    rng = np.random.default_rng(0)
    task = Task(
        [Feature("a", -2, 2), Feature("b", 0, 3, unseen=-9), Feature("c", categories=[0, 1, 2])], ["go"]
    )
    states = [task.known((a, b, c)) for a in (-2, -0.5, 0, 1, 2) for b in (-9, 0, 1, 3) for c in (0, 1, 2)]
    terms = [
        "a",
        "b",
        "c",
        "-a",
        "a * b",
        "abs(a)",
        "a - c",
        "min(a, b)",
        "max(b, c)",
        "hypot(a, b)",
        "0",
        "1",
        "3",
    ]
    signs = ["<", "<=", "==", "!=", ">", ">="]
    refused = 0
    for _ in range(400):
        one, other = (f"{rng.choice(terms)} {rng.choice(signs)} {rng.choice(terms)}" for _ in range(2))
        text = f"{one} {rng.choice(['and', 'or', 'and not', 'or not'])} {other}"
        try:
            task.check_condition(text)
        except InputError as error:
            for verdict, truth in ((" can never hold", False), (" always holds", True)):
                if verdict in str(error):
                    part = Expression(str(error).partition(verdict)[0])
                    assert {part.may_hold(state) for state in states} == {truth}, error
                    refused += 1
    assert refused > 50


def test_any_text_is_accepted_or_refused_with_a_message():
    rng = np.random.default_rng(0)
    task = task_with("true")
    atoms = [*map(written, task.names), "'open'", "0", "-1", "1e999", "[]", "t", "t.x", "t.kind", "9" * 400]
    forms = [
        "({} < {})",
        "({} == {})",
        "({} in {})",
        "({} / {})",
        "({} ** {})",
        "{}[{}]",
        "{}[:{}]",
        "[{}, {}]",
    ]
    forms += ["min({}, {})", "round({}, {})", "({} if lane else {})", "[{} for t in {}]", "({} and {})"]
    forms += [f"{name}({{}})" for name in ("sum", "len", "pick", "any", "max", "seen", "log", "not ", "-")]

    def text(depth):
        return (
            str(rng.choice(forms)).format(text(depth - 1), text(rng.integers(depth)))
            if depth
            else rng.choice(atoms)
        )

    accepted = 0
    for _ in range(1500):
        with suppress(InputError):
            task.check_condition(str(text(rng.integers(1, 4))))
            accepted += 1
    assert accepted > 20
