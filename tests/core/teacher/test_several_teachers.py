"""Real seats on a real record, with calls in the place of ROS."""

from dataclasses import replace

import pytest

from cba_core.records import Request, Step
from cba_core.storage.import_export import start_from
from cba_core.storage.store import Store
from cba_core.teacher.seat.lessons import listing
from cba_core.teacher.seat.view import Past, Presence, View
from cba_core.teacher.views import Views
from cba_experiments.reports.history import History
from support.seats import Bench, asking
from support.teaching import SESSION, open_teaching, session_in


@pytest.fixture
def at(tmp_path):
    return open_teaching(session_in(tmp_path))


def standing(at):
    return [(entry.teacher, entry.action) for entry in at.log.standing()]


def test_undo_takes_back_only_ones_own(at):
    at.recorder.demonstrate("", first := at.ask("a"), "left", "Ann")
    at.recorder.demonstrate("", at.ask("b"), "right", "Bo")
    assert at.recorder.undo("", "", "Ann").message == "a: withdrew left, lesson #1"
    assert not at.recorder.undo("", "", "Ann").accepted
    assert standing(at) == [("Bo", "right")]
    at.recorder.relabel("", first, "wait", "Ann")
    at.recorder.relabel("", first, "right", "Bo")
    assert "someone else" in at.recorder.undo("", "", "Ann").message


def test_undo_after_a_take_over_hands_back_and_changes_no_lesson(at):
    at.recorder.demonstrate("", at.ask("a"), "left", "Ann")
    for phase in ("autonomous", "teleoperation"):
        at.recorder.configure("", "b", "phase", phase, "Ann")
    assert View(log=at.log).phase_before("b") == "autonomous"
    assert at.recorder.undo("", "", "Ann").accepted
    assert (at.log.phase("b"), standing(at)) == ("autonomous", [("Ann", "left")])


def test_undo_leaves_imported_lessons_alone(tmp_path):
    (tmp_path / "old.csv").write_text("x,flag,flags,action\n1,up,0,left\n")
    session = session_in(tmp_path, SESSION.replace(", capacity: 2", ""), start_from="old.csv")
    start_from(store := Store.in_memory(), session)
    assert not open_teaching(session, store).recorder.undo("").accepted


def test_naming_the_action_that_it_took_confirms_it(at):
    at.recorder.correct("", at.step("a", action="left"), "left")
    assert at.log.counts == {"demonstration": 1}


def test_no_episode_begins_while_simulated_robots_are_stopped(tmp_path):
    teaching = open_teaching(session_in(tmp_path, "domain: beacon")).teaching
    teaching.command("stop_all")
    assert (teaching.command("new_episode").accepted, teaching.control.episode) == (False, 0)


def test_an_episode_that_the_teacher_ended_is_reported_apart_and_with_no_result(at):
    for requests, success in ((3, 0.5), (2, None), (4, 1.0)):
        for _ in range(requests):
            at.recorder.demonstrate("", at.ask("a"), "left")
        at.teaching.command("new_episode") if success is None else at.teaching.end_episode(success, {})
    at.teaching.timeline.save()
    history = History(at.teaching.store)
    assert history.requests_by_episode == [3, 2, 4]
    assert [episode.measures.get("success") for episode in history.episodes] == [0.5, None, 1.0]


def test_an_unsure_frozen_robot_fails_its_episode(tmp_path):
    teaching = open_teaching(replace(session_in(tmp_path, "domain: beacon"), frozen="p.json")).teaching
    teaching.hear_request(Request("robot1-b-1", "robot1", "beacon", (0.0,) * 10))
    for seconds, results in ((30, []), (31, [(0, 0.0)])):
        teaching.advance(seconds)
        teaching.end_standstill()
        assert list(teaching.results) == results


def test_any_lesson_can_be_found_and_conflicts_have_no_blind_edge(tmp_path):
    at = open_teaching(session_in(tmp_path, SESSION.replace("[a, b, c]", "[r1, r10]")))
    for robot, x, action in (
        ("r1", 0, "left"),
        ("r10", 10, "left"),
        ("r1", 5.049, "left"),
        ("r10", 5.051, "wait"),
    ):
        at.recorder.demonstrate("", at.ask(robot, x), action, "Ann" * (x == 0))
    view = View(tasks=at.teaching.tasks, fleet=Views(at.teaching).fleet(""), log=at.log)
    for search, rows in {
        "r1": "31",
        "conflict": "43",
        "#2": "2",
        "x>5 r10": "42",
        "ann flag=down": "1",
    }.items():
        assert "".join(str(row["number"]) for row in listing(view, search)["rows"]) == rows
    assert listing(view, "", most=3)["more"]


def test_requests_are_divided_and_come_back_when_a_teacher_leaves():
    seat = Bench()
    seat.change(seats={"other": Presence("Bo", "r1")}, queue=(asking(1), asking(2)))
    seat.wait(1)
    assert (seat.screen["ready"], seat.screen["queue"][0]["note"]) == ("q2", "with Bo")
    seat.press("w")
    seat.wait(1)
    assert seat.screen["ready"] == ""
    seat.change(seats={})
    seat.wait(1)
    assert (seat.screen["ready"], seat.seat.holding) == ("q1", "r1")
    seat.wait(30)
    assert seat.seat.holding == ""


def test_a_request_that_another_answers_is_said_and_a_late_key_lands_nowhere(at):
    seat = Bench()
    seat.wait(1)
    at.recorder.demonstrate("", at.ask("a"), "left", "Bo")
    seat.view.log.append(replace(at.log.entries[0], ref="q1"))
    seat.change(queue=(asking(2),))
    seat.wait(0.03)
    assert "answered with left, by Bo" in seat.screen["notice"]["message"]
    seat.wait(0.9)
    seat.press("w")
    assert seat.sent == []


def test_a_correction_takes_two_keys_and_holds_the_robot_meanwhile():
    seat = Bench()
    steps = [(0.9, 0.5), (0.6, 1.5), (0.1, 30)]
    seat.pasts = [
        Past(Step(f"d{n}", "r1", "p", (1.0,), "left", sure), age, "") for n, (sure, age) in enumerate(steps)
    ]
    seat.press("c")
    seat.wait(0.3)
    seat.press("w")
    seat.accept()
    assert seat.sent == ["configure r1 hold on", "correct d1 forward", "configure r1 hold off"]


def test_an_episode_is_not_ended_by_one_key():
    seat = Bench()
    seat.press("n")
    seat.wait(5)
    seat.press("n")
    assert seat.sent == []
    seat.press("n")
    assert seat.sent == ["new_episode 7"]


def test_a_frozen_session_offers_no_teaching_and_shows_its_results():
    seat = Bench()
    seat.change(
        session={"frozen": True, "endings": [{"episode": 0, "runs": [1]}, {"episode": 1, "runs": [1, 0]}]}
    )
    seat.wait(1)
    seat.press("w", "u", "c", "t")
    assert (seat.sent, seat.screen["standing"]["results"]) == (
        [],
        "Episode 2 scored 50%. Episode 1 succeeded.",
    )


def test_a_request_that_is_being_read_is_not_taken_away():
    seat = Bench()
    seat.wait(30)
    seat.change(seats={"other": Presence("Bo", "r1")})
    assert seat.screen["ready"] == "q1"
