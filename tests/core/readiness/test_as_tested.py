"""What a real robot does in its test, once it is ready, and deployed."""

import json

import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.frozen import load_frozen
from cba_core.methods.region import Region
from cba_core.records import Status
from cba_core.robot.group import learning_policy
from cba_core.robot.policy import inline
from cba_core.sim.stopping_rule import StoppingRule
from cba_core.storage.store import Store
from cba_core.task.episode import Episode
from support.command import cba
from support.fleet import Fleet
from support.teaching import open_teaching, session_in

DOCKING = """
robots: [a]
body: hardware
driver: qrio
task:
  name: docking
  features: [{name: side, low: -1, high: 1}, {name: dist, low: 0, high: 2, unseen: -1}]
  actions: [left, right, wait]
"""
EPISODE = "episode: {success: dist < 0.3, failure: dist > 1.9}\n"
CLOSE_CALL = 0.0


def see(fleet, side, dist=1.0, **fields):
    """Return whether the robot takes a step."""
    before = len(fleet.goals)
    fleet.sense("a", {"side": side, "dist": dist}, **fields)
    return any(goal != "cancel" for goal in fleet.goals[before:])


def teach(fleet):
    fleet.recorder.configure("", "a", "phase", "teleoperation")
    for dist in (0.4, 1.0, 1.8):
        for side in (-1, -0.8, -0.6, -0.4, 0.4, 0.6, 0.8, 1):
            see(fleet, side, dist)
            fleet.answer("a", "left" if side < 0 else "right")
    fleet.recorder.configure("", "a", "phase", "confident")


