"""A `Learner`, an evaluation and a session decide alike."""

import pytest

from cba_core import Learner
from cba_core.config.packaged import open_session
from cba_core.method import Decision, Model
from cba_core.sim.evaluation import assess
from cba_core.sim.offline import OfflineSession
from support.policies import teachers
from support.teaching import lessons_in


def test_a_learner_makes_the_decisions_of_a_robot_in_a_session():
    session = open_session("driving", {"teacher": "scripted"})
    offline, task = OfflineSession(session), session.tasks["robot1"]
    learner, alone = Learner(task, step_seconds=session.simulation.tick), []

    def on_step(member):
        step = next(reversed(member.recent.values())).step
        if step.chooser == "robot":
            decision = learner.decide(step.state)
            alone.append(
                (decision.action, decision.ask, decision.confidence) == (step.action, False, step.confidence)
            )

    def on_entry(entry):
        (learner.correct if entry.kind == "correction" else learner.demonstrate)(entry.state, entry.action)

    offline.teaching.step_listeners.append(on_step)
    offline.recorder.listeners.insert(0, on_entry)
    while offline.teaching.log.inputs < 40:
        offline.step(examine=False)
    assert len(alone) > 10
    assert all(alone)
    assert list(learner.lessons)[1:] == lessons_in(offline.teaching.log, "driving")[1:]


class Hesitant(Model):
    """Knows what to do, and yet asks where `unsure` says."""

    def __init__(self, rule, unsure):
        self.predict, self._unsure = rule.predict, unsure

    def decide_all(self, states, autonomy, contexts):
        return [Decision(self.predict([state])[0], 0.5, self._unsure(state), "torn") for state in states]


@pytest.mark.parametrize("name", ["couch", "sorting", "driving"])
def test_a_robot_that_is_unsure_stands_still_and_the_episode_ends_without_it(name):
    domain = open_session(name).simulation
    sure = {robot: Hesitant(rule, lambda _: False) for robot, rule in teachers(domain).items()}
    timid = sure | {"robot1": Hesitant(teachers(domain)["robot1"], lambda _: True)}
    assert assess(domain, sure, 0, 0, 2, autonomy=0.5).success == assess(domain, timid, 0, 0, 2).success == 1
    deployed = assess(domain, timid, 0, 0, 2, autonomy=0.5)
    assert (deployed.success, deployed.asked > 0) == (0, True)


def test_a_large_fleet_has_time_to_get_home_past_a_robot_that_stands():
    domain = open_session("beacon", {"robots": 200}).simulation
    rule = teachers(domain)["robot1"]
    models = dict.fromkeys(domain.robots, Hesitant(rule, lambda _: False))
    models["robot1"] = Hesitant(rule, lambda _: True)
    assert assess(domain, models, 0, 0, 1, autonomy=0.5).success == 199 / 200


def test_a_gate_sees_who_else_is_waiting():
    seen = []

    def gate(moment):
        seen.append(list(moment.queue))
        return True

    offline = OfflineSession(open_session("beacon", {"teacher": "scripted"}), None)
    for policy in offline.group.policies.values():
        policy._method = Learner(offline.teaching.tasks[policy.name], options={"gate": gate})._policy._method
    while not seen:
        offline.step(examine=False)
    assert seen[0] == ["robot3"]
