"""A frozen file holds its fitted model."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cba_core import Feature, InputError, Task
from cba_core.enums import Reason
from cba_core.frozen import FrozenModel, load_frozen
from cba_core.method import Context, Lesson
from cba_core.methods.chain import make_method
from support.command import cba

FIXTURES = Path(__file__).parents[1] / "fixtures"
PLAIN = ("default", "svm", "gmm", "ensemble")
RELEASED = json.loads((FIXTURES / "format2" / "policy.json").read_text())


def converted(tmp_path, **changes):
    (tmp_path / "old.json").write_text(json.dumps(RELEASED | changes))
    run = cba("convert", tmp_path / "old.json", tmp_path / "new.json", "--json")
    assert run.status == 0, run.err
    return tmp_path / "new.json", json.loads(run.out)


@pytest.mark.parametrize("method", [*PLAIN, "sklearn"])
def test_the_file_decides_as_the_model_that_was_fitted(tmp_path, method):
    frozen = load_frozen(converted(tmp_path, method=method)[0])["line"]
    policy = RELEASED["policies"]["line"]
    lessons = [Lesson(tuple(state), *rest) for state, *rest in policy["lessons"]]
    model = make_method(method, frozen.task, RELEASED["seed"]).fit(lessons)
    states = [(x, 0.0, 1.0) for x in np.linspace(-5, 15, 50).tolist()]
    assert [frozen.decide(s) for s in states] == [model.decide(s, policy["autonomy"]) for s in states]


def test_deciding_needs_only_numpy(tmp_path):
    files = [str(converted(tmp_path, method=method)[0].rename(tmp_path / method)) for method in PLAIN]
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "rclpy", "jsonschema", "ruamel", "joblib"]))
from cba_core.frozen import load_frozen
print(*(load_frozen(file)["line"].decide([0.5, "down", 0]).action for file in {files}))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["left"] * 4


def test_an_old_file_that_decides_otherwise_is_refused_until_it_is_converted(tmp_path):
    new, report = converted(tmp_path, method="gmm")
    old = tmp_path / "old.json"
    with pytest.raises(
        InputError, match=f"no longer makes {len(report['changes'])} of its 400 .* `cba convert`"
    ):
        load_frozen(old)
    change = report["changes"][0]
    decision = load_frozen(new)["line"].decide(change["state"])
    assert [decision.action, decision.ask] == change["after"] != change["before"]
    before = old.read_bytes()
    assert (cba("convert", old, old).status, old.read_bytes()) == (2, before)
    assert "Decisions that differ" in cba("convert", old, new).out


@pytest.mark.parametrize(
    "damage",
    [
        ('"default.predictor"', '"subprocess.Popen"'),
        ('"<f8"', '"|O"'),
        ('"shape": [', '"shape": [3, '),
        ('"bar": 0.', '"bar": -0.'),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    file, _ = converted(tmp_path, method="default")
    file.write_text(file.read_text().replace(*damage))
    with pytest.raises(InputError, match=r"damaged|no longer makes"):
        load_frozen(file)


def test_circling_is_seen_whatever_the_order_of_the_features():
    features = [Feature("x", 0, 1), Feature("y", 0, 100)]
    task, turned = Task(features, ["left", "right"]), Task(features[::-1], ["left", "right"])
    lessons = [Lesson((x, 50.0), "left" if x < 0.5 else "right") for x in (0.0, 0.12, 0.24, 0.76, 0.88, 1.0)]
    model = FrozenModel(task, make_method("default", task, 0).fit(lessons), 0.5)

    def reason(model, order):
        loop = [((0.18, 50.0)[order], "left"), ((0.82, 50.0)[order], "right")] * 6
        return model.decide_all([loop[0][0]], 0.5, [Context(loop)])[0].reason

    assert (
        reason(model, slice(None))
        == reason(model.ordered_as(turned), slice(None, None, -1))
        == Reason.CIRCLING
    )
