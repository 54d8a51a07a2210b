"""A small session with no ROS, whose messages a test delivers by hand."""

from types import SimpleNamespace

from cba_core.config.session_file import load_session
from cba_core.records import Request, Status, Step
from cba_core.storage.store import Store
from cba_core.teacher.inputs import InputRecorder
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


def open_teaching(session, store=None):
    teaching = TeachingState(session, store or Store.in_memory())
    for robot in session.names:
        teaching.hear_status(Status(robot, "boot", "acting"))
    serials = iter(range(teaching.log.revision * 1000 + 1, 10**9))

    def ask(robot, x=1.0, suggestion=""):
        name = f"{robot}-boot-{next(serials)}"
        teaching.hear_request(Request(name, robot, session.policy_of(robot), (x, 0.0, 0.0), suggestion))
        return name

    def step(robot, x=1.0, action="left", **fields):
        name = f"{robot}-boot-{next(serials)}"
        teaching.hear_step(Step(name, robot, session.policy_of(robot), (x, 0.0, 0.0), action, **fields))
        return name

    return SimpleNamespace(
        teaching=teaching, recorder=InputRecorder(teaching), log=teaching.log, ask=ask, step=step
    )
