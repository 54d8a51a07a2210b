"""The contract of `Learner`, which every method keeps."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

from cba_core import Feature, InputError, Learner, Task

METHODS = ("default", "svm", "gmm", "ensemble", "sklearn")
TASK = Task([Feature("front", low=0, high=5), Feature("lane", categories=[0, 1, 2])], ["forward", "left"])
BARE = Task([Feature("x"), Feature("y")], ["a", "b", "c"])


def taught(method, task=BARE, count=40, **settings):
    learner = Learner(task, method, **settings)
    for x, y in np.random.default_rng(0).uniform(0, 1, (count, 2)):
        learner.demonstrate([x, y], "a" if x < 0.5 else "b")
    return learner


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    def test_asks_before_any_demonstration(self, method):
        learner = Learner(TASK, method)
        decision = learner.decide([0.8, 1])
        assert (decision.action, decision.ask, decision.reason) == (None, True, "untaught")
        assert learner.predict([[0.8, 1]]) == [None]

    def test_learns_from_one_demonstration(self, method):
        learner = Learner(TASK, method)
        learner.demonstrate([0.8, 1], "left")
        assert learner.decide([0.8, 1]).action == "left"
        assert learner.decide([4.9, 0]).ask

    def test_acts_alone_where_it_was_taught(self, method):
        learner = taught(method)
        decisions = [learner.decide([x, 0.5]) for x in (0.15, 0.85)]
        assert [(d.action, d.ask) for d in decisions] == [("a", False), ("b", False)]
        assert learner.predict([[0.15, 0.5], [0.85, 0.5]]) == ["a", "b"]

    @pytest.mark.parametrize("far", [[40, 0.5], [-40, 0.5], [0.1, 40], [1e30, -1e30]])
    def test_asks_far_from_all_it_was_shown(self, method, far):
        decision = taught(method, autonomy=1).decide(far)
        assert (decision.ask, decision.reason) == (True, "unfamiliar")
        assert 0 <= decision.confidence <= 1

    @pytest.mark.filterwarnings("error")
    def test_survives_constant_features_and_contradictions(self, method):
        learner = Learner(BARE, method)
        for action in "abababcaaaaa":
            learner.demonstrate([3, 0], action)
            decision = learner.decide([3, 0])
            assert decision.action in BARE.actions
            assert math.isfinite(decision.confidence)
        assert learner.decide([300, 0]).ask

    @pytest.mark.filterwarnings("error")
    @pytest.mark.parametrize("scale", [1e-9, 1e29])
    def test_units_do_not_matter(self, method, scale):
        learner = Learner(BARE, method)
        for x, y in np.random.default_rng(0).uniform(0, 1, (30, 2)):
            learner.demonstrate([x * scale, y], "a" if x < 0.5 else "b")
        assert learner.predict([[0.1 * scale, 0.5], [0.9 * scale, 0.5]]) == ["a", "b"]

    def test_a_policy_depends_only_on_its_lessons(self, method):
        stepwise, at_once = Learner(BARE, method, seed=3), Learner(BARE, method, seed=3)
        rng = np.random.default_rng(1)
        for state in rng.uniform(0, 1, (21, 2)):
            for learner in (stepwise, at_once):
                learner.demonstrate(state, "abc"[int(1.5 * state.sum())])
            stepwise.predict([state])
        stepwise.correct([0.5, 0.5], "a")
        stepwise.predict([[0, 0]])
        stepwise.undo()
        probes = rng.uniform(0, 1, (20, 2))
        assert [stepwise.decide(p) for p in probes] == [at_once.decide(p) for p in probes]
        assert stepwise.predict(probes) == [at_once.decide(p).action for p in probes]

    def test_can_go_to_another_process(self, method):
        learner = taught(method)
        decision = learner.decide([0.4, 0.5])
        copy = pickle.loads(pickle.dumps(learner))
        assert copy.decide([0.4, 0.5]) == decision
        copy.correct([0.4, 0.5], "c")
        assert copy.decide([0.4, 0.5]) != decision

    def test_more_autonomy_means_fewer_requests(self, method):
        learner, requests = taught(method, count=12), []
        for learner.autonomy in (0, 0.5, 1):
            states = np.random.default_rng(2).uniform(-0.7, 1.7, (100, 2))
            requests.append(sum(learner.decide(state).ask for state in states))
        assert requests[0] > requests[1] > requests[2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda learner: learner.decide([1]), "expected a state of 2 values"),
        (lambda learner: learner.decide([math.nan, 1]), "front: expected a finite number"),
        (lambda learner: learner.demonstrate([1, 7], "left"), "lane: unknown category"),
        (lambda learner: learner.correct([1, 1], "lfet"), "did you mean 'left'"),
        (lambda learner: learner.predict([1, 1]), "expected a state as a list"),
        (lambda learner: learner.undo(), "no input to undo"),
        (lambda learner: setattr(learner, "autonomy", 2), "autonomy: expected a number from 0 to 1"),
    ],
)
def test_bad_input_is_explained_and_teaches_nothing(call, message):
    learner = Learner(TASK)
    with pytest.raises(InputError, match=message):
        call(learner)
    assert learner.lessons == ()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "svn"}, "did you mean 'svm'"),
        ({"seed": -1}, "seed"),
        ({"method": "svm", "options": {"c": 0}}, "c: expected a number above 0"),
        ({"method": "gmm", "options": {"threshold": 1}}, "threshold"),
        ({"options": {"members": ["tress"]}}, "did you mean 'trees'"),
        ({"method": "sklearn", "options": {"classifier": "os.system"}}, "unknown classifier"),
        ({"method": "sklearn", "options": {"parameters": {"C": -1}}}, "'C' parameter"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        Learner(TASK, **settings)


@pytest.mark.parametrize("classifier", ["KNeighborsClassifier", "sklearn.svm.LinearSVC", "GaussianNB"])
def test_any_scikit_learn_classifier_works_from_the_first_lesson(classifier):
    learner = Learner(BARE, "sklearn", options={"classifier": classifier})
    for x in np.random.default_rng(0).uniform(0, 1, 16):
        learner.demonstrate([x, x], "a" if x < 0.5 else "b")
        decision = learner.decide([x, x])
        assert decision.action in ("a", "b") or (decision.ask, decision.reason) == (True, "untaught")
    assert learner.predict([[0.05, 0.05], [0.95, 0.95]]) == ["a", "b"]


def test_steps_taken_alone_are_credited_to_the_next_input():
    learner = taught("svm")
    for _ in range(5):
        learner.decide([0.1, 0.5])
    learner.decide([90, 90])
    learner.correct([0.1, 0.5], "c")
    learner.demonstrate([0.2, 0.5], "c")
    assert [(lesson.correction, lesson.uncorrected) for lesson in learner.lessons[-2:]] == [
        (True, 5),
        (False, 0),
    ]


def test_the_core_loads_neither_ros_nor_scikit_learn():
    code = "import sys, cba_core; print(sorted({'rclpy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
