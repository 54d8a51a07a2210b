"""What the default method promises beyond the contract."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from cba_core import Feature, Learner, Symmetry, Task
from cba_core.method import Lesson
from cba_core.methods.baselines.ensemble import grow
from cba_core.methods.baselines.svm import as_pairwise
from cba_core.methods.chain import make_method
from cba_core.methods.default.folding import MOST_IMAGES, folding
from cba_core.methods.default.gate import USUAL_BAR, bar
from cba_core.methods.schema import Schema
from cba_experiments.benchmarks.rules import RULES, replay_stream
from cba_sim.beacon.task import make_task


def bare(features, actions="ab"):
    return Task([Feature(f"x{number}") for number in range(features)], list(actions))


def accuracy(rule, features, lessons, slips=0.0, **options):
    rng = np.random.default_rng(0)
    learner = Learner(bare(features), options=options)
    for state in rng.uniform(-1, 1, (lessons, features)):
        learner.demonstrate(state, "ab"[int(rule(state) != (rng.random() < slips))])
    states = rng.uniform(-1, 1, (500, features))
    return np.mean(np.array(learner.predict(states)) == ["ab"[int(rule(state))] for state in states])


def slanted(x):
    return x[0] + x[1] - x[2] > 0


@pytest.mark.parametrize(
    ("rule", "at_least"),
    [(lambda x: x[0] > 0.2 and x[1] < 0.5, 0.95), (slanted, 0.93), (lambda x: x[0] * x[1] > 0, 0.9)],
)
def test_learns_boundaries_of_several_shapes_among_idle_features(rule, at_least):
    assert accuracy(rule, 6, 100) > at_least


def test_lines_earn_their_place():
    assert accuracy(slanted, 6, 80) > accuracy(slanted, 6, 80, members=["trees"]) + 0.05


def test_a_few_wrong_answers_are_outvoted():
    assert accuracy(slanted, 4, 200, slips=0.05) > 0.93


def test_needs_under_half_the_inputs_of_the_other_gates():
    inputs = {
        method: replay_stream(RULES["thresholds"], 0, method, {})["inputs"] for method in ("default", "svm")
    }
    assert inputs["default"] < inputs["svm"] / 2


def test_features_that_do_not_matter_do_not_make_a_state_unfamiliar():
    learner = Learner(bare(10))
    for state in np.random.default_rng(0).uniform(-1, 1, (150, 10)):
        learner.demonstrate(state, "ab"[int(state[0] > 0)])
    assert not learner.decide([0.7, 2.5, *[0] * 8]).ask
    assert learner.decide([2.5, *[0] * 9]).reason == "unfamiliar"


def test_asks_in_a_hole_between_lessons_with_one_answer():
    learner = Learner(bare(1))
    for x in (0, 0.1, 0.2, 10, 10.1, 10.2):
        learner.demonstrate([x], "a")
    assert [learner.decide([x]).ask for x in (0.15, 5)] == [False, True]


def test_the_gate_tightens_after_corrections_and_relaxes_without_them():
    rng = np.random.default_rng(0)
    states, probes = rng.uniform(-1, 1, (30, 3)), rng.uniform(-1, 1, (300, 3))

    def lessons(correction, uncorrected):
        return [Lesson(tuple(s), "ab"[int(slanted(s))], correction, uncorrected) for s in states]

    def requests(correction, uncorrected):
        model = make_method("default", bare(3), 0).fit(lessons(correction, uncorrected))
        return sum(model.decide(tuple(probe), 0.5).reason == "torn" for probe in probes)

    assert requests(True, 3) > requests(True, 50) > requests(True, 5000) > 0
    # A teacher who has never corrected may not be watching.
    assert bar(lessons(False, 5000)) == bar(lessons(False, 0))
    assert requests(False, 5000) > requests(True, 5000)


def test_rare_doubt_is_not_asked_about_again_nearby_but_still_elsewhere():
    def torn_between(low, high, uncorrected):
        """There is a boundary at 1 and another at 9. Only the first has just been asked about."""
        lessons = [Lesson((x,), "ab"[1 < x < 9]) for x in (-2, -1, 0, 2, 3, 5, 7, 8, 10, 11, 12)]
        lessons += [Lesson((x,), "ab"[x > 1], uncorrected=uncorrected) for x in (0.5, 1.5, 0.8, 1.2)]
        model = make_method("default", bare(1), 0).fit(lessons)
        return any(model.decide((x,), 0.5).reason == "torn" for x in np.linspace(low, high, 200))

    assert torn_between(0.8, 1.2, uncorrected=10)
    assert not torn_between(0.8, 1.2, uncorrected=3000)
    assert torn_between(8, 10, uncorrected=3000)


def test_a_quick_robot_is_more_careful():
    def with_steps_of(seconds):
        return bar([Lesson((0.0,), "a"), Lesson((1.0,), "b", step_seconds=seconds)])

    assert with_steps_of(0) == with_steps_of(1) == with_steps_of(60) == pytest.approx(USUAL_BAR)
    assert with_steps_of(0.25) == pytest.approx(USUAL_BAR / 5.5)
    bars = [with_steps_of(seconds) for seconds in np.arange(0.1, 2, 0.01)]
    assert 0 <= np.diff(bars).min() <= np.diff(bars).max() < 0.02
    assert with_steps_of(1e-320) == with_steps_of(0.1) == pytest.approx(USUAL_BAR / 8)


def test_a_generous_range_does_not_make_a_far_state_familiar():
    learner = Learner(Task([Feature("x", -100, 100)], ["a", "b"]))
    for x in np.linspace(-1, 1, 40):
        learner.demonstrate([x], "ab"[int(x > 0)])
    assert learner.decide([20]).reason == "unfamiliar"


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: x[1] > x[6],
        lambda x: min(x[2:6]) < -0.7,
        lambda x: max(x[2:6]) > 0.7,
    ],
    ids=["comparison", "least", "greatest"],
)
def test_derived_columns_earn_their_place(rule):
    assert accuracy(rule, 10, 40) > max(accuracy(rule, 10, 40, derive=False), 0.96)


def test_a_correction_holds_in_its_own_state():
    learner = Learner(bare(1))
    for x in range(30):
        learner.demonstrate([x], "ab"[x > 20])
    learner.correct([5.5], "b")
    assert learner.predict([[5.5], [10.5]]) == ["b", "a"]


def test_contradictions_are_not_asked_about_for_ever():
    learner = Learner(bare(1))
    for action in "abababab":
        learner.demonstrate([1], action)
    decision = learner.decide([1])
    assert (decision.action, decision.ask) == ("b", False)


def test_many_actions_and_features():
    rng = np.random.default_rng(0)
    centres, learner = rng.normal(size=(27, 60)), Learner(bare(60, [f"a{n}" for n in range(27)]))
    for number in list(range(27)) * 6:
        learner.demonstrate(rng.normal(centres[number], 0.1), f"a{number}")
    assert learner.predict(centres) == [f"a{n}" for n in range(27)]


def test_a_mirror_teaches_the_other_side():
    mirror = Symmetry(features=[("left", "right")], actions=[("turn_left", "turn_right")])
    task = Task(
        [Feature("left"), Feature("right")], ["ahead", "turn_left", "turn_right"], symmetries=[mirror]
    )
    learner = Learner(task)
    for left, right in np.random.default_rng(0).uniform([0, 2], [2, 4], (20, 2)):
        learner.demonstrate([left, right], "turn_right" if left < 1 else "ahead")
    decision = learner.decide([3, 0.3])
    assert (decision.action, decision.ask) == ("turn_left", False)


def test_all_images_of_a_beacon_state_fold_to_one():
    fold = folding(Schema.of(make_task(2, 4, 6000, "count")))
    sights, crowds = [(5000, 0.4), (900, -0.7), (4000, 1.8)], [2, 0, 1]
    images = []
    for order in permutations(range(3)):
        for sign in (1, -1):
            seen = [value for b in order for value in (sights[b][0], sights[b][1] * (sign if b < 2 else 1))]
            images.append([*seen, order.index(1) + 1, *(crowds[b] for b in order)])
    folded, actions = fold(np.array(images, dtype=float))
    assert len(fold.actions) == 12
    assert np.unique(folded, axis=0).tolist() == [[900, -0.7, 5000, 0.4, 4000, 1.8, 1, 0, 2, 1]]
    assert actions[:2].tolist() == [[0, 1, 2, 3, 4], [0, 2, 1, 3, 4]]


def test_a_huge_group_of_symmetries_is_cut_short():
    swaps = [Symmetry(features=[(f"x{n}", f"x{n + 1}")]) for n in range(9)]
    assert len(folding(Schema.of(Task(bare(10).features, ["a"], symmetries=swaps))).actions) == MOST_IMAGES


@pytest.mark.parametrize("classes", [2, 4])
def test_the_quick_svm_agrees_with_scikit_learn(classes):
    rng = np.random.default_rng(0)
    points, labels, probes = rng.normal(size=(60, 3)), np.arange(60) % classes, rng.normal(size=(9, 3))
    svc = SVC(gamma=0.5, decision_function_shape="ovo").fit(points, labels)
    first, second = np.triu_indices(classes, 1)
    margins = as_pairwise(svc).margins(probes)[:, first, second]
    expected = svc.decision_function(probes)
    assert margins == pytest.approx(-expected[:, None] if classes == 2 else expected)


def test_the_flat_trees_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels, probes = rng.normal(size=(80, 3)), np.arange(80) % 3, rng.normal(size=(30, 3))
    tree = DecisionTreeClassifier(max_depth=4, random_state=0)
    assert grow(tree, points, labels, 1)(probes) == pytest.approx(tree.predict_proba(probes))


def test_a_rule_for_each_category_is_found_though_no_first_split_shows_it():
    def rule(state):
        mode, *rest = state
        return "ab"[int((abs(rest[int(mode) % 3]) < 0.5) == mode % 2)]

    def accuracy_with(mode):
        rng = np.random.default_rng(0)
        states = np.column_stack([rng.integers(6, size=750), rng.uniform(-1, 1, (750, 3))]).tolist()
        task = Task([mode, *bare(3).features], ["a", "b"])
        model = make_method("default", task, 0).fit([Lesson(tuple(one), rule(one)) for one in states[:150]])
        chosen = model.predict([tuple(one) for one in states[150:]])
        return np.mean([str(choice) == rule(one) for choice, one in zip(chosen, states[150:], strict=True)])

    assert accuracy_with(Feature("mode", categories=range(6))) > accuracy_with(Feature("mode")) + 0.15
