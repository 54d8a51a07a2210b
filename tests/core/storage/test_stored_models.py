"""A model's parts are stored under tags and versions."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cba_core import Action, Feature, InputError, Parameter, Task
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.stored import STORED
from cba_core.storage.plain_data import NotPlain, from_plain, to_plain

FIXTURES = Path(__file__).parents[2] / "fixtures"
X, HEADING = Feature("x", -1, 1), Feature("heading", -180, 180, unit="deg")
LIST = Task([X, Feature("balls", each=[X, HEADING], most=3)], ["left", "right"])
VALUES = Task([X, HEADING], [Action("drive", [Parameter("steer", -1, 1)])])
PICTURES = Task([X, Feature("view", image=True)], ["left", "right"])
WHOLE = {
    "objects": (LIST, "default", {}),
    "a list with a gate": (LIST, "default", {"gate": "doubt"}),
    "a list with svm": (LIST, "svm", {}),
    "values": (VALUES, "default", {}),
    "bins": (VALUES, "bins", {}),
    **{model: (VALUES, "regression", {"model": model}) for model in ("gp", "trees", "network")},
}


def fitted(task, method, options, count=12):
    """Return a model, and some states that it was not taught."""
    rng = np.random.default_rng(0)

    def state():
        values = {
            "x": rng.uniform(-1, 1),
            "heading": rng.uniform(-180, 180),
            "balls": rng.uniform(-1, 1, (rng.integers(3), 2)),
            "view": rng.integers(256, size=(24, 32, 3), dtype=np.uint8),
        }
        return task.check_state([values[name] for name in task.names])

    def answer(x):
        return f"drive(steer={x / 2})" if task.parameters else "left" if x < 0 else "right"

    states = [state() for _ in range(2 * count)]
    lessons = [Lesson(one, answer(one[0])) for one in states[:count]]
    return make_method(method, task, 0, options).fit(lessons), states[count:]


def assert_stored_whole(model, states):
    loaded = from_plain(json.loads(json.dumps(to_plain(model))))
    for before, after in ((model.decide(one, 0.5), loaded.decide(one, 0.5)) for one in states):
        assert (after.action, after.reason) == (before.action, before.reason)
        assert after.parameters == pytest.approx(before.parameters)
        assert after.confidence == pytest.approx(before.confidence)


@pytest.mark.parametrize("case", WHOLE)
def test_a_packaged_method_is_stored_whole(case):
    assert_stored_whole(*fitted(*WHOLE[case]))


def test_pictures_with_the_committee_are_stored_whole():
    pytest.importorskip("huggingface_hub")
    assert_stored_whole(*fitted(PICTURES, "default", {"model": "committee"}, count=3))


def test_a_stored_model_decides_with_numpy_alone():
    models = [(to_plain(model), states[0]) for model, states in (fitted(*case) for case in WHOLE.values())]
    code = """
import json, sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn"]))
from cba_core.storage.plain_data import from_plain
print(*(model.decide(state, 0.5).action for model, state in from_plain(json.load(sys.stdin))))"""
    printed = subprocess.check_output([sys.executable, "-c", code], input=json.dumps(models), text=True)
    assert printed.split() == [from_plain(model).decide(state, 0.5).action for model, state in models]


def test_a_model_that_holds_code_is_not_stored():
    with pytest.raises(NotPlain):
        to_plain(fitted(LIST, "sklearn", {})[0])


def test_a_part_does_not_change_its_fields_without_a_new_version():
    """After adding a tag or an upgrade to the table, add its line to the fixture. Never change a line there."""
    recorded = json.loads((FIXTURES / "stored_fields.json").read_text())
    now = {f"{stored.tag} {stored.version}": list(stored.fields) for stored in STORED}
    assert now == {key: recorded.get(key) for key in now}
    assert {key.split()[0] for key in recorded} == {stored.tag for stored in STORED}


def test_the_released_files_hold_every_old_name_and_no_other():
    texts = [file.read_text() for file in FIXTURES.glob("*/*.json")]
    held = {name for text in texts for name in re.findall(r'"class": "(\w+)"', text)}
    assert sorted(held) == sorted(stored.old_name for stored in STORED if stored.old_name)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"tag": "subprocess.Popen", "version": 1, "fields": {}}, "part called 'subprocess.Popen'"),
        ({"class": "Popen"}, "part called 'Popen'"),
        ({"tag": "gate.confidence", "version": 2, "fields": {}}, "version 2 of .* upgrade cba"),
    ],
)
def test_an_unknown_part_is_refused_by_name(part, message):
    with pytest.raises(InputError, match=message):
        from_plain(part)
