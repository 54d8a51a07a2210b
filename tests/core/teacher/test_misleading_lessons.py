"""A lesson that leads to a mistake close by is asked about again, and is never dropped unasked."""

import pytest

from cba_core.methods.chain import make_method
from support.teaching import lessons_in, open_teaching, session_in


@pytest.fixture
def at(tmp_path):
    at = open_teaching(session_in(tmp_path))
    for x, action in [(1.0, "left"), (5.0, "right"), (9.0, "wait")]:
        at.recorder.demonstrate("", at.ask("a", x), action)
    return at


@pytest.mark.parametrize("answer", ["left", "right"])
def test_it_comes_back_once_and_the_answer_stands(at, answer):
    at.recorder.correct("", at.step("b", 1.2, "left"), "right")
    check = at.teaching.spot_check()
    assert (check.state[0], check.suggestion) == (1.0, "left") and "earlier lesson" in check.detail
    assert at.recorder.demonstrate("", check.id, answer).accepted
    assert at.teaching.spot_check() is None
    model = make_method("default", at.teaching.tasks["line"], 0).fit(lessons_in(at.log, "line"))
    assert model.predict([(0.95, 0.0, 0.0), (1.25, 0.0, 0.0)]) == [answer, "right"]


def test_a_mistake_far_from_the_lesson_or_an_answer_to_a_question_blames_none(at):
    at.recorder.correct("", at.step("b", 3.5, "left"), "right")
    at.recorder.demonstrate("", at.ask("b", 1.2, suggestion="left"), "right")
    assert at.teaching.spot_check() is None


def test_undoing_the_correction_takes_the_question_back(at):
    at.recorder.correct("", at.step("b", 1.2, "left"), "right")
    assert at.teaching.spot_check()
    assert at.recorder.undo("").accepted
    assert at.teaching.spot_check() is None
