"""A place is learned as a thing plus an offset, and an object by what sets it apart."""

import json
import math
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from cba_core import Action, Feature, InputError, Learner, Parameter, Rule, Task
from cba_core.explain.rules import distil
from cba_core.kinds.values import Place
from cba_core.methods.places.meanings import meanings
from cba_core.storage.plain_data import from_plain, to_plain
from cba_core.task.choice import Choice

BOUNDS = {"low": [-1, -1, 0], "high": [1, 1, 1], "tolerance": 0.02}
TO = Parameter("to", point=3, moves="hand", **BOUNDS)
TABLE = [Feature("hand", point=3), Feature("puck", point=3), Feature("goal", point=3)]
COLOURS = ["red", "green", "blue"]
BALLS = Feature(
    "balls",
    each=[*map(Feature, "xyz"), Feature("colour", categories=COLOURS), Feature("size", 0, 1)],
    most=10,
)
PICK = Action("pick", [Parameter("ball", of="balls"), Parameter("bin", categories=["left", "right"])])


def spot(rng, height=0.0):
    return [*rng.uniform(-0.5, 0.5, 2).tolist(), height]


def table(rng):
    return {
        "hand": spot(rng, rng.uniform(0.2, 0.4)),
        "puck": spot(rng),
        "goal": spot(rng, rng.uniform(0, 0.3)),
    }


def balls(rng, most=10):
    rows = [
        dict(zip("xyz", spot(rng), strict=True)) | {"colour": COLOURS[rng.integers(3)], "size": rng.random()}
        for _ in range(rng.integers(1, most + 1))
    ]
    return {"hand": spot(rng, 0.3), "balls": rows}


def position(ball):
    return np.array([ball[axis] for axis in "xyz"])


def nearest(state, wanted=lambda ball: True):
    rows = state["balls"]
    fitting = [at for at, ball in enumerate(rows) if wanted(ball)]
    return min(fitting, key=lambda at: math.dist(position(rows[at]), state["hand"]), default=None)


def reaching(features=TABLE, place=TO, **more):
    return Learner(Task(features, [Action("reach", [place])], **more))


def behind_the_puck(state):
    line = np.subtract(state["goal"], state["puck"]) * [1, 1, 0]
    return state["puck"] - 0.06 * line / np.linalg.norm(line) + [0, 0, 0.02]


READINGS = {
    "10 cm above the puck": lambda s: np.add(s["puck"], [0, 0, 0.1]),
    "at the goal": lambda s: np.array(s["goal"]),
    "at the fixed place 0.3, 0.2, 0.25 m": lambda s: np.array([0.3, 0.2, 0.25]),
    "15 cm up from the hand": lambda s: np.add(s["hand"], [0, 0, 0.15]),
    "over the goal, at a height of 40 cm": lambda s: np.array([*s["goal"][:2], 0.4]),
    "at the x of the puck, the y of the goal, level with the puck": lambda s: np.array(
        [s["puck"][0], s["goal"][1], 0]
    ),
    "6 cm from the puck, away from the goal, 2 cm above the puck": behind_the_puck,
    "halfway between the puck and the goal, 5 cm above the puck": lambda s: (
        np.add(s["puck"], s["goal"]) * [0.5, 0.5, 0] + [0, 0, 0.05]
    ),
}


@pytest.mark.parametrize(("words", "aim"), READINGS.items(), ids=list(READINGS))
def test_a_reading_is_learned_from_four_lessons_and_said_in_words(words, aim):
    rng, learner = np.random.default_rng(0), reaching()
    for state in [table(rng) for _ in range(4)]:
        learner.demonstrate(state, "reach", {"to": aim(state)})
    for state in [table(rng) for _ in range(20)]:
        assert learner.decide(state).parameters["to"] == pytest.approx(aim(state), abs=0.01)
    last = learner.lessons[-1]
    assert meanings(learner.task, learner.model, last.state, last.action)[0].words == words


def test_it_goes_on_while_the_readings_agree_and_asks_when_they_part():
    learner, state = reaching(), {"hand": [0, 0.5, 0.3], "puck": [0.1, 0.6, 0], "goal": [0.4, 0.4, 0.2]}
    learner.demonstrate(state, "reach", {"to": [0.1, 0.6, 0.1]})
    assert not learner.decide(state | {"hand": [0.02, 0.48, 0.3]}).ask
    parted = learner.decide(state | {"puck": [0.2, 0.5, 0]})
    assert (parted.ask, parted.parameters["to"]) == (True, pytest.approx([0.2, 0.5, 0.1], abs=0.005))
    assert "10 cm above the puck" in parted.detail


