"""Takes every kind of value, in every place where it may stand, through every path."""

import importlib
import json
import math
import pkgutil
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pytest

from cba_core import Action, Feature, InputError, Parameter, Rule, Task, kinds
from cba_core.frozen import freeze, load_frozen
from cba_core.kinds.kind import Kind
from cba_core.methods.region import Region
from cba_core.robot.noise import Noise
from cba_core.storage.compatibility import changed_meaning
from cba_core.storage.conversion import Conversion
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.exporting import export_demonstrations
from cba_core.storage.import_export import Source
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task.episode import Episode
from support.seats import Bench, asking


@dataclass(frozen=True)
class Case:
    """A declaration, with a `value`, one `near` it, one `far` from it, and one that is `bad`."""

    declared: dict[str, Any]
    value: Any
    near: Any
    far: Any
    bad: Any
    shown: str
    holds: str  # This is true of `value` and not of `far`. It is empty if an expression cannot use the kind.
    senseless: str
    rescaled: dict[str, Any] = field(default_factory=dict)  # With this, the same numbers mean something else.
    factor: float = 1.0

    @property
    def feature(self):
        return Feature("it", **self.declared)

    def in_a_list(self):
        def listed(declared):
            return {"each": [Feature("x", 0, 9), Feature("it", **declared)], "most": 2}

        values = [[[1, 0 if one is None else one]] for one in (self.value, self.near, self.far, self.bad)]
        texts = [f"any({text.format('o.it')} for o in {{}})" for text in (self.holds, self.senseless)]
        return Case(listed(self.declared), *values, self.shown, *texts, listed(self.declared | self.rescaled))


NORTHING = {"low": 5411000, "high": 5412000, "tolerance": 0.1, "unit": "m"}
TURN = {"low": -math.pi, "high": math.pi, "unit": "rad"}
DARK, LIGHT = (np.full((8, 8, 3), shade, np.uint8) for shade in (20, 230))
PLAIN = {
    "number": Case(
        *(NORTHING, 5411004.4, 5411004.45, 5411005.4, math.inf, "5411004.4", "{} < 5411005", "{} < 5"),
        *({"low": 5411, "high": 5412, "tolerance": 1e-4, "unit": "km"}, 1e-3),
    ),
    "angle": Case(
        *(TURN, 3.1, -3.13, 1.0, math.nan, "178°", "abs({} - -3) < 0.3", "{} > 90"),
        *({"low": -180, "high": 180, "unit": "deg"}, math.degrees(1)),
    ),
    "unseen": Case(
        {"high": 99, "unseen": -1}, -1, -1, -0.9, "x", "not seen", "not seen({})", "{} == -1", {"unseen": -2}
    ),
    "word": Case(
        *(
            {"categories": ["person", "box"]},
            "box",
            "box",
            "person",
            "Boxx",
            "box",
            "{} == 'box'",
            "{} == 'Box'",
        ),
        {"categories": ["crate", "person"]},
    ),
    "code": Case(
        {"categories": [2, 4], "unit": "m"}, 4, 4, 2, 3, "4 m", "{} in [4]", "{} in [3]", {"unit": "cm"}
    ),
}
CASES = PLAIN | {f"{name} in a list": case.in_a_list() for name, case in PLAIN.items()}
CASES["picture"] = Case(
    {"image": True}, DARK, DARK + 2, LIGHT, 3, "a picture", "", "{} > 1", {"image": False}
)
CASES["point"] = Case(
    *({"point": 3}, [0.1, 0.6, 0], [0.11, 0.6, 0], [0.1, 0.7, 0], [0.1, 0.6], "0.1, 0.6, 0 m"),
    *("{}.y < 0.65", "{} < 1", {"unit": "mm"}),
)
CASES["pose"] = Case(
    *(
        {"point": 2, "orientation": "yaw"},
        [1, 2, 3.1],
        [1, 2, -3.13],
        [1, 2, 1],
        [1, 2],
        "1, 2 m, turned 178°",
    ),
    *("abs({}.yaw - 3) < 0.3", "{}.z < 1", {"unit": "cm"}),
)
NUMBERS = {name: PLAIN[name] for name in ("number", "angle")}
BOUNDS = {"low": [-1, -1, 0], "high": [1, 1, 1]}
ROWS = [[0.3, 0.4], [0.1, 0.2]]
VALUES = NUMBERS | {
    "word": PLAIN["word"],
    "code": PLAIN["code"],
    "place": replace(CASES["point"], declared={"point": 3} | BOUNDS, bad=[0, 0, -0.01]),
    "object": Case({"of": "things"}, 1, 1, 0, 2, "x 0.1, y 0.2", "{}.x < 0.2", "{}.z < 1", {"of": "others"}),
}
every_feature = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
every_number = pytest.mark.parametrize("case", NUMBERS.values(), ids=NUMBERS)
every_value = pytest.mark.parametrize("case", VALUES.values(), ids=VALUES)


