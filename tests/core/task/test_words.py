import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core import Action, Feature, Parameter, Rule, Task
from cba_core.errors import InputError
from cba_core.symmetry import Symmetry
from cba_core.task.episode import Episode
from cba_core.task.statements import Definition
from cba_sim.beacon.task import make_task

XY = [Feature("x", unit="m"), Feature("y", unit="m")]
TASK = Task(
    [
        Feature("speed", 0, 40, unit="m/s"),
        Feature("front", 0, 5, unit="m", unseen=9, label="Room ahead"),
        Feature("light", categories=["red", "amber", "green"]),
        Feature("heading", -math.pi, math.pi, unit="rad", sides=("right", "left")),
        Feature("hand", point=3),
        Feature("puck", point=3),
        Feature("cars", each=[*XY, Feature("speed", unit="m/s")]),
        Feature("people", each=XY),
    ],
    ["stop", Action("reach", [Parameter("to", point=3, low=[-1] * 3, high=[1] * 3)])],
    define={"gap": "min(c.x for c in cars if c.x > 0)"},
)
BEACON = make_task(capacity=2, teammates=4, farthest=4000, crowding="count")
NEAREST = "pick([b.d, b.a] for b in beacons if b.nr < 2)"


@pytest.mark.parametrize(
    ("task", "when", "words"),
    [
        (TASK, "3 > speed", "speed is under 3 m/s"),
        (TASK, "front < 0.3 or not seen(front)", "“Room ahead” is under 0.3 m (or not seen)"),
        (TASK, "light not in ['red', 'amber']", "light is neither red nor amber"),
        (
            TASK,
            "speed > 3 and (light == 'red' or gap < 5)",
            "speed is over 3 m/s and (light is red or gap is under 5 m)",
        ),
        (TASK, "not (speed > 3 and gap < 5)", "it is not so that (speed is over 3 m/s and gap is under 5 m)"),
        (TASK, "heading < -radians(20)", "heading is over 20° right"),
        (TASK, "heading <= 0.35", "heading is not over 20.05° left"),
        (TASK, "abs(heading) < radians(30)", "heading is within 30°"),
        (
            TASK,
            "not any(abs(c.y) < 1 for c in cars if c.x > 0)",
            "there is no car with x over 0 m and y within 1 m",
        ),
        (TASK, "all(c.speed < 3 for c in cars)", "every car has speed under 3 m/s"),
        (
            TASK,
            "sum(hypot(p.x, p.y) < 2 for p in people) > 1",
            "the number of people with distance under 2 m is over 1",
        ),
        (TASK, "pick([-c.speed, c.x] for c in cars) > 0", "the car with the greatest speed has x over 0 m"),
        (TASK, "hand.z - puck.z < -0.03", "the hand is over 3 cm below the puck"),
        (
            TASK,
            "hypot(hand.x - puck.x, hand.y - puck.y) > 0.02",
            "the hand is not over the puck (within 2 cm)",
        ),
        (TASK, "sqrt(speed) > 3", "sqrt(speed) is over 3"),
        (BEACON, f"{NEAREST} > radians(20)", "the nearest beacon with room has direction over 20° left"),
        (BEACON, "not any(b.nr < 2 and seen(b.d) for b in beacons)", "there is no beacon with room in view"),
        (BEACON, "any(b.nr < 1 for b in beacons)", "there is a beacon with others at it under 1 of 2"),
        (
            BEACON,
            "pick([b.d, b.nr] for b in beacons if b.myBeaconID) >= 2",
            "the “Parked at” beacon has no room",
        ),
    ],
)
def test_a_condition_is_said_in_the_tasks_own_words(task, when, words):
    task.check_condition(when)
    assert task.words.clause(when) == words


def test_rules_definitions_and_episodes_are_sentences():
    near = Rule("any(distance(to, p) < 0.5 for p in people)", never="reach")
    excepted = Rule("speed > 3 and not holds(front > 2) and not holds(light == 'green')", "stop")
    assert [str(TASK.words.of(one)) for one in (near, excepted, *TASK.definitions)] == [
        "If there is a person within 50 cm of the place to reach, never reach.",
        "If speed is over 3 m/s: stop. Not if “Room ahead” is over 2 m; or if light is green.",
        "gap is the least x of any car with x over 0 m.",
    ]
    ending = Episode("distance(hand, puck) < 0.05", "front < 0.2").in_words(TASK.words.clause)
    assert ending == (
        "An episode succeeds when the hand is within 5 cm of the puck, and fails when “Room ahead” is under 0.2 m."
    )