def test_a_pinned_reading_needs_no_second_lesson():
    learner, state = reaching(), {"hand": [0, 0.5, 0.3], "puck": [0.1, 0.6, 0], "goal": [0.4, 0.4, 0.2]}
    choice = learner.task.check_action("reach", {"to": [0.1, 0.6, 0.1]})
    offered = meanings(learner.task, None, learner.task.check_state(state), choice)
    learner.demonstrate(state, str(next(one.choice for one in offered if "fixed place" in one.words)))
    decision = learner.decide(state | {"puck": [0.2, 0.5, 0]})
    assert (decision.ask, decision.parameters["to"]) == (False, pytest.approx([0.1, 0.6, 0.1]))


def test_it_never_goes_between_places_that_are_equally_good():
    rng, learner = np.random.default_rng(0), reaching()
    for state in [table(rng) for _ in range(30)]:
        learner.demonstrate(state, "reach", {"to": state[rng.choice(["puck", "goal"])]})
    for state in [table(rng) for _ in range(100)]:
        place = learner.decide(state).parameters["to"]
        assert min(math.dist(place, state[name]) for name in ("puck", "goal")) < 0.01


@pytest.mark.parametrize("orientation", ["yaw", "quaternion"])
def test_an_offset_and_an_orientation_turn_with_their_thing(orientation):
    def turned(rotation):
        return [rotation.as_euler("zyx")[0]] if orientation == "yaw" else rotation.as_quat().tolist()

    def lesson():
        turn = (
            Rotation.from_euler("z", rng.uniform(-3, 3))
            if orientation == "yaw"
            else Rotation.random(random_state=rng)
        )
        box = spot(rng, 0.5)
        place = [*(box + turn.apply([0.2, 0, 0])), *turned(turn * Rotation.from_euler("z", math.pi))]
        return {"hand": spot(rng, 0.3), "box": [*box, *turned(turn)]}, place

    rng = np.random.default_rng(0)
    parameter = Parameter("to", point=3, orientation=orientation, **BOUNDS)
    learner = reaching(
        [Feature("hand", point=3), Feature("box", point=3, orientation=orientation)], parameter
    )
    for state, place in [lesson() for _ in range(4)]:
        learner.demonstrate(state, "reach", {"to": place})
    for state, place in [lesson() for _ in range(20)]:
        assert parameter.kind.gap(learner.decide(state).parameters["to"], place) < 0.005


def test_a_place_goes_with_the_object_that_a_rule_picks_out():
    def aim(state):
        return np.add(
            position(state["balls"][nearest(state, lambda ball: ball["colour"] == "red")]), [0, 0, 0.1]
        )

    rng, learner = np.random.default_rng(0), reaching([TABLE[0], BALLS])
    states = [
        state
        for state in (balls(rng, 6) for _ in range(100))
        if any(b["colour"] == "red" for b in state["balls"])
    ]
    for state in states[:15]:
        learner.demonstrate(state, "reach", {"to": aim(state)})
    right = [math.dist(learner.decide(state).parameters["to"], aim(state)) < 0.01 for state in states[15:]]
    assert np.mean(right) >= 0.95
    none = learner.decide({"hand": [0, 0, 0.3], "balls": []})
    assert (none.ask, none.action) == (True, None)


def sorting(state):
    ball = nearest(state, lambda ball: ball["colour"] != "blue" and ball["size"] > 0.3)
    if ball is None:
        return "wait", {}
    return "pick", {"ball": ball, "bin": "left" if state["balls"][ball]["colour"] == "red" else "right"}


@pytest.fixture(scope="module")
def sorter():
    rng, learner = np.random.default_rng(0), Learner(Task([TABLE[0], BALLS], [PICK, "wait"]))
    for state in [balls(rng) for _ in range(200)]:
        decision, wanted = learner.decide(state), sorting(state)
        if len(learner.lessons) < 30 and (decision.ask or (decision.action, decision.parameters) != wanted):
            (learner.demonstrate if decision.ask else learner.correct)(state, *wanted)
    return learner


def test_which_object_and_which_bin_are_learned_in_thirty_inputs(sorter):
    rng = np.random.default_rng(1)
    decisions = [(sorter.decide(state), sorting(state)) for state in (balls(rng) for _ in range(200))]
    assert np.mean([(one.action, one.parameters) == wanted for one, wanted in decisions]) >= 0.95


