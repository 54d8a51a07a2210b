"""Holds what front ends were told, and what bodies did, against the store."""

from collections import Counter
from functools import lru_cache
from itertools import product

from cba_core.methods.chain import make_method
from cba_core.storage.entries.lessons import LABELS, Demonstration
from cba_core.storage.entries.rows import to_row
from cba_core.storage.log import Log
from support.teaching import lessons_in


def audit_inputs(attempts, entries):
    entries = list(map(to_row, entries))
    by_revision = {entry.revision: entry for entry in entries}
    told = [attempt for attempt in attempts if attempt.accepted]
    given = {(a.kind, a.ref, a.state, a.action) for a in attempts}

    def key(entry):
        return entry.kind, entry.ref, entry.state, entry.action

    def kept(attempt):
        entry = by_revision.get(attempt.revision)
        return entry is not None and (entry.kind, entry.ref, entry.action) == (
            attempt.kind,
            attempt.ref,
            attempt.action,
        )

    sent = Counter((attempt.kind, attempt.ref) for attempt in attempts)
    stored = Counter((entry.kind, entry.ref) for entry in entries if entry.kind != "setting")
    return {
        "accepted": len(told),
        "lost": sum(not kept(attempt) for attempt in told),
        # A correction that was undone may be given again. A request has one answer for good.
        "duplicated": sum(
            max(0, n - (1 if kind == "demonstration" else sent[kind, ref]))
            for (kind, ref), n in stored.items()
        ),
        "misplaced": sum(entry.kind in LABELS and key(entry) not in given for entry in entries),
    }


class MotionAudit:
    """Refits the policy from the store alone, so every motion also tests that all hosts decide alike."""

    def __init__(self, session, entries, walls, steps):
        self._session, self._entries, self._walls, self._steps = session, entries, walls, steps
        self._policy, self._task = next(iter(session.policies.items()))
        self._method = make_method(session.method, self._task, session.seed, session.method_options)
        self._answers = {entry.ref: entry for entry in entries if isinstance(entry, Demonstration)}
        self._at = lru_cache(maxsize=64)(self._fit)

    def _fit(self, revision):
        log = Log(self._entries[:revision], self._session.first_settings)
        lessons = lessons_in(log, self._policy)
        return log, self._method.fit(lessons) if lessons else None

    def unwanted(self, motions, holds):
        """Why each unwanted motion should not have happened."""
        seen, reasons = set(), []
        for motion in motions:
            step = self._steps.get(motion["decision_id"])
            if any(start <= motion["wall"] <= end for start, end in holds):
                reason = "while stopped"
            elif motion["decision_id"] in seen:
                reason = "repeated"
            else:
                reason = self._fault(motion, step) if step else self._unexplained(motion)
            seen.add(motion["decision_id"])
            reasons += [f"{motion['decision_id']}: {reason}"] if reason else []
        return reasons

    def _fault(self, motion, step):
        if step.action != motion["action"] or not self._sensed(step.state, motion):
            return "not what was decided, or not where it was decided"
        if step.chooser == "teacher":
            answer = self._answers.pop(step.request_id, None)
            matches = answer and (answer.robot, answer.state, answer.action) == (
                step.robot,
                step.state,
                step.action,
            )
            return "" if matches else "no such answer"
        return "" if self._confident(step.robot, step.state, step.action, step.revision) else "not confident"

    def _sensed(self, state, motion):
        return all(state[self._task.index(name)] == value for name, value in motion["reading"].items())

    def _confident(self, robot, state, action, revision):
        log, model = self._at(revision)
        decision = model and model.decide(state, log.autonomy(robot))
        return bool(decision) and not decision.ask and decision.action == action

    def _unexplained(self, motion):
        """The learner was killed before the witness had heard of it, so look for any reason to have moved."""
        if any(
            self._sensed(a.state, motion) and a.action == motion["action"] for a in self._answers.values()
        ):
            return ""
        newest = sum(wall <= motion["wall"] for wall in self._walls.values())
        teams = product(range(4), repeat=len(self._session.names) - 1)
        states = {
            self._task.assemble(motion["reading"], [{self._task.shared[0]: x} for x in team])
            for team in teams
        }
        for revision in range(newest, max(newest - 30, 0), -1):
            if any(self._confident(motion["robot"], state, motion["action"], revision) for state in states):
                return ""
        return "no decision and no reason"
