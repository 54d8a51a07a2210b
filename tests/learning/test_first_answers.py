import pytest

from cba_bringup.sessions import open_session
from cba_core.offline import OfflineSession


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_teacher_who_only_answers_is_asked_about_every_action(seed):
    script = {"corrections": False, "evaluate": False}
    run = OfflineSession(open_session("beacon", {"seed": seed, "teacher": "scripted", "script": script}))
    while run.desk.journal.time < 240:
        run.step(examine=False)
    assert {"Forward", "Search", "Stop"} <= {lesson.action for lesson in run.desk.log.lessons("beacon")}
    assert run.desk.journal.tally.wrong < 0.15 * run.desk.journal.tally.steps.total()