def test_the_order_of_a_list_changes_only_the_index(sorter):
    rng = np.random.default_rng(2)
    for state in [balls(rng) for _ in range(30)]:
        shuffled = state | {"balls": state["balls"][::-1]}
        one, other = (sorter.decide(x).parameters.get("ball") for x in (state, shuffled))
        assert one is other is None or state["balls"][one] == shuffled["balls"][other]


def test_it_never_names_an_object_of_an_empty_list(sorter):
    assert sorter.decide({"hand": [0, 0, 0.3], "balls": []}).action != "pick"


def test_a_second_object_may_be_chosen_to_match_the_first():
    rng = np.random.default_rng(0)
    bins = Feature("bins", each=[Feature("x"), Feature("y"), Feature("colour", categories=COLOURS[::-1])])
    put = Action("put", [Parameter("ball", of="balls"), Parameter("bin", of="bins")])
    learner = Learner(Task([TABLE[0], BALLS, bins], [put]))

    def lesson():
        state = balls(rng) | {"bins": [[*spot(rng)[:2], colour] for colour in COLOURS]}
        return state, {"ball": nearest(state), "bin": COLOURS.index(state["balls"][nearest(state)]["colour"])}

    for state, values in [lesson() for _ in range(10)]:
        learner.demonstrate(state, "put", values)
    assert all(learner.decide(state).parameters == values for state, values in [lesson() for _ in range(30)])


def test_a_real_value_is_learned_beside_a_place():
    rng = np.random.default_rng(0)
    learner = Learner(
        Task([*TABLE, Feature("load", 0, 1)], [Action("reach", [TO, Parameter("speed", 0, 1)])])
    )
    for state in [table(rng) | {"load": rng.random()} for _ in range(25)]:
        learner.demonstrate(state, "reach", {"to": state["goal"], "speed": 1 - state["load"]})
    state = table(rng) | {"load": 0.3}
    assert learner.decide(state).parameters == {
        "to": pytest.approx(state["goal"], abs=0.005),
        "speed": pytest.approx(0.7, abs=0.1),
    }


def taught_the_puck(**more):
    rng, learner = np.random.default_rng(0), reaching(**more)
    for state in [table(rng) for _ in range(4)]:
        learner.demonstrate(state, "reach", {"to": np.add(state["puck"], [0, 0, 0.1])})
    return learner, table(rng)


def test_a_place_out_of_bounds_is_refused_as_a_lesson_and_never_acted_on():
    learner, state = taught_the_puck()
    with pytest.raises(InputError, match=r"reach: to: expected a place from \[-1, -1, 0\] to \[1, 1, 1\]"):
        learner.demonstrate(state, "reach", {"to": [0, 1.2, 0.1]})
    learner.autonomy = 1
    decision = learner.decide(state | {"puck": [0, 1.2, 0]})
    assert (decision.ask, decision.reason, decision.parameters["to"][1]) == (True, "unfamiliar", 1)


def test_a_rule_on_values_forbids_only_some_places():
    learner, state = taught_the_puck(rules=[Rule("distance(to, goal) < 0.15", never="reach")])
    state["goal"] = [0.5, 0.5, 0.1]
    assert learner.decide(state | {"puck": [0, 0, 0]}).action == "reach"
    barred = learner.decide(state | {"puck": [0.45, 0.45, 0]})
    assert (barred.action, barred.ask) == (None, True)


def test_it_asks_what_comes_next_when_it_has_arrived():
    learner, state = taught_the_puck()
    learner.autonomy = 1
    place = learner.decide(state).parameters["to"]
    assert learner.decide(state | {"hand": place}).ask


def test_the_rules_read_like_the_job():
    def lesson():
        state = table(rng)
        if is_over := rng.random() < 0.5:
            state["hand"] = (state["puck"] + rng.normal([0, 0, 0.1], 0.003)).tolist()
        else:
            state["hand"][2] = rng.uniform(0.05, 0.3)
        return state, {"to": np.add(state["puck"], [0, 0, 0 if is_over else 0.1])}

    rng, learner = np.random.default_rng(0), reaching()
    for state, values in [lesson() for _ in range(30)]:
        learner.demonstrate(state, "reach", values)
    states = learner.task.check_states([lesson()[0] for _ in range(200)])
    rules = distil(learner.task, states, learner.model.predict(states), learner.model)
    assert rules.fidelity > 0.9
    assert re.fullmatch(
        r"If the hand is not over the puck \(.*\), reach 10 cm above the puck\.", rules.sentences[0]
    )
    assert rules.sentences[1:] == ["Otherwise, reach the puck."]