def pass_test(fleet):
    assert fleet.recorder.configure("", "", "test", "on").accepted
    for side in np.linspace(-1, 1, 40).tolist():
        fleet.teaching.command("resume")
        assert see(fleet, side)
        see(fleet, side, 0.1)
        fleet.beat()
    assert fleet.examiner.verdict.ready
    fleet.teaching.command("resume")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The same policy, frozen before its test and after."""
    folder = tmp_path_factory.mktemp("docking")
    with Store.write(folder / "out") as store:
        fleet = Fleet(session_in(folder, DOCKING + EPISODE), store=store)
        teach(fleet)
        assert cba("freeze", folder / "out", folder / "unready.json").status == 0
        pass_test(fleet)
    said = cba("freeze", folder / "out", folder / "ready.json").out
    return {"ready": folder / "ready.json", "unready": folder / "unready.json", "said": said}


def deployed(files, folder, text=DOCKING + EPISODE, **overrides):
    return Fleet(session_in(folder, text, frozen=str(files["ready"]), **overrides))


@pytest.mark.parametrize("text", [DOCKING + EPISODE, DOCKING])
@pytest.mark.parametrize(
    ("dist", "activity", "why"),
    [
        (0.1, "succeeded", "its episode has succeeded"),
        (1.95, "failed", "it failed, because dist is over 1.9"),
    ],
)
def test_a_deployed_robot_stands_at_the_end_even_if_only_the_file_says_when(
    files, tmp_path, text, dist, activity, why
):
    fleet = deployed(files, tmp_path, text)
    assert [see(fleet, 0.8), see(fleet, 0.8, dist), see(fleet, 0.8)] == [True, False, False]
    status = fleet.group.executives["a"].status
    assert (status.activity, status.hold) == (activity, why)


@pytest.mark.parametrize(
    ("taught", "given", "episode"),
    [
        ({"success": "dist < 0.3", "put_back": False}, {"put_back": True}, Episode("dist < 0.3")),
        ({"success": "dist < 0.3", "failure": "info.crashed"}, {}, Episode("dist < 0.3")),
        ({"success": "reward > 1", "seconds": 9}, {}, Episode("false", seconds=9)),
        ({"success": "dist < 0.3"}, {"failure": "dist > 1"}, Episode(failure="dist > 1")),
    ],
)
def test_a_deployment_keeps_what_it_can_of_the_episode_that_was_taught(
    files, tmp_path, taught, given, episode
):
    (tmp_path / "p.json").write_text(json.dumps(json.loads(files["ready"].read_text()) | {"episode": taught}))
    assert session_in(tmp_path, DOCKING, frozen="p.json", episode=given).episode == episode


def test_a_robot_that_cannot_sense_its_goal_is_not_deployed(files, tmp_path):
    frozen = json.loads(files["ready"].read_text()) | {"episode": {"success": "reward > 1"}}
    (tmp_path / "p.json").write_text(json.dumps(frozen))
    path = session_in(tmp_path, DOCKING).path
    refused = cba(
        "deploy", tmp_path / "p.json", path, "--address", "127.0.0.1:40999", "--record", tmp_path / "f"
    )
    assert refused.status == 2 and "would drive on past that" in refused.err


def test_a_robot_that_is_moving_at_the_end_is_braked(files, tmp_path):
    fleet = deployed(files, tmp_path)
    see(fleet, 0.8)
    see(fleet, 0.8, 0.1, moving=True, steerable=True)
    assert fleet.goals[-1] == "cancel"


@pytest.mark.parametrize(("put_back", "goes_on"), [(True, False), (False, True)])
def test_having_to_ask_ends_a_job_and_only_pauses_a_patrol(files, tmp_path, put_back, goes_on):
    fleet = deployed(files, tmp_path, episode={"put_back": put_back})
    assert [see(fleet, 0.8), see(fleet, 50.0), see(fleet, 0.8)] == [True, False, goes_on]


def test_a_robot_that_is_not_put_back_has_to_leave_its_goal_before_it_succeeds_again(files, tmp_path):
    fleet = deployed(files, tmp_path, episode={"put_back": False})
    see(fleet, 0.8), see(fleet, 0.8, 0.29)
    fleet.beat()
    assert [see(fleet, 0.8, dist) for dist in (0.29, 0.31, 0.29, 0.5, 0.29)] == [True] * 4 + [False]
    assert fleet.teaching.results == [(0, 1.0)]


@pytest.mark.parametrize("success", ["dist < 0.3", "not dist > 0.3", "dist != 1", "near"])
def test_what_is_not_seen_is_no_success(tmp_path, success):
    text = DOCKING + "  define: {near: not dist >= 0.3}\n"
    fleet = Fleet(session_in(tmp_path, text, episode={"success": success}))
    see(fleet, 0.0, -1.0)
    assert fleet.group.executives["a"].run.outcome is None


def test_a_ready_file_is_bold_where_it_was_tested_and_as_wary_as_before_elsewhere(files):
    ready, unready = (load_frozen(files[name])["docking"] for name in ("ready", "unready"))
    assert (ready.decide([CLOSE_CALL, 1]).ask, unready.decide([CLOSE_CALL, 1]).ask) == (False, True)
    elsewhere = [[side, 1] for side in np.linspace(1.25, 4, 20)] + [[CLOSE_CALL, -1], [CLOSE_CALL, 2.2]]
    assert list(map(ready.decide, elsewhere)) == list(map(unready.decide, elsewhere))


LISTS = Task(
    [Feature("things", each=[Feature("x"), Feature("kind", categories=["box", "cat", "dog"])])], ["go"]
)
PAIR = Task([Feature("x"), Feature("y", unseen=9)], ["go"])
LINE = np.linspace(0, 1, 50).tolist()


@pytest.mark.parametrize(
    ("task", "met", "inside", "outside"),
    [
        (PAIR, [[x, x] for x in LINE], [0.51, 0.53], [0.9, 0.1]),
        (PAIR, [[x, 0] for x in LINE if abs(x - 0.5) > 0.3], [0.1, 0], [0.5, 0]),
        (PAIR, [[x, y] for x in LINE for y in (0, 1, 9)], [0.5, 9], [0.5, 5]),
        (PAIR, [[x, x] for x in LINE], [1.03, 1.03], [0.5, 9]),
        (LISTS, [[[[x, k]]] for x in LINE for k in ("box", "dog")], [[[0.5, "dog"]]], [[[0.5, "cat"]]]),
        (LISTS, [[[[x, "box"]] * n] for x in LINE for n in (0, 1, 2)], [[]], [[[0.5, "box"], [7, "box"]]]),
        (LISTS, [[[[x, "box"]]] for x in LINE], [[[0.5, "box"]]], [[[0.5, "box"]] * 3]),
    ],
)
def test_a_region_is_where_states_were_met(task, met, inside, outside):
    region = Region.from_plain(json.loads(json.dumps(Region.around(task, task.check_states(met)).to_plain())))
    assert region.contains(task, task.check_states([inside, outside])) == [True, False]


def test_freezing_a_ready_policy_says_what_was_never_shown(files):
    assert "Ready on real robots" in files["said"] and "Never shown: wait." in files["said"]


@pytest.mark.parametrize(
    ("changes", "ready", "said"),
    [
        ({}, True, "Ready on real robots: 40 of 40"),
        ({"episode": {"seconds": 9}}, False, "what ends an episode changed"),
    ],
)
def test_a_session_that_runs_a_file_gives_its_verdict(files, tmp_path, changes, ready, said):
    verdict = deployed(files, tmp_path, **changes).examiner.verdict
    assert verdict.ready == ready and said in verdict.summary


@pytest.fixture
def ready_session(tmp_path):
    fleet = Fleet(session_in(tmp_path, DOCKING + EPISODE))
    teach(fleet)
    pass_test(fleet)
    return fleet


def test_a_ready_session_runs_as_tested_until_it_is_taught_again(ready_session):
    fleet = ready_session
    assert see(fleet, CLOSE_CALL) and see(fleet, 1.0)
    assert fleet.recorder.correct("", fleet.group.executives["a"].last_decision, "wait").accepted
    assert not see(fleet, CLOSE_CALL)
    fleet.recorder.undo("")
    fleet.examiner.poll(0)
    assert see(fleet, CLOSE_CALL)


def test_a_teacher_who_lowers_the_autonomy_of_a_ready_session_is_obeyed(ready_session):
    ready_session.recorder.configure("", "", "autonomy", "0.2")
    ready_session.examiner.poll(0)
    assert not see(ready_session, CLOSE_CALL)


@pytest.mark.parametrize(("changes", "bold"), [({}, True), ({"driver_options": {"stride": 2}}, False)])
def test_a_resumed_session_is_bold_only_while_its_verdict_holds(ready_session, tmp_path, changes, bold):
    resumed = Fleet(session_in(tmp_path, DOCKING + EPISODE, **changes), store=ready_session.teaching.store)
    assert see(resumed, CLOSE_CALL) == bold


def test_an_edit_of_a_definition_ends_the_verdict_by_name(tmp_path):
    fleet = Fleet(session_in(tmp_path, DOCKING + "  define: {goal: dist * 2}\n" + EPISODE))
    teach(fleet)
    pass_test(fleet)
    edited = session_in(tmp_path, DOCKING + "  define: {goal: dist * 3}\n" + EPISODE)
    summary = open_teaching(edited, fleet.teaching.store).examiner.verdict.summary
    assert summary.endswith("but then the definition of goal changed.")


def test_a_hold_that_has_ended_does_not_fail_the_next_episode(tmp_path):
    fleet = Fleet(session_in(tmp_path, DOCKING + EPISODE))
    teach(fleet)
    fleet.recorder.configure("", "", "test", "on")
    fleet.teaching.command("resume")
    fleet.teaching.hear_status(Status("a", "boot", "held", hold="not released", episode=1))
    fleet.teaching.advance(20)
    fleet.teaching.command("release")
    see(fleet, 0.8)
    fleet.teaching.advance(0.05)
    see(fleet, 0.8, 0.1)
    fleet.beat()
    assert (fleet.examiner.verdict.episodes, fleet.examiner.verdict.left) == (1, 39)


@pytest.mark.parametrize("begins_tests", [False, True])
def test_a_script_begins_a_test_of_real_robots_only_if_it_is_told_to(tmp_path, begins_tests):
    fleet = Fleet(session := session_in(tmp_path, DOCKING + EPISODE, script={"begins_tests": begins_tests}))
    teach(fleet)
    rule = StoppingRule(
        fleet.teaching, fleet.recorder, {"docking": learning_policy(session, "docking")}, inline
    )
    for _ in range(4):
        fleet.teaching.command("resume")
        see(fleet, 0.8), see(fleet, 0.8, 0.1)
        fleet.beat()
        rule.look()
    assert bool(fleet.teaching.log.test) == begins_tests


@pytest.mark.parametrize(
    ("watched", "approved", "phase"), [(True, 20, "autonomous"), (False, 0, "confident")]
)
def test_only_steps_that_somebody_could_have_seen_count_as_approved(tmp_path, watched, approved, phase):
    fleet = Fleet(session_in(tmp_path, DOCKING, phases={"autonomous_after": 10}))
    teach(fleet)
    fleet.teaching.watched = lambda: watched
    for side in np.linspace(0.5, 1, 20).tolist():
        see(fleet, side)
    assert (fleet.teaching.uncorrected("docking"), fleet.teaching.log.phase("a")) == (
        approved,
        phase,
    )


def test_a_learner_counts_only_watched_steps_as_approved():
    learner = Learner(Task([Feature("x", 0, 1)], ["go"]))
    learner.demonstrate([0.5], "go")
    for watched in (True, True, False, False, False):
        assert not learner.decide([0.5], watched=watched).ask
    learner.demonstrate([0.6], "go")
    assert learner.lessons[-1].uncorrected == 2