def sensing(case, **more):
    return Task([replace(case.feature, **more.pop("changes", {}))], ["yes", "no"], **more)


def acting(case, rules=(), **changes):
    lists = [Feature(name, each=[Feature("x"), Feature("y")]) for name in ("things", "others")]
    features = [Feature("x"), *lists] if "of" in case.declared else [Feature("x")]
    return Task(features, [Action("go", [Parameter("it", **case.declared | changes)])], rules=rules)


def state_of(task):
    return [0, ROWS, ROWS][: len(task.features)]


def going(task, value):
    return task.check_action("go", {"it": value}, state_of(task))


def store_of(task, *lessons):
    store = Store.in_memory()
    store.set_tasks({"task": task})
    store.set(
        robots={"r": "task"}, recipe={"method": "default", "method_options": {}, "seed": 0, "autonomy": 0.5}
    )
    for at, (value, choice) in enumerate(lessons, 1):
        store.append(
            Demonstration(
                revision=at,
                input_id=str(at),
                policy="task",
                robot="r",
                ref=str(at),
                state=task.check_state([value, ROWS, ROWS][: len(task.features)]),
                action=choice,
            )
        )
    return store


def taught(case):
    return store_of(sensing(case), *[(case.value, "yes"), (case.far, "no")] * 3)


def taught_value(case):
    return store_of(task := acting(case), (0, going(task, case.value)))


def saved(store, path):
    """Write a store as the CSV file or the frozen policy that the path names."""
    with path.open("w", newline="") as file:
        export_demonstrations(store, file) if path.suffix == ".csv" else json.dump(freeze(store), file)
    return path


def imported(path, task, **derive):
    store = store_of(task)
    Source(path, {"task": task}, {}, conversion=Conversion([task], {}, derive)).add_to(store, Log())
    return store.entries()


def packaged_kinds(base=Kind):
    for module in pkgutil.iter_modules(kinds.__path__):
        importlib.import_module(f"{kinds.__name__}.{module.name}")
    own = {kind for kind in base.__subclasses__() if kind.__module__.startswith("cba_")}
    return own.union(*map(packaged_kinds, own))


def test_the_table_has_every_kind_in_every_place_where_it_may_stand():
    features = [case.feature for case in CASES.values()]
    values = {type(acting(case).parameters["go"][0].kind) for case in VALUES.values()}
    assert {type(feature.kind) for feature in features} | values == packaged_kinds()
    numeric = {kind for kind in packaged_kinds() if kind.numeric}
    assert {type(feature.each[-1].kind) for feature in features if feature.each} == numeric
    words = set(Parameter.__dataclass_fields__)
    assert values >= {type(case.feature.kind) for case in CASES.values() if set(case.declared) <= words}


@every_feature
def test_a_bad_value_is_refused_by_name(case):
    with pytest.raises(InputError, match=r"^it: "):
        sensing(case).check_state([case.bad])


