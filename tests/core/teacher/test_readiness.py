import numpy as np
import pytest

from cba_core.records import Request
from cba_core.teacher.readiness import TARGET, lower_bound, overall
from support.teaching import open_teaching, session_in


def passes(success, rng, revision=0):
    outcomes = (rng.random(300) < success).tolist()
    return any(lower_bound(outcomes[:count], revision) >= TARGET for count in range(60, 301, 40))


def test_a_poor_policy_seldom_passes_however_often_it_is_looked_at_and_a_good_one_does():
    rng = np.random.default_rng(0)
    assert sum(passes(0.89, rng) for _ in range(40)) <= 1
    assert all(passes(0.99, rng, revision=50) for _ in range(10))


@pytest.fixture
def at(tmp_path):
    at = open_teaching(session_in(tmp_path))
    at.recorder.demonstrate("", at.ask("a"), "left")

    def episodes(count, outcome="good", during=lambda: None):
        for _ in range(count):
            during()
            assert at.recorder.configure("", "", "outcome", outcome).accepted
            at.teaching.stop_state.command("resume")
        return overall(at.log, at.teaching.tasks, at.teaching.timeline.tally.unaided, None)

    at.episodes = episodes
    return at


def asks(at, reason, answer, serials=iter(range(10**6, 10**7))):  # noqa: B008
    name = f"a-boot-{next(serials)}"
    at.teaching.hear_request(Request(name, "a", "line", (1.0, 0.0, 0.0), "left", reason=reason))
    assert at.recorder.demonstrate("", name, answer).accepted


def test_real_robots_are_ready_after_enough_good_episodes_and_until_a_correction(at):
    early = at.episodes(30)
    assert (early.ready, early.missing[-1]) == (False, "Never shown: right, wait.")
    assert at.episodes(50, during=lambda: asks(at, "torn", "left")).ready
    at.recorder.correct("", at.step("b"), "right")
    assert at.episodes(1).episodes == 0


@pytest.mark.parametrize(
    ("outcome", "reason", "answer"),
    [("bad", "torn", "left"), ("good", "unfamiliar", "left"), ("good", "torn", "wait")],
)
def test_an_episode_that_a_deployed_robot_would_not_have_finished_is_no_success(at, outcome, reason, answer):
    assert at.episodes(80, outcome, lambda: asks(at, reason, answer)).success == 0


def test_a_robot_that_may_not_ask_gives_no_evidence(at):
    at.recorder.configure("", "", "phase", "autonomous")
    assert at.episodes(80).episodes == 0
