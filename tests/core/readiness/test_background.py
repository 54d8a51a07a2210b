"""Tests in a simulator: in a session, and by `cba freeze`."""

import json
import subprocess
from dataclasses import replace
from itertools import product

import pytest

from cba_core import Feature, Learner, Task
from cba_core.config.packaged import open_session
from cba_core.config.session import Ready
from cba_core.frozen import frozen_policies
from cba_core.readiness.background import Progress
from cba_core.readiness.ledger import Ledger
from cba_core.readiness.verdict import verdict_of
from cba_core.records import Ending
from cba_core.sim.evaluation import assess
from cba_core.sim.offline import OfflineSession
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_experiments.rigs.processes import CBA
from support.command import cba
from support.teaching import open_teaching, session_in

GATE = "from bar import BAR\ndef gate(moment): return max(moment.probabilities.values()) < BAR and 'torn'\n"


class Scheduled:
    """A test that ends when it is told to."""

    def __init__(self, test):
        self.now, self.cancelled = Progress(test), False

    def progress(self):
        return self.now

    def cancel(self):
        self.cancelled = True


def test_it_runs_while_the_teacher_is_idle_and_again_after_an_error(tmp_path):
    runs = []
    at = open_teaching(session_in(tmp_path), start=lambda test: runs.append(Scheduled(test)) or runs[-1])

    def at_times(*times):
        for time in times:
            at.examiner.poll(time)
        return at.examiner.verdict

    at.recorder.demonstrate("", at.ask("a"), "left")
    assert not at_times(0, 4).testing and at_times(5).testing
    runs[0].now = replace(runs[0].now, error="no display")
    assert "tried again: no display" in at_times(6).missing[0]
    assert at_times(20).summary.endswith("it needs 40 good test episodes if none fails.")
    at.recorder.demonstrate("", at.ask("a", 2.0, "left"), "right")
    assert not at_times(21).testing and runs[1].cancelled
    at_times(30)
    runs[2].now = Progress(runs[2].now.test.after(*(Ending(n, (1.0,)) for n in range(40))), True)
    assert at_times(31, 100).ready and len(runs) == 3


@pytest.mark.parametrize(("of", "ready"), [("robots", True), ("team", False)])
def test_a_verdict_gives_the_robots_success_and_the_teams(of, ready):
    test = Ledger(Store.in_memory()).declare("simulated", {}, Log(), Ready(of=of))
    verdict = verdict_of(test.after(*(Ending(n, (6 / 7 if n % 2 else 1.0,)) for n in range(600))))
    assert (verdict.ready, verdict.counted) == (ready, of)
    assert "92% of the robots' runs succeeded, and the whole team in 300 of 600 episodes" in verdict.summary


def test_a_test_ends_once_it_could_not_pass_within_its_limit():
    first = Ledger(Store.in_memory()).declare("simulated", {}, Log(), Ready())
    test = replace(first, risk=1e-6).after(*(Ending(n, (float(n % 20 > 0),)) for n in range(500)))
    assert test.left > 101 and "the test has ended" in verdict_of(test).summary
    assert not replace(test, endings=test.endings[:300]).hopeless


def taught(folder, **overrides):
    cba("init", folder)
    (folder / "gate.py").write_text(GATE)
    (folder / "bar.py").write_text("BAR = 0.6")
    with (folder / "session.yaml").open("a") as file:
        file.writelines(f"{key}: {json.dumps(value)}\n" for key, value in overrides.items())
    with Store.write(folder / "out") as store:
        assert OfflineSession(
            open_session(str(folder / "session.yaml"), {"teacher": "scripted"}), store
        ).run()["ready"]


def frozen(folder, *options):
    return json.loads(cba("freeze", folder / "out", folder / "p.json", "--force", "--json", *options).out)


def test_a_verdict_does_not_outlast_an_edit_of_the_users_code(tmp_path):
    taught(tmp_path, method_options={"gate": "gate.py:gate"})
    assert frozen(tmp_path, "--code", tmp_path)["ready"]
    (tmp_path / "bar.py").write_text("BAR = 0.61")
    refused = cba("bench", tmp_path / "session.yaml", "--frozen", tmp_path / "p.json", "--seeds", 1)
    assert refused.status == 2 and "gate.py has changed since this policy was tested" in refused.err
    (tmp_path / "gate.py").write_text("def gate(moment): return True")
    command = [CBA, "freeze", tmp_path / "out", "--code", tmp_path, "--json"]  # this process has the old gate
    verdict = json.loads(subprocess.check_output(command))["readiness"]
    assert (verdict["ready"], verdict["success"]) == (False, 0)


@pytest.fixture(scope="module")
def courier(tmp_path_factory):
    taught(folder := tmp_path_factory.mktemp("courier"))
    assert frozen(folder)["ready"]
    return folder


def deployed(courier, folder, stride):
    cba("init", folder)
    body = folder / "body.py"
    body.write_text(body.read_text().replace('0.5, "right": -0.5', f'{stride}, "right": -{stride}'))
    session = open_session(str(folder / "session.yaml"), {"frozen": str(courier / "p.json")})
    models = dict.fromkeys(session.names, frozen_policies(session)["delivery"].model)
    return assess(session.simulation, models, 0, 0, 40, 1.0, keep=True)


def test_a_scripted_session_ends_with_a_policy_that_runs_alone(courier, tmp_path):
    assert deployed(courier, tmp_path, 0.5).success >= 0.9


@pytest.mark.parametrize("stride", [1.3, 1.8, 2.5])
def test_a_ready_robot_that_goes_to_and_fro_stands_and_says_so(courier, tmp_path, stride):
    episodes = deployed(courier, tmp_path, stride).episodes
    longest = max(sum(step.robot == "robot1" for step in episode.steps) for episode in episodes)
    assert longest < 40
    assert "circling" in {request.reason for episode in episodes for request in episode.standstills}


def test_an_arm_that_picks_and_places_like_things_is_not_told_that_it_gets_nowhere():
    arm = Learner(
        Task([Feature("holding", categories=["no", "yes"]), Feature("size", 0, 1)], ["pick", "place"])
    )
    cycle = {"no": "pick", "yes": "place"}.items()
    for size, (holding, action) in product((0.1, 0.3, 0.7, 0.9), cycle):
        arm.demonstrate([holding, size], action)
    assert not any(arm.decide([holding, 0.5]).reason == "circling" for _ in range(30) for holding, _ in cycle)


def test_a_world_that_might_be_real_is_not_run_unasked_and_the_screen_offers_the_key(tmp_path):
    cba("init", tmp_path)
    text = (tmp_path / "session.yaml").read_text().replace("simulated: true", "#")
    at = open_teaching(session_in(tmp_path, text))
    assert "add 'simulated: true' to session.yaml" in at.examiner.verdict.missing[-1]
    assert at.teaching.store.get("simulator") is None


def test_with_no_simulator_the_person_tests_in_the_sessions_own_episodes():
    changes = {"teacher": "scripted", "simulated": False, "script": {"person": True}}
    offline = OfflineSession(open_session("sorting", changes))
    result, verdict = offline.run(), offline.stopping_rule.readiness.verdict
    assert (result["ready"], verdict.source) == (True, "live") and result["success_alone"] >= 0.9
    assert result["watching_seconds"] > 40 * 15 > result["teacher_seconds"]