def test_a_stored_model_decides_alike_with_only_numpy(sorter):
    state = sorter.task.check_state(balls(np.random.default_rng(3)))
    for model, own in (
        (sorter.model, state),
        ((learner := taught_the_puck()[0]).model, learner.lessons[0].state),
    ):
        assert from_plain(json.loads(json.dumps(to_plain(model)))).decide(own, 0.5) == model.decide(own, 0.5)
    code = "import sys, cba_core.storage.plain_data; sys.exit(bool({'scipy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_fit_does_not_depend_on_the_fits_before_it():
    rng, stepwise, at_once = np.random.default_rng(0), reaching(), reaching()
    for at, state in enumerate(table(rng) for _ in range(40)):
        for learner in (stepwise, at_once):
            learner.demonstrate(state, "reach", {"to": state["puck" if state["hand"][2] > 0.3 else "goal"]})
        if at % 9 == 0:
            stepwise.decide(state, watched=False)
    assert to_plain(stepwise.model) == to_plain(at_once.model)


@pytest.mark.parametrize("word", ["left", "two words", 'a, (b) = "c"', "3", "nan", "größe", "it's"])
def test_any_category_and_any_pin_survive_being_text(word):
    choice = Choice("go", {"bin": word, "to": Place((1, 2), word)})
    again = Choice.parse(str(choice))
    assert (again.values["bin"], again.values["to"].anchor) == (word, word)


@pytest.mark.parametrize(
    ("declared", "problem"),
    [
        ({"point": 3}, "a place needs bounds"),
        ({"point": 2, "low": [0, 0, 0], "high": [1, 1]}, "low: a place needs bounds, as a list of x, y"),
        ({"point": 2, "low": [0, 2], "high": [1, 1]}, "low is above high in y"),
        ({"point": 3, "moves": "hnad", **BOUNDS}, "unknown point 'hnad'; did you mean 'hand'"),
        ({"of": "hand"}, "unknown list 'hand'"),
        ({"of": "balls", "categories": ["a"]}, "'categories' does not go with 'of'"),
        ({"categories": "left"}, "expected a list"),
        ({}, "expected its 'low' and 'high', or else"),
    ],
)
def test_a_senseless_parameter_is_refused(declared, problem):
    with pytest.raises(InputError, match=problem):
        Task([TABLE[0], BALLS], [Action("go", [Parameter("it", **declared)])])


@pytest.mark.parametrize("index", [-1, 1, 0.5, True, None, "first"])
def test_an_index_that_names_no_object_is_refused(index):
    state = {"hand": [0, 0, 0], "balls": [[0, 0, 0, "red", 0.5]]}
    with pytest.raises(InputError, match="pick: ball: expected an index into 'balls', from 0 to 0"):
        Learner(Task([TABLE[0], BALLS], [PICK])).demonstrate(state, "pick", {"ball": index, "bin": "left"})


def test_where_a_thing_lies_may_decide_where_to_go():
    def aim(state):
        return [math.copysign(0.8, state["puck"][0]), 0, 0.1]

    rng, learner = np.random.default_rng(0), reaching()
    for state in [table(rng) for _ in range(30)]:
        learner.demonstrate(state, "reach", {"to": aim(state)})
    states = [table(rng) for _ in range(100)]
    assert np.mean([learner.decide(one).parameters["to"] == aim(one) for one in states]) >= 0.9


def test_evenly_spaced_steps_down_to_a_thing_are_not_taken_for_one():
    learner, state = reaching(), {"hand": [0, 0.5, 0.2], "puck": [0.1, 0.6, 0], "goal": [0.4, 0.4, 0.2]}
    learner.demonstrate(state, "reach", {"to": [0.1, 0.6, 0.12]})
    learner.demonstrate(state | {"hand": [0.1, 0.6, 0.12]}, "reach", {"to": [0.1, 0.6, 0.04]})
    assert [
        meanings(learner.task, learner.model, one.state, one.action)[0].words for one in learner.lessons
    ] == [
        "12 cm above the puck",
        "4 cm above the puck",
    ]
