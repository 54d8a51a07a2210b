"""Properties that hold when messages are repeated, late and out of order."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core import Feature, Task
from cba_core.records import Control, Goal, Request, Step
from cba_core.robot.group import RobotGroup
from cba_core.robot.interlock import Interlock
from cba_core.robot.policy import inline
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.log import Log
from support.teaching import lessons_in, open_teaching, session_in

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
ACTIONS = st.sampled_from(["left", "right", "wait"])
NUMBERS = st.integers(1, 8)
INPUTS = st.lists(
    st.tuples(st.sampled_from(["demonstrate", "relabel", "undo", "back"]), NUMBERS, ACTIONS), max_size=20
)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return session_in(tmp_path_factory.mktemp("disorder"))


def disordered(data, messages):
    """Each message once or more, in any order."""
    extra = data.draw(st.lists(st.sampled_from(messages), max_size=len(messages))) if messages else []
    return data.draw(st.permutations([*messages, *extra]))


def request(number):
    return Request(f"a-boot-{number}", "a", "line", (float(number), 0.0, 0.0))


def give(at, index, verb, number, action):
    ref = request(number).id
    if verb in ("undo", "back"):
        return at.recorder.undo(str(index), ref if verb == "undo" else "")
    return getattr(at.recorder, verb)(str(index), ref, action)


def taught(session, inputs):
    at = open_teaching(session)
    for number in range(1, 9):
        at.teaching.hear_request(request(number))
    return at, [(index, give(at, index, *item)) for index, item in inputs]


@seeded
@given(INPUTS, st.data())
def test_the_store_holds_each_accepted_input_once_on_its_own_state(session, inputs, data):
    at, receipts = taught(session, disordered(data, list(enumerate(inputs))))
    entries = at.teaching.store.entries()
    assert {(str(index), r.revision) for index, r in receipts if r.revision} == {
        (entry.input_id, entry.revision) for entry in entries
    }
    answers = [entry for entry in entries if isinstance(entry, Demonstration)]
    assert len({entry.ref for entry in answers}) == len(answers)
    assert all(entry.ref == request(int(entry.state[0])).id for entry in at.log.standing())
    assert lessons_in(Log(entries), "line") == lessons_in(at.log, "line")
    assert at.log.inputs == len(at.log.standing())


@settings(seeded, max_examples=20)
@given(INPUTS, st.data())
def test_learners_that_hear_the_log_differently_decide_alike(session, inputs, data):
    entries = taught(session, list(enumerate(inputs)))[0].log.entries
    orderly, confused = (
        RobotGroup(session, "boot", {robot: SimpleNamespace(share=print)}, inline) for robot in "ab"
    )
    for entry in disordered(data, entries):
        confused.hear_entries([entry], entry.revision)
        confused.step([])
    for group in (orderly, confused):
        group.hear_entries(entries[group.log.revision :], len(entries))
        group.step([])
    assert confused.log.entries == entries
    for x in range(11):
        first, second = (group.policies["line"].decide((x, 0.0, 0.0), 0.5) for group in (orderly, confused))
        assert first == second


@seeded
@given(st.lists(st.booleans(), min_size=1, max_size=12), st.data())
def test_the_queue_ends_with_the_robots_newest_request_or_none(session, asks, data):
    teaching = open_teaching(session).teaching
    messages = [
        partial(teaching.hear_request, request(n))
        if ask
        else partial(teaching.hear_step, Step(f"a-boot-{n}", "a", "line", (0.0, 0.0, 0.0), "left"))
        for n, ask in enumerate(asks, 1)
    ]
    for deliver in disordered(data, messages):
        deliver()
    assert teaching.ordered() == ([request(len(asks))] if asks[-1] else [])
    assert teaching.timeline.tally.steps["a"] <= asks.count(False)


@seeded
@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_a_body_runs_no_goal_twice_and_none_from_before_a_stop_it_has_heard(stops, data):
    controls = [Control("s", 1)]
    for epoch, stop in enumerate(stops, 2):
        controls.append(
            replace(controls[-1], epoch=epoch, stopped=stop, **({} if stop else {"releases": epoch}))
        )
    goals = [Goal(f"d{control.epoch}", "go", "boot", control.epoch, 0) for control in controls]
    interlock, ran, newest = Interlock("boot", Task([Feature("x")], ["go"])), [], Control()
    for message in disordered(data, [*controls, *goals]):
        if isinstance(message, Control):
            interlock.hear(message)
            newest = max(newest, message, key=lambda control: control.epoch)
        elif not interlock.admit(replace(message, observation=interlock.observed())):
            assert message.epoch == newest.epoch
            assert not newest.stopped
            ran.append(message.decision_id)
            interlock.finished("done")
    assert len(set(ran)) == len(ran)
