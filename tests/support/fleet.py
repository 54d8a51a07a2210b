"""Executives and a teacher in one process, with real robots' bodies that only record what they are told."""

from dataclasses import replace

from cba_core.frozen import frozen_policies
from cba_core.records import Observation
from cba_core.robot.group import RobotGroup
from cba_core.robot.policy import inline
from support.teaching import open_teaching


class Fleet:
    def __init__(self, session, worker=inline, store=None):
        at = open_teaching(session, store)
        self.teaching, self.recorder, self.examiner = at.teaching, at.recorder, at.examiner
        self.goals, self.shared, self.requests = [], [], []
        policies = frozen_policies(session) if session.frozen else None
        self.group = RobotGroup(session, "boot", dict.fromkeys(session.names, self), worker, policies)
        self.recorder.listeners.insert(0, lambda entry: self.group.hear_entries([entry], entry.revision))
        self.teaching.stop_state.listeners.append(self.group.hear_control)
        self.group.hear_control(self.teaching.control)
        self.group.hear_entries(self.teaching.log.entries, self.teaching.log.revision)
        self._number = 0
        for executive in self.group.executives.values():
            executive.admitted = True

    def ask(self, request):
        if request.id:
            self.requests.append(request)
        self.teaching.hear_request(request)

    def act(self, step, goal):
        self.goals.append((step.robot, goal.action, step.chooser))
        self.teaching.hear_step(step)

    def cancel(self):
        self.goals.append("cancel")

    def share(self, shared):
        self.shared.append(shared)

    def sense(self, robot, reading, **fields):
        self._number += 1
        control = self.teaching.control
        seen = Observation(
            0, "body", self._number, tuple(reading), tuple(reading.values()), control.episode, control.epoch
        )
        done = self.group.executives[robot].last_decision
        self.group.hear_observation(robot, replace(seen, last_decision=done, **fields))
        self.group.step()

    def beat(self):
        """Deliver the robots' heartbeats, and let the teacher node's clock move on."""
        for executive in self.group.executives.values():
            self.teaching.hear_status(executive.status)
        self.teaching.advance(0.1)

    def request(self, robot):
        return self.teaching.queue.open_for(robot)

    def answer(self, robot, action):
        assert self.recorder.demonstrate("", self.request(robot).id, action).accepted
        self.group.step()
