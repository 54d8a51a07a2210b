import numpy as np
import pytest

from cba_core.config.packaged import open_session
from cba_core.errors import InputError
from cba_core.sim.evaluation import assess
from cba_core.task import Task
from cba_core.task.episode import Episode
from cba_core.task.feature import Feature
from cba_core.task.run import Run
from support.command import cba
from support.policies import Rule
from support.teaching import session_in

DOCKING = Episode("to_dock < 0.2", "bumper", 60)


@pytest.mark.parametrize(
    ("episode", "to_dock", "bumper", "seconds", "outcome"),
    [
        (DOCKING, 1, 0, 59, None),
        (DOCKING, 0.1, 0, 60, (1, "")),
        (DOCKING, 0.1, 1, 5, (0, "it failed, because bumper")),
        (DOCKING, 0.1, 0, 61, (0, "60 s passed, and it was still not so that to_dock < 0.2")),
        (Episode(failure="bumper", seconds=60), 1, 0, 61, (1, "")),
    ],
)
def test_an_episode_is_judged_by_its_features(episode, to_dock, bumper, seconds, outcome):
    assert episode.judge([{"to_dock": to_dock, "bumper": bumper}], seconds) == outcome


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"episode": {"success": "y > 1"}}, "episode.success: unknown name 'y'"),
        ({"episode": {"failure": "flag == 'upp'"}}, "episode.failure: .*did you mean 'up'"),
        ({"ready": {"success": 90}}, "ready.success"),
        ({"simulated": True}, "simulated: only the world of a 'domain'"),
    ],
)
def test_a_mistake_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        session_in(tmp_path, **changes)


@pytest.mark.parametrize(("seconds", "success"), [(6, 1), (0.5, 0)])
def test_a_simulated_world_ends_as_the_session_file_says(tmp_path, seconds, success):
    cba("init", tmp_path)
    episode = {"success": "abs(to_door) < 0.5", "seconds": seconds, "evaluations": 7}
    domain = open_session(str(tmp_path / "session.yaml"), {"episode": episode}).simulation
    walkers = dict.fromkeys(domain.robots, Rule(lambda state: "right" if state[0] > 0 else "left"))
    score = assess(domain, walkers, 0, 0, keep=True)
    assert domain.virtual and len(score.episodes) == 7
    assert np.round(score.success) == success


def test_a_run_can_succeed_again_if_a_category_had_changed_back_before_it_began():
    run = Run(Episode(success="done == 1"), Task([Feature("done", categories=[0, 1])], ["go"]), True)
    run.judge((0.0,))
    run.judge((1.0,))
    assert run.outcome == (1.0, "")
