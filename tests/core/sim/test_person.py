import json

import pytest

from cba_core.config.packaged import open_session
from cba_core.records import Step
from cba_core.sim.offline import OfflineSession
from cba_core.storage.store import Store
from support.command import cba


def offline(name, **changes):
    return OfflineSession(open_session(name, {"teacher": "scripted", "script": {"person": True}} | changes))


def test_the_person_stops_at_ready_and_the_frozen_policy_then_runs_alone(tmp_path):
    run = json.loads(cba("bench", "sorting", "--person", "--seeds", 1, "--out", tmp_path, "--json").out)
    assert run["ready"] and run["success_alone"] >= 0.9
    assert run["teacher_seconds"] == 2 * run["demonstrations"] + 6 * run["corrections"]
    with Store.read(tmp_path / "seed0") as store:
        assert not [event for event in store.events() if event.kind == "evaluation"]
    assert json.loads(cba("freeze", tmp_path / "seed0", tmp_path / "p.json", "--json").out)["ready"]
    frozen = json.loads(cba("bench", "sorting", "--frozen", tmp_path / "p.json", "--seeds", 1, "--json").out)
    assert frozen["success_alone"] == run["success_alone"]


@pytest.mark.parametrize(("spot_checks", "converged"), [("true", True), ("false", False)])
def test_spot_checks_mend_what_a_teacher_who_never_corrects_would_miss(spot_checks, converged):
    settings = "--set", f"script.spot_checks={spot_checks}", "--set", "script.patience=10"
    run = json.loads(cba("bench", "sorting", "--baseline", "requests", "--seeds", 2, *settings, "--json").out)
    assert run["converged"] is converged


def test_the_person_sees_one_robot_at_a_time_and_not_exactly():
    session = offline("beacon", robots=7)
    nothing_seen, person = (4000.0, 1.8) * 3 + (-1.0, 0.0, 0.0, 0.0), session.teacher
    steps = [(Step("", robot, "beacon", nothing_seen, "Stop"), True) for robot in session.teaching.members]
    watched = []
    for session.teaching.timeline.time in range(100):
        watched += [step.robot for step, _ in person._mistakes(steps)]
    assert len(watched) == 100 and len(set(watched)) > 1 and len(set(watched[10:20])) == 1
    for angle, answers in ((0.35, {"Forward", "Left"}), (0.9, {"Left"})):
        step = Step("", "robot1", "beacon", (1500.0, angle, *nothing_seen[2:]), "Stop")
        assert {person._wanted(step)[0] for _ in range(50)} == answers


def test_in_live_driving_a_key_comes_late():
    session = offline("driving", phases={"start": "teleoperation", "max_new": 1000})
    while session.teaching.log.inputs < 60:
        session.step(examine=False)
    entries, wanted = session.teaching.log.entries, session.teaching.session.acceptable
    called = next(entry for entry in entries if wanted("robot1", entry.state)[0] != "stay")
    pressed = next(entry for entry in entries if entry.action != "stay")
    assert 0.3 <= pressed.time - called.time <= 1
