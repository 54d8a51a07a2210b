"""A new kind of value is one file outside the package, and one line that registers it."""

import json
import os
import re
import subprocess
import sys

import pytest

from cba_core import Feature, InputError, Rule, Task, plugins
from cba_core.kinds.kind import Kind
from cba_core.methods.region import Region
from cba_experiments.rigs.processes import CBA, environment

KIND = '''
import math
from cba_core import InputError
from cba_core.kinds.kind import Kind


class Route(Kind):
    """Any number of points."""

    columns = ("length",)

    def check(self, given):
        try:
            return tuple((float(x), float(y)) for x, y in given)
        except (TypeError, ValueError):
            raise InputError(f"expected a list of points, got {given!r}") from None

    def numbers(self, value):
        return [sum(map(math.dist, value, value[1:]))]
'''
BODY = """
class Courier:
    def __init__(self, rng):
        self.rng, self.steps, self.done, self.success = rng, 0, False, 1

    def observe(self):
        self.far = self.rng.random() < 0.5
        stride = self.rng.uniform(*((3, 4) if self.far else (0, 0.5)))
        return {"route": [[stride * n, 0] for n in range(self.rng.integers(2, 5))]}

    def act(self, action):
        self.steps += 1
        self.done, self.success = self.steps == 5, self.success * (self.far == (action == "drive"))


def teacher(state):
    return "drive" if state["route"][-1][0] > 2 else "walk"
"""
SESSION = """
domain: python
options: {body: "courier.py:Courier"}
script: {function: "courier.py:teacher"}
task: {name: errand, features: [{name: route, type: route}], actions: [walk, drive]}
"""


def test_it_is_taught_over_dds_stored_exported_and_frozen(tmp_path, domain):
    (tmp_path / "route-1.dist-info").mkdir()
    for name, text in {
        "route.py": KIND,
        "route-1.dist-info/METADATA": "Name: route\nVersion: 1\n",
        "route-1.dist-info/entry_points.txt": "[cba.kinds]\nroute = route:Route\n",
        "courier.py": BODY,
        "session.yaml": SESSION,
    }.items():
        (tmp_path / name).write_text(text)

    def output(*command):
        # A colcon build is itself found through this variable.
        paths = filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])
        variables = environment(domain) | {"PYTHONPATH": os.pathsep.join(paths)}
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    run = output(
        CBA, "run", "session.yaml", "--teacher", "scripted", "--speed", "500", "--out", "out", "--json"
    )
    assert json.loads(run)["success"] >= 0.95
    output(CBA, "export", "out", "lessons.csv")
    assert '"[[0.0, 0.0], [' in (tmp_path / "lessons.csv").read_text()
    output(CBA, "import", "copy", "lessons.csv", "--session", "session.yaml")
    output(CBA, "freeze", "copy", "policy.json")
    assert "model" in json.loads((tmp_path / "policy.json").read_text())["policies"]["errand"]
    decide = "print(*load_frozen('policy.json')['errand'].predict([[[[0, 0], [0, 9]]], [[[5, 5]]]]))"
    assert (
        output(sys.executable, "-c", f"from cba_core.frozen import load_frozen; {decide}") == "drive walk\n"
    )


class Colour(Kind):
    columns = ("red", "green", "blue")

    def check(self, given):
        if not re.fullmatch("#[0-9a-fA-F]{6}", str(given)):
            raise InputError(f"expected #rrggbb, got {given!r}")
        return given.lower()

    def numbers(self, value):
        return list(bytes.fromhex(value[1:]))


@pytest.fixture
def paint(monkeypatch):
    monkeypatch.setattr(plugins, "load", lambda group, name: Colour)
    return Feature("paint", type="colour")


@pytest.mark.parametrize(("word", "said"), [("red", "expected #rrggbb"), ("#FF0000", "held as '#ff0000'")])
def test_a_rule_on_a_word_that_it_never_holds_is_refused(paint, word, said):
    with pytest.raises(InputError, match=said):
        Task([paint], ["go"], rules=[Rule(f"paint == {word!r}", never="go")])


def test_a_test_covers_only_the_values_that_it_met(paint):
    task = Task([paint], ["go"], rules=[Rule("paint == '#00ff00'", never="go")])
    region = Region.around(task, [("#ff0000",), ("#f00000",)])
    assert region.contains(task, [("#ff0000",), ("#0000ff",)]) == [True, False]
