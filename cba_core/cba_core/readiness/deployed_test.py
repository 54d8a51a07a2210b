"""Counts the episodes of deployed robots as a test, by the rules that a session's test has."""

from collections.abc import Collection

from cba_core.config.session import Session
from cba_core.enums import EvidenceSource, Reason
from cba_core.readiness.bound import share_of_risk
from cba_core.readiness.conditions import own_source
from cba_core.readiness.ledger import Test
from cba_core.records import Ending, Request, Step
from cba_core.robot.executive import Executive
from cba_core.storage.field_record import FieldRecord
from cba_core.task.episode import Outcome

_MOST_UNCOUNTED = 10  # episodes in a row in which no robot moved


def frozen_test(session: Session, source: EvidenceSource) -> Test:
    """Return the test of a frozen policy. It is one test, so it has the risk of a session's first."""
    return Test(source, {}, 0, session.ready, share_of_risk(0, source is EvidenceSource.BACKGROUND))


class DeployedTest:
    """Every run that begins counts. One in which a robot has to ask, or is stopped, has failed."""

    def __init__(self, session: Session, record: FieldRecord) -> None:
        self.test = frozen_test(session, own_source(session))
        self.problem = ""  # why it could not go on
        self._session = session
        self._record = record
        self._asked: set[str] = set()  # the robots that have, in this episode
        self._uncounted = 0
        self._steps: list[Step] = []  # of this episode

    @property
    def has_ended(self) -> bool:
        return self.test.passed or self.test.hopeless or bool(self.problem)

    def _attempts(self, robots: Collection[Executive]) -> list[Executive]:
        return [one for one in robots if one.jobs.outer.has_moved or one.name in self._asked]

    def has_begun(self, robots: Collection[Executive]) -> bool:
        return bool(self._attempts(robots))

    def hear_step(self, step: Step) -> None:
        self._steps.append(step)

    def hear_request(self, robot: Executive, request: Request) -> None:
        self._asked.add(robot.name)
        robot.run.fail(request.why_it_stood)

    def interrupt(self, robots: Collection[Executive], why: str) -> None:
        for robot in self._attempts(robots):
            robot.run.fail(why)

    def end_in_world(self, robots: Collection[Executive], success: float, why: str) -> None:
        """Take an emulated world's score for the runs that have not ended. It counts only if they cannot judge."""
        for robot in robots:
            judges = self._session.episode.ends
            robot.run.outcome = robot.run.outcome or Outcome(
                0.0 if judges else success, why or "its world ended"
            )

    def is_over(self, robots: Collection[Executive]) -> bool:
        """Return whether no robot can go on. A team may be unable to go on without one that has failed."""
        outcomes = [robot.run.outcome for robot in robots]
        if not all(outcomes):
            needs_all = not (self._session.apart and self._session.episode.ends)
            if needs_all and any(one and one.success < 1 for one in outcomes):
                for robot in robots:
                    robot.run.fail("a teammate failed")
            return False
        return not any(one.observation and one.in_motion(one.observation) for one in robots)

    def count(self, episode: int, robots: Collection[Executive]) -> Ending:
        """Add an episode to the test, and the last state of each run that failed to the field record."""
        attempts = self._attempts(robots)
        apart = self._session.apart and self._session.episode.ends
        runs = {}
        for robot in robots if attempts and not apart else attempts:
            outcome = robot.run.outcome if robot in attempts else None
            runs[robot.name] = outcome or Outcome(0.0, "it never moved")
            if runs[robot.name].success < 1 and robot.name not in self._asked and robot.job.reading:
                self._record.hear(
                    Request("end", robot.name, robot.job.name, robot.job.state, reason=Reason.FAILED)
                )
        whys = [f"{name}: {run.why}" for name, run in runs.items() if run.success < 1]
        scores = tuple(run.success for run in runs.values())
        ending = Ending(episode, scores, "; ".join(whys[:3]) if runs else "no robot moved", apart)
        steps = [step for step in self._steps if step.episode == episode]
        self.test = self.test.after(ending).having_met(self._session, [steps] if ending.success else [])
        self._steps = []
        self._uncounted = 0 if runs else self._uncounted + 1
        if self._uncounted >= _MOST_UNCOUNTED:
            self.problem = (
                f"The test has ended, because no robot moved in {_MOST_UNCOUNTED} episodes in a row. "
                "See that they are put back, away from their goal."
            )
        self._asked = set()
        return ending
