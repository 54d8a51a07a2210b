"""What the default method does about loops, habits, changes of mind and questions that no answer settles."""

import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.default.live_driving import informative_indices
from cba_core.symmetry import Symmetry

PLANE = Task([Feature("x", -1, 1), Feature("y", -1, 1)], ["left", "right"])


def side(state):
    return "left" if state[0] > 0 else "right"


def teach(learner, rule, steps, rng):
    """Answer and correct, and count the inputs."""
    before = len(learner.lessons)
    for state in rng.uniform(-1, 1, (steps, len(learner.task.features))).tolist():
        decision = learner.decide(state)
        if decision.ask:
            learner.demonstrate(state, rule(state))
        elif decision.action != rule(state):
            learner.correct(state, rule(state))
    return len(learner.lessons) - before


def agreement(learner, rule):
    states = np.random.default_rng(99).uniform(-1, 1, (400, len(learner.task.features))).tolist()
    return np.mean(
        [action == rule(state) for state, action in zip(states, learner.predict(states), strict=True)]
    )


@pytest.fixture
def turner():
    learner = Learner(PLANE)
    for state in [(x, y) for x in (-0.9, -0.6, -0.1, 0.1, 0.6, 0.9) for y in (-0.9, -0.4, 0.4, 0.9)]:
        learner.demonstrate(state, side(state))
    return learner


def test_a_robot_that_turns_to_and_fro_asks_unless_it_was_told_to(turner):
    path = [(0.3, 0.0), (-0.3, 0.0)] * 10
    assert [turner.decide(state).reason for state in path[:7]] == ["confident"] * 6 + ["circling"]
    for state in path[:2]:
        turner.demonstrate(state, side(state))
    assert not any(turner.decide(state).ask for state in path)


def test_a_loop_is_found_at_the_lowest_autonomy(turner):
    turner.autonomy = 0
    path = [(0.75, 0.4), (-0.75, 0.4)] * 3
    assert [turner.decide(state).reason for state in path[:5]] == ["confident"] * 4 + ["circling"]


@pytest.mark.parametrize(("headway", "asks"), [(0.0, True), (0.002, False)])
def test_a_robot_that_gets_nowhere_asks_and_a_slow_one_does_not(turner, headway, asks):
    reasons = {turner.decide((0.3 + headway * step, 0.0)).reason for step in range(40)}
    assert reasons == {"confident", "circling"} if asks else reasons == {"confident"}


@pytest.mark.parametrize(("headway", "fewest", "most"), [(0.0, 20, 20), (0.007, 0, 2)])
def test_noise_hides_neither_a_standstill_nor_headway(headway, fewest, most):
    asked = 0
    for seed in range(20):
        learner, rng = Learner(PLANE), np.random.default_rng(seed)
        for state in [(x, y) for x in (0.9, 0.1, -0.1, -0.9) for y in (-0.9, -0.4, 0.4, 0.9)]:
            learner.demonstrate(state, side(state))
        path = [(0.35 + headway * step + rng.normal(0, 0.03), 0.0) for step in range(40)]
        asked += "circling" in {learner.decide(state).reason for state in path}
    assert fewest <= asked <= most


def test_a_lesson_to_persist_holds_in_the_mirror_too():
    learner = Learner(Task(PLANE.features, PLANE.actions, symmetries=[Symmetry(negate=["y"])]))
    for state in [(x, y) for x in (-0.9, -0.6, -0.1, 0.1, 0.6, 0.9) for y in (0.1, 0.4, 0.6, 0.9)]:
        learner.demonstrate(state, side(state))
    assert {learner.decide((0.62, -0.41)).reason for _ in range(30)} == {"confident"}
    assert "circling" in {learner.decide((0.35, -0.41)).reason for _ in range(30)}


def test_a_symmetry_is_dropped_where_the_teacher_breaks_it_and_only_then():
    task = Task(
        PLANE.features, PLANE.actions, symmetries=[Symmetry(negate=["x"], actions=[("left", "right")])]
    )

    def habit(state):
        return "right" if state[1] > 0.2 else side(state)

    for rule, notes in ((side, 0), (habit, 1)):
        teach(learner := Learner(task), rule, 250, np.random.default_rng(0))
        assert agreement(learner, rule) > 0.95
        assert ["left mirrors right" in note for note in learner.model.notes] == [True] * notes


def test_a_changed_rule_is_followed_with_nothing_deleted(turner):
    def later(state):
        return side((state[1], 0))

    first = len(turner.lessons)
    assert teach(turner, later, 200, np.random.default_rng(0)) <= 2 * first
    assert agreement(turner, later) > 0.95
    assert turner.model.notes == ("Later lessons contradict earlier ones, and outweigh them.",)


def test_an_answer_that_replaces_the_first_in_its_state_also_holds_around_it():
    learner = Learner(PLANE)
    for state in [(-0.8, 0.5), (-0.7, -0.5), (-0.9, 0.0), (0.8, 0.1)]:
        learner.demonstrate(state, "right")
    learner.demonstrate((0.8, 0.1), "left")
    assert learner.decide((0.75, 0.15)).action == "left" and learner.decide((0.75, 0.15)).confidence > 0.7


def test_two_slips_in_a_row_change_no_rule(turner):
    turner.correct((0.5, 0.7), "right")
    turner.correct((0.8, -0.6), "right")
    assert agreement(turner, side) > 0.8


def test_lessons_that_come_sorted_by_action_are_no_change_of_rule():
    rng, learner = np.random.default_rng(0), Learner(PLANE)
    states = rng.uniform(-1, 1, (200, 2))
    for action, state in sorted((side(state + rng.normal(0, 0.3, 2)), tuple(state)) for state in states):
        learner.demonstrate(state, action)
    assert agreement(learner, side) > 0.9


def test_a_question_that_answers_do_not_settle_is_dropped_and_named():
    rng, learner = np.random.default_rng(0), Learner(Task([Feature("x", -1, 1)], PLANE.actions))
    for state in rng.uniform(-1, 1, (120, 1)):
        learner.demonstrate(state, str(rng.choice(PLANE.actions)))
    assert np.mean([learner.decide(state).ask for state in rng.uniform(-1, 1, (100, 1))]) < 0.1
    assert "cannot explain" in learner.model.notes[0]


def test_a_short_run_of_plain_lessons_does_not_explain_a_teacher_and_a_changed_rule_does():
    rng = np.random.default_rng(0)
    states = list(map(tuple, rng.uniform(-1, 1, (300, 2)).tolist()))
    other = {"left": "right", "right": "left"}

    def notes(earlier):
        actions = [*map(earlier, states[:240]), *map(side, states[240:])]
        lessons = [Lesson(*pair, uncorrected=1) for pair in zip(states, actions, strict=True)]
        return " ".join(make_method("default", PLANE, 0).fit(lessons).notes)

    assert "cannot explain" in notes(lambda state: str(rng.choice(PLANE.actions)))
    assert notes(lambda state: other[side(state)]).startswith("Later lessons")


def test_a_live_drive_keeps_its_keys_and_drops_late_and_idle_coasting():
    drive = [
        Lesson((float(i),), "left" if i % 500 == 499 else "stay", step_seconds=0.25) for i in range(3000)
    ]
    kept = set(informative_indices(drive, "stay"))
    assert {496, 499, 500} <= kept and not {497, 498} & kept and len(kept) < 200
    assert informative_indices(drive[470:505], "stay") == list(range(35))
    assert len(informative_indices(drive, None)) == 3000
