"""A small session with no ROS, whose messages a test delivers by hand."""

from types import SimpleNamespace

from cba_core.config.session_file import load_session
from cba_core.method import Lesson
from cba_core.readiness.examiner import Examiner
from cba_core.records import Request, Status, Step
from cba_core.storage.store import Store
from cba_core.task.choice import Choice
from cba_core.teacher.inputs.recorder import InputRecorder
from cba_core.teacher.state import TeachingState

SESSION = """\
robots: [a, b, c]
body: hardware
driver: qrio
task:
  name: line
  features:
    - {name: x, low: 0, high: 10, unit: m}
    - {name: flag, categories: [down, up], source: shared}
    - {name: flags, compute: {op: count, of: flag, equals: up}, capacity: 2}
  actions: [left, right, wait]
"""


def session_in(folder, text=SESSION, **overrides):
    (folder / "session.yaml").write_text(text)
    return load_session(folder / "session.yaml", overrides)


def open_teaching(session, store=None, start=None):
    teaching = TeachingState(session, store or Store.in_memory())
    teaching.watched = lambda: True
    for robot in session.names:
        teaching.hear_status(Status(robot, "boot", "acting"))
    serials = iter(range(teaching.log.revision * 1000 + 1, 10**9))

    def now():
        return {"episode": teaching.control.episode, "revision": teaching.log.revision}

    def ask(robot, x=1.0, suggestion="", **fields):
        name = f"{robot}-boot-{next(serials)}"
        policy, state = session.policy_of(robot), (x, 0.0, 0.0)[: len(session.tasks[robot].features)]
        teaching.hear_request(Request(name, robot, policy, state, suggestion, **now() | fields))
        return name

    def step(robot, x=1.0, action="left", **fields):
        name = f"{robot}-boot-{next(serials)}"
        policy, state = session.policy_of(robot), (x, 0.0, 0.0)[: len(session.tasks[robot].features)]
        teaching.hear_step(Step(name, robot, policy, state, action, **now() | fields))
        return name

    recorder = InputRecorder(teaching)
    return SimpleNamespace(
        teaching=teaching,
        recorder=recorder,
        examiner=Examiner(teaching, recorder, start),
        log=teaching.log,
        ask=ask,
        step=step,
    )


def lessons_in(log, policy):
    """The lessons of a log whose task is not at hand."""
    return [
        Lesson(
            one.state, Choice.parse(one.action), one.kind == "correction", one.uncorrected, one.step_seconds
        )
        for one in log.standing(policy)
    ]
