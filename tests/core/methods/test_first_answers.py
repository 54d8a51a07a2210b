import pytest

from cba_core.config.packaged import open_session
from cba_core.sim.offline import OfflineSession


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_teacher_who_only_answers_is_asked_about_every_action(seed):
    script = {"corrections": False, "evaluate": False}
    run = OfflineSession(open_session("beacon", {"seed": seed, "teacher": "scripted", "script": script}))
    while run.teaching.timeline.time < 240:
        run.step(examine=False)
    assert {"Forward", "Search", "Stop"} <= {lesson.action for lesson in run.teaching.log.lessons("beacon")}
    assert run.teaching.timeline.tally.wrong < 0.15 * run.teaching.timeline.tally.steps.total()