@every_feature
def test_a_senseless_rule_or_episode_is_refused(case):
    with pytest.raises(InputError, match="rules: "):
        sensing(case, rules=[Rule(case.senseless.format("it"), never="yes")])
    with pytest.raises(InputError, match=r"episode\.success: "):
        Episode(success=case.senseless.format("it")).check(sensing(case), ["info"])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.holds])
def test_a_rule_and_an_episode_see_the_same(name):
    case = CASES[name]
    task = sensing(case, rules=[Rule(text := case.holds.format("it"), never="yes")])
    states = task.check_states([[case.value], [case.far]])
    assert [bool(task.forbids(state, "yes")) for state in states] == [True, False]
    assert [Episode(success=text).judge([task.known(state)], 0) is not None for state in states] == [
        True,
        False,
    ]


@every_feature
def test_the_same_world(case):
    task = sensing(case)
    for other, same in ((case.near, True), (case.far, False)):
        for then, now in ((case.value, other), (other, case.value)):
            assert Noise(task).explains(task.check_state([then]), {"it": case.feature.encode(now)}) == same


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.feature.image])
def test_a_ready_policy_is_bold_only_near_what_it_has_met(name):
    case = CASES[name]
    task = sensing(case)
    met, far = task.check_states([[case.value], [case.near]]), task.check_state([case.far])
    assert Region.around(task, met).contains(task, [*met, far]) == [True, True, False]


@every_feature
def test_the_digest_follows_meaning_and_not_wording(case):
    meaning = json.dumps(sensing(case).meaning())
    assert json.dumps(sensing(case, goal="Win", changes={"label": "It"}).meaning()) == meaning
    assert json.dumps(sensing(case, changes=case.rescaled).meaning()) != meaning


@every_feature
def test_another_scale_is_not_resumed_or_deployed(case):
    stored = Task.from_dict(json.loads(json.dumps(sensing(case).to_dict())))
    assert not changed_meaning(stored, sensing(case))
    assert "'it'" in changed_meaning(stored, sensing(case, changes=case.rescaled))


@every_feature
def test_an_export_is_imported_whole(case, tmp_path):
    store = taught(case)
    again = imported(saved(store, tmp_path / "lessons.csv"), sensing(case))
    assert [(one.state, one.action) for one in again] == [(one.state, one.action) for one in store.entries()]


# An export says its units, but not which number stood for "not seen".
@pytest.mark.parametrize("name", [name for name in CASES if "unseen" not in name])
def test_an_export_on_another_scale_is_refused(name, tmp_path):
    case = CASES[name]
    with pytest.raises(InputError, match="it"):
        imported(saved(taught(case), tmp_path / "lessons.csv"), sensing(case, changes=case.rescaled))


@every_feature
def test_a_frozen_policy_decides_as_taught_and_is_refused_on_another_scale(case, tmp_path):
    if case.feature.image:
        pytest.importorskip("huggingface_hub")
    path = saved(taught(case), tmp_path / "policy.json")
    assert load_frozen(path)["task"].predict([[case.value], [case.far]]) == ["yes", "no"]
    with pytest.raises(InputError, match="it"):
        imported(path, sensing(case, changes=case.rescaled))


@every_feature
def test_the_screen_shows_it(case):
    task = sensing(case)
    screen = Bench(task, queue=(asking(1, state=task.check_state([case.value]), suggestion="yes"),)).screen
    if case.feature.image:
        assert screen["pictures"][0]["uri"].startswith("data:image/")
    else:
        assert case.shown in screen["senses"]["rows"][0]["texts"][0]


@every_value
def test_a_bad_parameter_is_refused_by_name(case):
    with pytest.raises(InputError, match="go: it: "):
        going(acting(case), case.bad)


@every_value
def test_parameters_agree_by_their_kind(case):
    task = acting(case)
    value, near, far = (going(task, x) for x in (case.value, case.near, case.far))
    assert task.agree(value, near) and not task.agree(value, far)


