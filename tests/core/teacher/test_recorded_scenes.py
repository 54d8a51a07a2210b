"""Whatever is asked about is shown as it was."""

import json
import os
from dataclasses import replace

from cba_core.config.packaged import open_session
from cba_core.readiness.ledger import Ledger
from cba_core.records import Control, Step
from cba_core.sim.offline import OfflineSession
from cba_core.sim.simulated_test import play_test
from cba_core.storage.scenes import SceneFile
from cba_core.storage.store import Store
from cba_core.teacher.scenes import WORLD, Scenes
from cba_core.teacher.seat.view import NO_FLEET, Past
from support.seats import Bench, asking, robot
from support.teaching import open_teaching, session_in


def test_lessons_and_spot_checks_keep_their_scenes_and_a_check_can_be_skipped(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path), store)
        scenes = at.teaching.scenes
        scenes.live |= {WORLD: "asked", "b": "its own"}
        request, step = at.ask("a"), at.step("b")
        scenes.live[WORLD] = "answered"
        at.recorder.demonstrate("", request, "left")
        at.recorder.correct("", step, "left")
        for x in range(100):
            scenes.live[WORLD] = f"at {x}"
            at.step("a", float(x))
        check = at.teaching.spot_check()
        assert scenes.of(check.id) == f"at {check.state[0]:g}"
        assert at.recorder.configure("", "", "skip", check.id).accepted and not at.teaching.spot_check()
    assert list(map(Scenes(tmp_path / "out").of, (request, step, "other"))) == ["answered", "its own", ""]


def test_scenes_take_bounded_space_in_memory_and_on_disk(tmp_path):
    scenes, file = Scenes(None, 100_000), SceneFile(tmp_path, 100_000)
    for number in range(100):
        scenes.remember(str(number), scene := os.urandom(5000).hex())
        file.keep(str(number), scene)
    assert (scenes.of("99"), file.get("99")) == (scene, scene)
    assert (scenes.of("85"), file.get("70")) == ("", "")
    assert (tmp_path / "scenes.db").stat().st_size < 200_000


def test_a_spot_check_from_a_test_in_the_background_has_the_scene_of_its_state():
    offline = OfflineSession(session := open_session("driving", {"teacher": "scripted"}))
    while offline.teaching.log.inputs < 25:
        offline.step(examine=False)
    log = offline.teaching.log
    test = Ledger(Store.in_memory()).declare("simulated", {}, log, session.ready)
    *_, last = play_test(session, test, log, draw=True)
    assert last.doubts
    for check in last.doubts:
        shapes = json.loads(last.scenes[check.id])["shapes"]
        ahead = [shape["y"] for shape in shapes if shape["id"].startswith("car-")]
        assert all(round(gap, 3) in ahead for gap in check.state[1:] if -11 < gap < 25)


def test_a_spot_check_hides_neither_the_live_scene_nor_a_hold():
    at, check = Bench(), replace(asking(1, "c1").request, reason="spot_check", detail="it was unsure here")
    at.scenes["c1"], held = "then", replace(robot("r1"), activity="held", hold="the bumper is pressed")
    at.change(queue=(replace(asking(1), request=check),), fleet=replace(NO_FLEET, robots=(held,)))
    screen = at.screen
    assert (screen["past_scene"], screen["robot"]["status"]) == ("then", "spot check")
    assert "the bumper is pressed" in screen["robot"]["held"] and screen["fleet"][0]["status"] == "held"
    at.press("escape")
    assert (at.sent, at.screen["past_scene"], at.screen["senses"]["old"]) == (
        ["configure  skip c1"],
        "",
        True,
    )


def test_a_correction_begins_in_the_present_episode_and_marks_any_other():
    at = Bench()
    at.change(control=Control("s", 8, episode=1))
    at.pasts = [
        Past(Step(f"d{n}", "r1", "p", (1.0,), "left", sure, episode=1 - n), 1, "")
        for n, sure in enumerate((0.9, 0.1))
    ]
    at.press("c")
    assert (at.seat.focus.subject, at.screen["past_caption"]) == ("d0", "As it was 1 s ago")
    at.press("down")
    assert at.screen["past_caption"] == "As it was in episode 1, which is over"


def test_a_hold_for_a_correction_lapses_and_a_take_over_does_not(tmp_path):
    at, now = open_teaching(session_in(tmp_path)), [0.0]
    at.recorder.holds.clock = lambda: now[0]
    at.recorder.configure("", "a", "phase", "autonomous")
    for name in "abc":
        at.recorder.configure("", name, "hold", "on")
    at.recorder.configure("", "b", "phase", "teleoperation")
    now[0] = 3
    at.recorder.configure("", "c", "hold", "on")
    now[0] = 5
    at.recorder.end_lapsed_holds()
    assert [at.log.phase(name) for name in "abc"] == ["autonomous", *["teleoperation"] * 2]
