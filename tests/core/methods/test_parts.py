"""Any gate on any model."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

import cba_core
from cba_core import Feature, InputError, Learner, Task
from cba_core.errors import Failure
from cba_core.methods.parts import GATES, MODELS
from cba_core.plugins import Reference

TASK = Task([Feature("x", 0, 1), Feature("y", 0, 1)], ["a", "b", "c"])
STATES = np.random.default_rng(0).uniform(0, 1, (40, 2))


def taught(method="default", **options):
    learner = Learner(TASK, method, options=options)
    for state in STATES:
        learner.demonstrate(state, "ab"[int(state[0] > 0.5)])
    return learner


def margin(moment, below=0.2):
    best, second, *_ = moment.probabilities.values()
    return best - second < below


@pytest.mark.parametrize("model", [*MODELS, "GaussianNB", GaussianNB()], ids=str)
def test_a_gate_changes_when_a_model_asks_and_never_what_it_does(model):
    probes = np.random.default_rng(1).uniform(0.1, 0.9, (30, 2))
    learners = [taught(model=model, gate=gate) for gate in (*GATES, margin)]
    decisions = [[learner.decide(probe) for probe in probes] for learner in learners]
    assert len({tuple((d.action, d.confidence) for d in row) for row in decisions}) == 1
    assert all(not all(d.ask for d in row) for row in decisions)
    assert learners[0].predict([[0.1, 0.5], [0.9, 0.5]]) == ["a", "b"]


def test_a_gate_gets_its_options_and_the_recent_steps():
    def thrice(moment, times=2):
        return [action for _, action in moment.recent[-times:]] == ["c"] * times and "stuck"

    learner = taught(gate=thrice, times=3)
    reasons = []
    for _ in range(4):
        reasons.append(learner.decide([0.9, 0.9]).reason)
        learner.demonstrate([0.9, 0.9], "c")
    assert reasons[-1] == "stuck"
    assert reasons[0] == "confident"


def test_only_a_reference_runs_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def always(moment): return True")
    assert taught(gate=Reference.within(tmp_path, "mine.py:always")).decide([0.1, 0.5]).reason == "unsure"
    for part in ("gate", "model"):
        with pytest.raises(InputError, match="unknown"):
            taught(**{part: f"{tmp_path}/mine.py:always"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gate": lambda moment: None}, "returned None"),
        ({"gate": lambda moment: 1 / 0}, "ZeroDivisionError"),
        ({"gate": margin, "belwo": 1}, "did you mean 'below'"),
        ({"gate": margin, "below": "low"}, "below: expected a number"),
        ({"gate": "dobt"}, "did you mean 'doubt'"),
    ],
)
def test_a_faulty_gate_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        taught(**options).decide([0.1, 0.5])


def test_a_classifier_that_fails_to_fit_is_an_error_each_time():
    class Brittle(GaussianNB):
        def fit(self, X, y):
            if len(X) > 60:
                raise ValueError("too much")
            return super().fit(X, y)

    learner = taught("sklearn", model=Brittle)
    assert learner.decide([0.1, 0.5]).action == "a"
    for state in STATES:
        learner.demonstrate(state, "c")
    for _ in range(2):
        with pytest.raises(Failure, match="cannot learn from 80 lessons: too much"):
            learner.decide([0.1, 0.5])


@parametrize_with_checks([cba_core.Classifier()])
def test_the_classifier_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
