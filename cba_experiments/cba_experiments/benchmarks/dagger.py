"""Plain DAgger: the teacher drives the first episode and the learners the rest, and every state is labelled.

It gets the best terms: a refit before each test, on a session's schedule, and no labels for parked robots.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from cba_core.config.session import Session
from cba_core.domain import Domain, World
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.method import Lesson, Model
from cba_core.methods.chain import make_method
from cba_core.sim.evaluation import evaluate, play
from cba_core.sim.stopping_rule import REPORTING_STREAM, STOPPING_STREAM
from cba_core.task.choice import Choice
from cba_experiments.benchmarks.over_seeds import Result


class _Course:
    def __init__(self, session: Session, domain: Domain) -> None:
        self.session = session
        self.domain = domain
        self.methods = {
            name: make_method(session.method, task, session.seed, session.method_options)
            for name, task in session.policies.items()
        }
        self.lessons: dict[str, list[Lesson]] = {name: [] for name in self.methods}
        self.models: dict[str, Model | None] = {}
        self.inputs = self.examined = self.alone = self.wrong = 0
        self.converged = False

    @property
    def over(self) -> bool:
        return self.converged or self.inputs >= self.session.budget

    def step(self, robot: str, state: State, led: bool, resting: bool) -> Choice:
        acceptable = self.session.acceptable(robot, state)
        model = self.models.get(robot)
        favourite = self.session.tasks[robot].choice(acceptable[0])
        action = favourite if led or model is None else model.predict([state])[0]
        right = self.session.tasks[robot].accepts(acceptable, action)
        if not self.over and not (resting and right):
            self.alone += not led
            self.wrong += not right
            self._learn(robot, Lesson(state, favourite))
        return action

    def _learn(self, robot: str, lesson: Lesson) -> None:
        session = self.session
        self.lessons[session.policy_of(robot)].append(lesson)
        self.inputs += 1
        if self.over or self.inputs >= math.ceil(self.examined * session.script.growth):
            fitted = {
                name: self.methods[name].fit(lessons) for name, lessons in self.lessons.items() if lessons
            }
            self.models = {name: fitted.get(session.policy_of(name)) for name in session.names}
            target = session.script.target
            success = evaluate(self.domain, self.models, session.seed, STOPPING_STREAM, give_up_below=target)
            self.examined = self.inputs
            self.converged = success >= target


@dataclass(frozen=True)
class _Pupil(Model):
    """Stands in for one robot's model during an episode."""

    course: _Course
    world: World
    robot: str
    led: bool

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [self.course.step(self.robot, s, self.led, self.world.resting(self.robot)) for s in states]


def dagger(session: Session) -> Result:
    if (domain := session.simulation) is None:
        raise InputError("DAgger needs a session with a domain")
    course = _Course(session, domain)
    for episode in count():
        world = domain.world(np.random.default_rng([session.seed, 0, episode]), session.names)
        pupils = {robot: _Pupil(course, world, robot, led=episode == 0) for robot in session.names}
        next(play(domain, pupils, [world]))
        if course.over:
            break
    return {
        "demonstrations": course.inputs,
        "corrections": 0,
        "inputs": course.inputs,
        "steps": course.inputs,
        "wrong_steps": course.wrong,
        "wrong_autonomous": course.wrong / max(course.alone, 1),
        "success": evaluate(domain, course.models, session.seed, REPORTING_STREAM),
        "converged": course.converged,
    }
