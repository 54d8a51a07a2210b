import numpy as np
import pytest

from cba_core.records import Request
from cba_core.sim.trial import Trial
from cba_core.teacher.readiness import TARGET, Readiness, lower_bound, overall
from cba_core.teacher.readiness_watch import ReadinessWatch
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


class Scheduled:
    """A trial that ends when the test says."""

    def __init__(self, log):
        self.revision, self.trial, self.cancelled = log.revision, None, False

    def end(self, ready, doubts=()):
        self.trial = Trial(Readiness(ready, revision=self.revision), doubts)

    def result(self):
        return self.trial

    def cancel(self):
        self.cancelled = True


def test_a_verdict_outlasts_confirmations_but_no_surprise(at):
    trials = []
    watch = ReadinessWatch(at.teaching, lambda: trials.append(Scheduled(at.log)) or trials[-1], 0)
    watch.poll(4)
    assert not trials
    watch.poll(5)
    asks(at, "torn", "left")
    trials[0].end(True)
    watch.poll(6)
    assert (watch.verdict.ready, watch.verdict.revision) == (True, 1)
    asks(at, "torn", "right")
    assert not watch.verdict.ready
    watch.poll(7)
    watch.poll(12)
    asks(at, "torn", "wait")
    trials[1].end(True)
    watch.poll(13)
    assert trials[1].cancelled and not watch.verdict.ready


def test_real_robots_offer_spot_checks_ever_less_often_and_after_a_bad_episode(at):
    offered = []
    for number in range(1, 450):
        at.step("a")
        if at.teaching.spot_check():
            offered.append(number)
            at.teaching.spot_checks.suggest([])
    assert offered == [100, 200, 400]
    at.episodes(1, "bad")
    check = at.teaching.spot_check()
    assert "went wrong" in check.detail and at.recorder.demonstrate("", check.id, "wait").accepted