@every_value
def test_a_parameter_is_part_of_the_meaning(case):
    assert (
        acting(case).meaning()
        == acting(case, label="It").meaning()
        != acting(case, **case.rescaled).meaning()
    )
    assert "the parameters of 'go'" in changed_meaning(acting(case), acting(case, **case.rescaled))


@every_value
def test_a_choice_is_the_same_after_it_was_text(case):
    task = acting(case)
    choice = going(task, case.value)
    assert task.choice(str(choice)).values == choice.values
    assert task.values_given(choice, state_of(task)) == {"it": case.value}


@every_value
def test_a_rule_can_speak_of_a_parameter(case):
    task = acting(case, [Rule(case.holds.format("it"), never="go")])
    state = task.check_state(state_of(task))
    barred = [
        bool(task.forbids(state, one)) for one in (going(task, case.value), going(task, case.far), "go")
    ]
    assert barred == [True, False, False]
    with pytest.raises(InputError, match="rules: "):
        acting(case, [Rule(case.senseless.format("it"), never="go")])


@every_value
def test_a_parameter_is_exported_and_imported_whole(case, tmp_path):
    store = taught_value(case)
    [again] = imported(saved(store, tmp_path / "lessons.csv"), acting(case))
    assert again.action == store.entries()[0].action


@every_number
@pytest.mark.parametrize("file", ["lessons.csv", "policy.json"])
def test_a_parameter_is_converted_to_another_unit(case, file, tmp_path):
    task = acting(case, **case.rescaled)
    [entry] = imported(saved(taught_value(case), tmp_path / file), task)
    assert task.choice(entry.action).values["it"] == pytest.approx(case.value * case.factor, rel=1e-12)


@every_number
def test_a_parameter_in_an_unknown_unit_is_refused_until_it_is_derived(case, tmp_path):
    path, task = saved(taught_value(case), tmp_path / "policy.json"), acting(case, unit="ticks")
    with pytest.raises(InputError, match=r'--derive "go\.it='):
        imported(path, task)
    assert task.choice(imported(path, task, **{"go.it": "it - 1"})[0].action).values["it"] == pytest.approx(
        case.value - 1
    )


@every_value
def test_a_frozen_policy_gives_the_parameter_that_was_taught(case, tmp_path):
    decision = load_frozen(saved(taught_value(case), tmp_path / "policy.json"))["task"].decide(
        state_of(acting(case))
    )
    assert decision.parameters["it"] == pytest.approx(case.value, abs=0.05)


@every_number
def test_a_slider_shows_and_reaches_a_parameter(case):
    task = acting(case)
    [row] = Bench(task, queue=(asking(1, suggestion=f"go(it={case.value})"),)).screen["values"]["rows"]
    assert row["text"] == f"{case.value} {case.declared['unit']}"
    assert row["step"] < task.parameters["go"][0].tolerance


@pytest.mark.parametrize(
    ("name", "formula", "new", "state"),
    [
        ("unseen", "sqrt(it + 4.9)", {"unseen": -2}, [-2, 2]),
        ("unseen in a list", "[[o.x, o.it * 10] for o in it]", None, [((1, -2),), ((1, -9),)]),
    ],
)
def test_what_was_unseen_stays_unseen_when_it_is_derived(name, formula, new, state, tmp_path):
    case = CASES[name]
    entries = imported(
        saved(taught(case), tmp_path / "p.json"), sensing(case, changes=new or case.rescaled), it=formula
    )
    assert [entry.state[0] for entry in entries[:2]] == state


def test_a_stated_rule_is_not_carried_onto_another_scale():
    case = PLAIN["number"]
    new = sensing(case, changes=case.rescaled)
    with pytest.raises(InputError, match="'it' has been converted"):
        Conversion([new], {}, {"it": "it / 1000"}).check_carries(
            Rule("it > 5411.5", never="no"), new, sensing(case)
        )


def test_a_derivation_runs_no_code():
    with pytest.raises(InputError, match="not allowed"):
        Conversion([sensing(PLAIN["number"])], {}, {"it": "().__class__.__subclasses__()"})
