import pytest

from cba_core import InputError
from cba_core.records import Request, Status
from cba_core.teacher.views import Views
from support.teaching import SESSION, lessons_in, open_teaching, session_in


@pytest.fixture
def at(tmp_path):
    return open_teaching(session_in(tmp_path, body="hardware"))


def actions(at):
    return [entry.action for entry in at.log.standing()]


def order(at):
    return "".join(request.robot for request in at.teaching.ordered())


def test_an_answer_lands_on_the_state_that_was_asked_about(at):
    first, _ = at.ask("a", 1.0), at.ask("a", 2.0)
    assert at.recorder.demonstrate("1", first, "left").accepted
    assert (at.log.standing()[0].state[0], order(at)) == (1.0, "a")


def test_a_repeat_gets_the_first_result_and_of_two_answers_the_first_wins(at):
    request = at.ask("a")
    receipt = at.recorder.demonstrate("1", request, "left")
    assert at.recorder.demonstrate("1", request, "right") == receipt
    assert "already been answered with 'left'" in at.recorder.demonstrate("2", request, "right").message
    assert actions(at) == ["left"]


def test_bad_inputs_are_refused_and_the_request_stays_open(at):
    request = at.ask("a")
    refusals = {
        "did you mean 'left'": at.recorder.demonstrate("1", request, "lefft"),
        "unknown request": at.recorder.demonstrate("2", "nosuch", "left"),
        "unknown decision": at.recorder.correct("3", "nosuch", "left"),
        "nothing to undo": at.recorder.undo("4"),
        "from 0 to 1": at.recorder.configure("5", "a", "autonomy", "nan"),
        "unknown robot": at.recorder.configure("6", "z", "phase", "confident"),
    }
    for said, receipt in refusals.items():
        assert not receipt.accepted
        assert said in receipt.message
    assert (at.log.revision, order(at)) == (0, "a")


@pytest.mark.parametrize("state", [(1.0,), (float("nan"), 0.0, 0.0), (1.0, 7.0, 0.0)])
def test_a_bad_state_from_the_network_is_caught(at, state):
    assert at.teaching.fault_in(Request("a-boot-1", "a", "line", state))
    assert not at.teaching.fault_in(Request("a-boot-1", "a", "line", (1.0, 0.0, 0.0)))
    assert "no such robot" in at.teaching.fault_in(Request("z-boot-1", "z", "line", (1.0, 0.0, 0.0)))


def test_undo_takes_back_inputs_of_every_kind_newest_first(at):
    first, second = at.ask("a"), at.step("b")
    at.recorder.demonstrate("", first, "left")
    at.recorder.correct("", second, "right")
    at.recorder.relabel("", first, "wait")
    at.recorder.undo("", second)
    for expected in (["wait"], ["wait", "right"], ["left", "right"], ["left"]):
        assert actions(at) == expected
        assert at.recorder.undo("").accepted
    assert (actions(at), at.log.inputs) == ([], 0)


def test_correcting_ones_own_answer_replaces_it(at):
    request = at.ask("a")
    at.recorder.demonstrate("", request, "left")
    at.recorder.correct("", at.step("a", chooser="teacher", request_id=request), "right")
    assert actions(at) == ["right"]


def test_arbitration_orders(at):
    at.recorder.demonstrate("", at.ask("c"), "left")
    for robot in "cab":
        at.teaching.timeline.time += 1
        at.ask(robot)
    orders = {}
    for name in ("fifo", "round_robin", "pick"):
        at.recorder.configure("", "", "arbitration", name)
        orders[name] = order(at)
    at.recorder.configure("", "b", "pick", "")
    assert (orders, order(at)) == ({"fifo": "cab", "round_robin": "abc", "pick": "abc"}, "bac")


def test_an_offline_robots_request_leaves_the_queue_and_comes_back_with_it(at):
    at.ask("a")
    at.teaching.lose("a")
    assert (order(at), Views(at.teaching).fleet("").robots[0].activity) == ("", "offline")
    at.teaching.hear_status(Status("a", "boot", "asking"))
    assert order(at) == "a"


def test_the_clock_leaves_out_pauses(at):
    for command in ("pause", "resume", "stop_all", "release"):
        at.teaching.stop_state.command(command)
        at.teaching.advance(1.0)
    assert at.teaching.timeline.time == 2.0


def test_a_late_release_cannot_undo_a_newer_stop(at):
    board = at.teaching.stop_state
    board.command("stop_all")
    seen = board.control.epoch
    board.command("release", "r", seen)
    board.command("stop_all")
    assert not board.command("release", "other", seen).accepted
    board.command("release", "r")
    assert board.control.stopped


def test_a_robot_with_another_task_may_join_but_not_change_a_policy(at, tmp_path):
    other = session_in(tmp_path, SESSION.replace("name: x", "name: y"))
    with pytest.raises(InputError, match="another task"):
        at.teaching.join("d", "line", other.tasks["a"], other.recipe)
    with pytest.raises(InputError, match="seed 5"):
        at.teaching.join("d", "other", other.tasks["a"], other.recipe | {"seed": 5})
    at.teaching.join("d", "other", other.tasks["a"], other.recipe)
    assert at.teaching.store.tasks()["other"].names[0] == "y"


def test_the_phase_rule_fires_once_and_for_one_robot(tmp_path):
    rule = {"start": "teleoperation", "window": 2, "accuracy": 1.0, "autonomous_after": 2}
    at = open_teaching(session_in(tmp_path, phases=rule))
    phases = []
    for suggestion in ("right", "left", "left"):
        at.recorder.demonstrate("", at.ask("a", suggestion=suggestion), "left")
        phases.append(at.log.phase("a"))
    assert phases == ["teleoperation", "teleoperation", "confident"]
    at.step("a"), at.step("a")
    assert at.log.phase("a") == "confident"  # the second step has yet to end well
    at.step("a")
    assert (at.log.phase("a"), at.log.phase("b")) == ("autonomous", "teleoperation")
    at.recorder.configure("", "a", "phase", "confident")
    at.step("a")
    assert at.log.phase("a") == "confident"


def test_views_show_similar_and_contradictory_demonstrations_and_can_hide_suggestions(at):
    refs = [at.ask("a", x) for x in (1.0, 9.0, 9.0)]
    for ref, action in zip(refs, ("left", "right", "wait"), strict=True):
        at.recorder.demonstrate("", ref, action)
    at.ask("b", 2.0, suggestion="left")
    views = Views(at.teaching)
    assert (views.queue()[0].similar[0].ref, views.queue()[0].request.suggestion) == (refs[0], "left")
    assert views.fleet("").conflicts == tuple(refs[1:])
    at.recorder.configure("", "", "suggestions", "false")
    assert views.queue()[0].request.suggestion == ""


def test_a_lesson_says_how_long_the_robot_s_steps_take_without_its_waits(at):
    for seconds in (0.25, 0.25, 7.0, 0.0, 0.0, 0.0):
        at.step("a")
        at.teaching.advance(seconds)
        request = at.ask("a")
        at.teaching.advance(30)
    at.recorder.demonstrate("", request, "left")
    at.recorder.demonstrate("", at.ask("b"), "left")
    assert [lesson.step_seconds for lesson in lessons_in(at.log, "line")] == [0.25, 0]
