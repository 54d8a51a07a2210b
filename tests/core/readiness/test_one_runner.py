"""A background test, a live test, a ready session and a deployment do the same with the same readings."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cba_core.frozen import freeze
from cba_core.readiness.frozen_verdict import Passed
from cba_core.readiness.ledger import Ledger
from cba_core.readiness.subject import subject_of
from cba_core.records import Ending
from cba_core.sim.evaluation import assess
from cba_core.sim.simulated_test import as_tested, fitted
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from support.fleet import Fleet
from support.teaching import open_teaching, session_in

TICK, STEPS, SEEDS = 0.5, 12, range(40)
JOB = """
robots: [a]
episode:
  success: "dock < 0.3 and last != 'wait'"
  failure: "room < 0.12 or lost_for > 1.2"
  seconds: 4
task:
  name: docking
  features:
    - {name: dock, low: 0, high: 2, unseen: -1}
    - {name: things, most: 3, each: [{name: x, low: 0, high: 3}, {name: y, low: -1, high: 1}]}
    - {name: last, compute: {op: last_action}}
    - {name: went, compute: {op: last_outcome}}
    - {name: nearer, low: -2, high: 2, compute: {op: change, of: dock}}
    - {name: lost_for, high: 3, compute: {op: since, of: dock, below: 5}}
  define: {room: "min(hypot(t.x, t.y) for t in things)"}
  actions: [{name: drive, parameters: [{name: speed, low: 0, high: 1}]}, turn, wait]
  rules:
    - {when: "room < 0.25", never: drive}
    - {when: "dock > 1.9", do: wait}
"""
REAL = JOB + "body: hardware\ndriver: qrio\n"
SIMULATED = JOB + f"domain: python\nsimulated: true\noptions: {{body: 'replay.py:Replay', seconds: {TICK}}}\n"
REPLAY = """
import json, pathlib

class Replay:
    done, success = False, 0.0

    def __init__(self, rng):
        self.readings = json.loads(pathlib.Path(__file__).with_name("readings.json").read_text())

    def observe(self):
        return self.readings[0]

    def act(self, action, values=None):
        self.readings.pop(0)
"""


def reading(rng, near=0.0):
    things = [[rng.uniform(0, 3), rng.uniform(-1, 1) / 2] for _ in range(rng.integers(4))]
    return {"dock": -1.0 if rng.random() < 0.2 else rng.uniform(near, 2), "things": things}


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    task, rng = session_in(tmp_path_factory.mktemp("task"), REAL).tasks["a"], np.random.default_rng(0)
    entries = []
    for revision in range(1, 61):
        seen = reading(rng)
        past = {"last": rng.choice(["none", *task.actions]), "went": rng.choice(["none", "done"])}
        past |= {"nearer": rng.uniform(-1.5, 1.5), "lost_for": rng.choice([0, 0, 0.5, 1])}
        choice = "turn" if seen["dock"] < 0 or rng.random() < 0.2 else f"drive(speed={seen['dock'] / 2:.3f})"
        state = task.check_state(seen | past)
        entries.append(
            Demonstration(
                revision=revision,
                input_id=f"{revision}",
                policy="docking",
                robot="a",
                ref=f"{revision}",
                state=state,
                action=choice,
            )
        )
    return entries


@pytest.fixture(scope="module")
def in_background(tmp_path_factory, lessons):
    """The model, and each seed's readings with what a background test made of them."""
    folder = tmp_path_factory.mktemp("simulated")
    (folder / "replay.py").write_text(REPLAY)
    session, episodes = session_in(folder, SIMULATED), []
    models = fitted(session, Log(lessons))
    for rng in map(np.random.default_rng, SEEDS):
        readings = [{"dock": 1.0, "things": []}, *(reading(rng) for _ in range(STEPS))]
        (folder / "readings.json").write_text(json.dumps(readings))
        [played] = assess(session.simulation, as_tested(models), 0, 0, 1, 1.0, keep=True).episodes
        episodes.append((readings, played))
    return models["a"], episodes


def choices_and_end(played):
    return [step.action for step in played.steps], (*played.attempts, played.why)


def taught(session, lessons):
    store = Store.in_memory()
    open_teaching(session, store)
    for entry in lessons:
        store.append(entry)
    return store


def drive(fleet, readings):
    """Return the robot's choices, and how its run ended."""
    executive = fleet.group.executives["a"]
    for at, seen in enumerate(readings):
        fleet.sense("a", seen, stamp=at * TICK, outcome="done" if at else "")
        if executive.request or executive.run.outcome:
            break
    end = executive.run.outcome or (0.0, executive.request.why_it_stood)
    return [choice for _, choice, _ in fleet.goals], tuple(end)


@pytest.fixture(scope="module")
def real(tmp_path_factory, lessons, in_background):
    """Makes a real robot that is being tested, is ready or is deployed. The first two reuse the fit."""
    (model, episodes), folder = in_background, tmp_path_factory.mktemp("real")
    session = session_in(folder, REAL)

    def teaching(store):
        return Fleet(session, lambda _, done: done(model), store)

    def tested():
        fleet = teaching(taught(session, lessons))
        assert fleet.recorder.configure("", "", "test", "on").accepted
        return fleet

    def passed_store():
        Ledger(store := taught(session, lessons)).keep(test)
        return store

    test = tested().examiner.next_test().after(*(Ending(number, (1.0,)) for number in range(200)))
    test = test.having_met(session, [played.steps for _, played in episodes])
    test = replace(test, revision=len(lessons))
    frozen = freeze(passed_store(), passed=Passed(test, subject_of(session)))
    (folder / "policy.json").write_text(json.dumps(frozen))
    deployment = session_in(folder, REAL, frozen="policy.json")
    return {
        "tested": tested,
        "ready": lambda: teaching(passed_store()),
        "deployed": lambda: Fleet(deployment),
    }


def test_the_readings_lead_to_every_kind_of_end(in_background):
    ends = {played.why[:11] for _, played in in_background[1]}
    assert ends >= {"", "it failed, ", "4 s passed,", "it stood st"}


@pytest.mark.parametrize("robot", ["tested", "ready", "deployed"])
def test_the_same_readings_give_the_same_choices_and_the_same_end(in_background, real, robot):
    for readings, played in in_background[1]:
        assert drive(real[robot](), readings) == choices_and_end(played)


def test_a_live_test_counts_each_end_as_a_background_test_does(in_background, real):
    for readings, played in in_background[1]:
        drive(fleet := real["tested"](), readings)
        fleet.beat()
        [ending] = Ledger(fleet.teaching.store).tests[-1].endings
        assert (*ending.scores, ending.reason) == choices_and_end(played)[1]
