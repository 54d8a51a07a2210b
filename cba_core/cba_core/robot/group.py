"""The learners of one process: they share a log, and one fit for each policy."""

from collections.abc import Iterable, Mapping

from cba_core.config.session import Session
from cba_core.enums import Phase
from cba_core.methods.chain import make_method
from cba_core.records import Control, Observation
from cba_core.robot.executive import Executive, Link, Situation, step_all
from cba_core.robot.jobs import Repertoire
from cba_core.robot.policy import Policy, Worker
from cba_core.robot.team import Team
from cba_core.storage.entries.entry import Entry
from cba_core.storage.log import Log


class RobotGroup:
    """Tell it what has been heard, then call `step`."""

    def __init__(
        self,
        session: Session,
        boot_id: str,
        links: Mapping[str, Link],
        worker: Worker,
        policies: Mapping[str, Policy] | None = None,
        skills: Mapping[str, Policy] | None = None,
    ) -> None:
        """`policies` are those of the robots, if they are frozen. `skills` has that of each taught skill."""
        skills = skills or {}
        own_judges = (robot for robot in links if session.serve or robot not in session.simulated)
        self.team = Team(in_step=not session.frozen or bool(session.simulated))
        self.situation = Situation(
            Log(first_settings=session.first_settings),
            self.team,
            run_length=session.phases.run_length,
            wait_for_refits=session.repeatable,
            unattended=bool(session.frozen),
            serving=session.serve,
            episodes=dict.fromkeys(own_judges, session.episode),
        )
        names = dict.fromkeys(session.policy_of(robot) for robot in links)
        self.policies = {**(policies or {name: learning_policy(session, name) for name in names}), **skills}
        self.executives = {
            robot: Executive(
                robot,
                boot_id,
                session.tasks[robot],
                self.policies[session.policy_of(robot)],
                link,
                self.situation,
                Repertoire(session.body_task(robot), session.robot(robot).skills, skills),
            )
            for robot, link in links.items()
        }
        self._session = session
        self._worker = worker
        self._newest = 0

    @property
    def log(self) -> Log:
        return self.situation.log

    @property
    def fitting(self) -> bool:
        return any(policy.fitting for policy in self.policies.values())

    def hear_control(self, control: Control) -> None:
        known = self.situation.control
        if known is None or (control.session == known.session and control.epoch > known.epoch):
            self.situation.control = control
            self.team.begin(control.episode)

    def hear_entries(self, entries: Iterable[Entry], newest: int) -> None:
        for entry in entries:
            self.log.append(entry)
        self._newest = max(newest, self._newest)
        self.situation.current = self.log.revision >= self._newest

    def hear_queue(self, asking: Iterable[str]) -> None:
        """The teacher node knows better of other hosts' robots, and this process of its own."""
        elsewhere = (robot for robot in asking if robot not in self.executives)
        own = (robot for robot in self.situation.queue if robot in self.executives)
        self.situation.queue = dict.fromkeys([*elsewhere, *own])

    def hear_observation(self, robot: str, observation: Observation | None) -> None:
        self.executives[robot].observe(observation)

    def step(self, robots: Iterable[str] | None = None) -> None:
        """Let the named robots, or all of them, act or ask."""
        if self.situation.current:
            for policy in self.policies.values():
                policy.refresh(self.log, self._worker, self._batch(policy))
        chosen = self.executives.values() if robots is None else [self.executives[robot] for robot in robots]
        # A user's gate sees the queue, and so must see who has just joined it.
        for batch in zip(chosen) if "gate" in self._session.method_options else [chosen]:
            step_all(batch)

    def _batch(self, policy: Policy) -> int:
        max_new = self._session.phases.max_new
        if max_new == 1 or policy.name in self._session.skills:
            return 1
        robots = (robot for robot, executive in self.executives.items() if executive.policy is policy)
        led = all(self.log.phase(robot) == Phase.TELEOPERATION for robot in robots)
        return max_new if led else 1


def learning_policy(session: Session, name: str) -> Policy:
    return Policy(
        name, make_method(session.method, session.policies[name], session.seed, session.method_options)
    )