@pytest.mark.parametrize(
    ("said", "numbers", "text"),
    [
        (Rule("heading < -0.35 and speed > 3", "stop"), ["25", "3"], "heading < radians(-25) and speed > 3"),
        (Rule("heading < -0.35 and speed > 3", "stop"), ["20.05", "4"], "heading < -0.35 and speed > 4"),
        (Rule("distance(hand, puck) < 0.05", "stop"), ["7"], "distance(hand, puck) < 0.07"),
        (Rule("hand.z - puck.z < -0.03", "stop"), ["-2"], "hand.z - puck.z < 0.02"),
        (Rule("speed > 2 ** gap", "stop"), ["\N{MINUS SIGN}3"], "speed > (-3) ** gap"),
        (Definition("é", "(light == 'é') + 2"), ["5"], "(light == 'é') + 5"),
        (
            Rule(
                "pick([c.x, c.y] for c in cars if c.x > 1) < 2 or not seen(pick([c.x, c.y] for c in cars if c.x > 1))",
                "stop",
            ),
            ["4", "2"],
            "pick([c.x, c.y] for c in cars if c.x > 4) < 2 or not seen(pick([c.x, c.y] for c in cars if c.x > 4))",
        ),
    ],
)
def test_a_number_is_changed_in_the_units_of_the_screen(said, numbers, text):
    assert TASK.words.of(said).with_numbers(numbers) == text


@pytest.mark.parametrize("typed", ["", "1,5", "3 m", "nan", "1e999", "2) or (1"])
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(InputError, match="Type a number in place of 3"):
        TASK.words.of(Rule("speed > 3", "stop")).with_numbers([typed])


def test_an_exception_holds_only_where_it_is_known_to():
    state = {
        "speed": 5,
        "light": "red",
        "heading": 0,
        "hand": [0] * 3,
        "puck": [0] * 3,
        "cars": [],
        "people": [],
    }
    for rule in (Rule("not holds(not front < 2)", "stop"), Rule("not holds(not front < 2)", never="stop")):
        known = [TASK.known(TASK.check_state(state | {"front": front})) for front in (1, 3, 9)]
        assert list(map(rule.applies, known)) == [True, False, True]


def test_like_things_are_a_list_that_follows_their_features():
    unseen = {name: BEACON.features[BEACON.index(name)].unseen for name in ("B3_d", "B3_a")}
    seen = {"B1_d": 900, "B1_a": 0.5, "B1_nr": 2, "B2_d": 1500, "B2_a": -0.2, "B2_nr": 1, "B3_nr": 0}
    names = BEACON.known(BEACON.check_state(seen | unseen | {"myBeaconID": 2}))
    assert Definition("a", NEAREST).value(names) == pytest.approx(-0.2)
    assert [one["myBeaconID"] for one in names["beacons"]] == [False, True, False]
    assert BEACON.names_in("len(beacons) > 0") == {"beacons", *BEACON.names}


@pytest.mark.parametrize(
    ("symmetry", "said"),
    [
        (Symmetry([("a", "b")], negate=["a"], things="posts"), "nothing but swap"),
        (Symmetry([("a", "b")], things="a"), "no feature's name"),
        (Symmetry([("a", "b")], things="lamp posts"), "one word"),
    ],
)
def test_a_name_for_things_has_to_be_usable(symmetry, said):
    with pytest.raises(InputError, match=said):
        Task([Feature("a"), Feature("b")], ["go"], symmetries=[symmetry])


ATOMS = [
    *TASK.names,
    "gap",
    "c",
    "c.x",
    "c.y",
    "hand.z",
    "cars[0]",
    "0",
    "-2",
    "0.5",
    "'red'",
    "[1, 'a']",
    "[]",
    "true",
]
FORMS = [
    *(f"({{}} {sign} {{}})" for sign in ("<", ">=", "==", "not in", "and", "or", "-", "*", "**")),
    *(f"{name}({{}})" for name in ("not ", "-", "abs", "seen", "holds", "len", "any", "min", "radians")),
    *(f"{name}({{}} for c in cars if {{}})" for name in ("any", "all", "sum", "min", "pick")),
    *("hypot({}, {})", "distance({}, {})", "({} < {} <= {})", "({} if {} else {})", "({}).x"),
    "pick([{}, {}] for c in cars)",
]


def _formed(parts):
    return st.builds(
        lambda form, filling: form.format(*filling), st.sampled_from(FORMS), st.tuples(*[parts] * 3)
    )


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.recursive(st.sampled_from(ATOMS), _formed, max_leaves=9))
def test_any_expression_has_words_whose_own_numbers_leave_it_as_it_is(text):
    try:
        rule = Rule(text, "stop")
    except InputError:
        return
    sentence = TASK.words.of(rule)
    assert "\ufdd0" not in str(sentence)
    assert sentence.with_numbers(sentence.plain()["numbers"]) == text
    Rule(sentence.with_numbers(["-7"] * len(sentence.figures)), "stop")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (
            Rule("not any(b.d < 600 for b in beacons)", "Forward"),
            "If there is no beacon with distance under 600 mm: Forward. "
            "It does not apply while the distance of any beacon is not seen.",
        ),
        (
            Rule("not B1_d < 600", never="Stop"),
            "If it is not so that “Distance to B1” is under 600 mm, never Stop. "
            "That includes when “Distance to B1” is not seen.",
        ),
        (Rule("not holds(B1_d > 500)", "Left"), "Always: Left. Not if “Distance to B1” is over 500 mm."),
        (Rule("B1_a < radians(0)", "Right"), "If “Direction of B1” is over 0° right: Right."),
    ],
)
def test_a_rule_says_what_it_does_where_that_could_surprise(rule, words):
    assert str(BEACON.words.of(rule)) == words
