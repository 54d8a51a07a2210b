import json

import pytest

from cba_core import InputError
from cba_core.config.session_file import load_session
from cba_core.frozen import load_frozen
from cba_core.sim.offline import OfflineSession
from cba_core.storage.store import Store
from support.command import cba


@pytest.fixture
def starter(tmp_path):
    assert cba("init", tmp_path).status == 0
    return tmp_path


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frozen")
    cba("init", folder)
    with Store.write(folder / "out") as store:
        assert OfflineSession(load_session(folder / "session.yaml", {"teacher": "scripted"}), store).run()[
            "converged"
        ]
    assert cba("freeze", folder / "out", folder / "policy.json").status == 0
    return folder / "policy.json"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_init_overwrites_nothing(starter):
    (starter / "body.py").write_text("mine")
    assert (cba("init", starter).status, (starter / "body.py").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (
            "session.yaml",
            ":Courier",
            ":Curier",
            "options.body: body.py: unknown name 'Curier'; did you mean 'Courier'?",
        ),
        ("body.py", '"door": self.door, ', "", "expected the feature 'door'"),
        ("body.py", '"door": self.door', '"door": 1', "door: unknown category 1"),
        ("body.py", "abs(self.to_door)", "1 / 0", "ZeroDivisionError"),
        ("teacher.py", '"right" if state["to_door"] > 0 else "left"', '"rihgt"', "did you mean 'right'?"),
    ],
)
def test_check_finds_faults_in_the_users_code(starter, file, old, new, said):
    assert cba("check", starter / "session.yaml", "--act").status == 0
    edit(starter / file, old, new)
    result = cba("check", starter / "session.yaml", "--act")
    assert result.status == 2
    assert said in result.err


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("{id: Pendulum-v1}", "does not say what a success is"),
        ("{id: CartPol-v1}", "CartPole"),
        ("{id: Blackjack-v1}", "options.solved_at"),
        ("{id: Blackjack-v1, solved_at: 1}", "x0, x1, x2 to 0 [0], 1 [1]"),
        ("{id: FrozenLake-v1}", "from x0 to 0"),
    ],
)
def test_gymnasium_environments_describe_their_own_task(tmp_path, options, said):
    pytest.importorskip("gymnasium")
    (tmp_path / "s.yaml").write_text(f"domain: gymnasium\noptions: {options}")
    result = cba("check", tmp_path / "s.yaml")
    assert said in result.out + result.err


def test_a_frozen_policy_decides_as_it_was_taught(frozen):
    policy = load_frozen(frozen)["delivery"]
    assert policy.predict([[3.0, "open", 0, 0], [-3.0, "open", 0, 0]]) == ["right", "left"]
    assert policy.decide([500.0, "open", 0, 0]).ask


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda data: (data.update(method="svm"), data["policies"]["delivery"].pop("model")),
            "no longer makes",
        ),
        (lambda data: data.update(format=99), "newer cba"),
        (lambda data: data["policies"]["delivery"].update(checks=[]), "no recorded decisions"),
        (lambda data: data.pop("policies"), "damaged"),
    ],
)
def test_a_frozen_policy_that_would_act_differently_is_not_run(frozen, tmp_path, change, said):
    data = json.loads(frozen.read_text())
    change(data)
    (tmp_path / "p.json").write_text(json.dumps(data))
    with pytest.raises(InputError, match=said):
        load_frozen(tmp_path / "p.json")


def test_a_policy_frozen_for_another_task_is_not_run(frozen, starter):
    edit(starter / "session.yaml", "unit: m", "unit: cm")
    result = cba("run", starter / "session.yaml", "--frozen", frozen, "--out", starter / "out")
    assert result.status == 2
    assert "frozen for another task" in result.err
