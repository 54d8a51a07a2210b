"""A small session with no ROS, whose messages a test delivers by hand."""

from types import SimpleNamespace

from cba_core.clerk import Clerk
from cba_core.desk import Desk
from cba_core.records import Request, Status, Step
from cba_core.session_file import load_session
from cba_core.store import Store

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


def open_desk(session, store=None):
    desk = Desk(session, store or Store.in_memory())
    for robot in session.names:
        desk.hear_status(Status(robot, "boot", "acting"))
    serials = iter(range(desk.log.revision * 1000 + 1, 10**9))

    def ask(robot, x=1.0, suggestion=""):
        name = f"{robot}-boot-{next(serials)}"
        desk.hear_request(Request(name, robot, session.policy_of(robot), (x, 0.0, 0.0), suggestion))
        return name

    def step(robot, x=1.0, action="left", **fields):
        name = f"{robot}-boot-{next(serials)}"
        desk.hear_step(Step(name, robot, session.policy_of(robot), (x, 0.0, 0.0), action, **fields))
        return name

    return SimpleNamespace(desk=desk, clerk=Clerk(desk), log=desk.log, ask=ask, step=step)
