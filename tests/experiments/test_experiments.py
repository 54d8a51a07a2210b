"""The tables say what their runs found. The runs are made up, so that a verdict can be made to fail."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pytest

from cba_experiments.benchmarks.lab import Lab
from cba_experiments.benchmarks.speed import speed
from cba_experiments.benchmarks.targets import targets
from cba_experiments.benchmarks.tuning import BEST, CANDIDATES, DOMAINS
from cba_experiments.papers import beacon
from support.command import cba


@dataclass(frozen=True)
class MadeUp:
    cost: Callable
    seeds: range = range(2)

    def run(self, experiments):
        curves = dict.fromkeys(("autonomy_by_tenth", "waiting_by_tenth", "time_by_queue_length"), (0.1, 0.5))
        keys = (
            "cost",
            "inputs",
            "inputs_per_robot",
            "training_time",
            "longest_busy",
            "mean_wait",
            "wrong_steps",
        )
        return {
            key: [
                {**curves, **dict.fromkeys(keys, self.cost(run)), "converged": True, "wrong_autonomous": 0.1}
            ]
            * 2
            for key, run in experiments.items()
        }


@pytest.mark.parametrize(("sorting", "verdict"), [(20, "yes"), (110, "no")])
def test_one_worse_domain_misses_the_target(sorting, verdict):
    def cost(run):
        ours = sorting if run.args == ("sorting",) else 20
        return {"svm": 400, "gmm": 100}.get(run.keywords.get("method"), ours)

    _, _, measured, met = targets(MadeUp(cost), [])[0].rows[0]
    assert f"beacon 0.20, driving 0.20, couch 0.20, sorting {sorting / 100:.2f}" in measured
    assert met == verdict


@pytest.mark.parametrize(("trees", "ratio", "verdict"), [(80, "0.25", "yes"), (40, "0.50", "no")])
def test_on_other_tasks_the_cheapest_setting_of_the_cheaper_rival_counts(trees, ratio, verdict):
    def cost(run):
        if run.keywords.get("options") == CANDIDATES["ensemble"][1]:
            return trees
        return 20 if run.keywords.get("method") == "default" else 400

    _, _, measured, met = targets(MadeUp(cost), [])[0].rows[-1]
    assert (measured.split()[0], met) == (ratio, verdict)


@pytest.mark.parametrize(("power", "holds"), [(1, True), (2, False)])
def test_a_finding_that_does_not_hold_is_reported_as_such(power, holds):
    _, findings = beacon.reproduce(MadeUp(lambda run: 40 * run.keywords["robots"] ** power))
    assert [finding.holds for finding in findings] == [holds, False, False]


def test_every_baseline_has_tuned_options_from_its_candidates():
    assert all(BEST[method][domain] in CANDIDATES[method] for method in CANDIDATES for domain in DOMAINS)


def test_driving_is_reproduced(tmp_path):
    result = cba("reproduce", "driving", "--seeds", 1, "--json", "--out", tmp_path / "page.html")
    stages = {row[0]: float(row[1].rstrip("%")) for row in json.loads(result.out)["tables"][0]["rows"]}
    assert stages["straight ahead"] > 25 > 10 > stages["+150 on request"] >= stages["teacher"] == 0
    assert "Lane use by stage" in (tmp_path / "page.html").read_text()


def test_cached_runs_are_not_repeated(tmp_path):
    calls = []

    def experiment(size, seed):
        calls.append((size, seed))
        return {"inputs": size + seed}

    for seeds in (range(1), range(2)):
        results = Lab(seeds, 1, tmp_path).run({size: partial(experiment, size) for size in (10, 20)})
    assert results == {10: [{"inputs": 10}, {"inputs": 11}], 20: [{"inputs": 20}, {"inputs": 21}]}
    assert calls == [(10, 0), (20, 0), (10, 1), (20, 1)]


def test_the_speed_benchmark_runs():
    assert [row[0] for row in speed(0, sizes=(20, 40))[1].rows] == ["20", "40"]
