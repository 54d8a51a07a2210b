"""The tables say what their runs found. The runs are made up, so that a verdict can be made to fail."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import pytest

from cba_experiments.benchmarks import sizes
from cba_experiments.benchmarks.over_seeds import OverSeeds
from cba_experiments.benchmarks.speed import speed
from cba_experiments.benchmarks.targets import targets
from cba_experiments.benchmarks.tuning import BEST, CANDIDATES, DOMAINS
from cba_experiments.papers import SCRIPT, beacon, couch, driving
from support.command import cba


@dataclass(frozen=True)
class MadeUp:
    cost: Callable
    seeds: range = range(2)
    converged: bool = True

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
            "several_waiting",
            "episodes",
            "freed",
            "answered_wait",
        )
        return {
            key: [
                {
                    **curves,
                    **dict.fromkeys(keys, self.cost(run)),
                    "converged": self.converged,
                    "wrong_autonomous": 0.1,
                }
            ]
            * 2
            for key, run in experiments.items()
        }


@pytest.mark.parametrize("sorting", [20, 110])
def test_each_domain_is_compared_with_its_cheaper_baseline(sorting):
    def cost(run):
        ours = sorting if run.args == ("sorting",) else 20
        return {"svm": 400, "gmm": 100}.get(run.keywords.get("method"), ours)

    _, measured = targets(MadeUp(cost), [])[0].rows[0]
    assert f"beacon 0.20, driving 0.20, couch 0.20, sorting {sorting / 100:.2f}" in measured


@pytest.mark.parametrize(("trees", "ratio"), [(80, "0.25"), (40, "0.50")])
def test_on_other_tasks_the_cheapest_setting_of_the_cheaper_rival_counts(trees, ratio):
    def cost(run):
        if run.keywords.get("options") == CANDIDATES["ensemble"][1]:
            return trees
        return 20 if run.keywords.get("method") == "default" else 400

    _, measured = targets(MadeUp(cost), [])[0].rows[-1]
    assert measured.split()[0] == ratio


@pytest.mark.parametrize(
    ("power", "finished", "holds"), [(1, True, True), (2, True, False), (1, False, False)]
)
def test_a_finding_that_does_not_hold_is_reported_as_such(monkeypatch, power, finished, holds):
    monkeypatch.setattr(beacon, "_charts", lambda runs: [])
    lab = MadeUp(lambda run: 40 * run.keywords["robots"] ** power, converged=finished)
    _, findings = beacon.reproduce(lab)
    assert [finding.holds for finding in findings] == [holds, False, False]
    assert ("over 280" in findings[0].measured) != finished


def test_beacon_homing_is_taught_until_an_episode_needs_nobody():
    run = beacon.home(SCRIPT, 0, robots=1)
    assert run["freed"] < 0.5 and run["answered_wait"] == pytest.approx(2)
    assert run["converged"]
    assert run["requests_by_episode"][0] > run["requests_by_episode"][-1] == 0
    assert not beacon.home(SCRIPT, 0, episodes=1, robots=1)["converged"]
    assert beacon.reproduce(MadeUp(lambda _: 40))[0].charts


def test_the_couch_is_led_for_whole_trips_until_one_is_predicted():
    run = couch.carry(couch.LED, SCRIPT, 0)
    assert run["converged"]
    assert run["steps"] == 39 * run["episodes"] > 39


def test_every_baseline_has_tuned_options_from_its_candidates():
    assert all(BEST[method][domain] in CANDIDATES[method] for method in CANDIDATES for domain in DOMAINS)


def test_driving_is_reproduced(tmp_path, monkeypatch):
    once = cache(partial(driving.drive, SCRIPT))
    monkeypatch.setattr(driving, "drive", lambda arm, seed: once(seed))
    monkeypatch.setattr(driving, "STAGES", (500, 650))
    result = cba("reproduce", "driving", "--seeds", 1, "--jobs", 1, "--json", "--out", tmp_path / "page.html")
    stages = {row[0]: float(row[1].rstrip("%")) for row in json.loads(result.out)["tables"][0]["rows"]}
    assert stages["straight ahead"] > 25 > 10 > stages["+150 on request"] >= stages["teacher"] == 0
    assert "Lane use by stage" in (tmp_path / "page.html").read_text()


def test_cached_runs_are_not_repeated(tmp_path):
    calls = []

    def experiment(size, seed):
        calls.append((size, seed))
        return {"inputs": size + seed}

    for seeds in (range(1), range(2)):
        results = OverSeeds(seeds, 1, tmp_path).run({size: partial(experiment, size) for size in (10, 20)})
    assert results == {10: [{"inputs": 10}, {"inputs": 11}], 20: [{"inputs": 20}, {"inputs": 21}]}
    assert calls == [(10, 0), (20, 0), (10, 1), (20, 1)]


def test_the_speed_benchmark_runs():
    assert [row[0] for row in speed(0, sizes=(20, 40))[1].rows] == ["20", "40"]


def test_the_benchmark_at_the_limits_runs(monkeypatch):
    works = sizes._works
    quick = ("A decision with 1 ", "A decision with 200 two-loop rules over 100", "“Learned”")
    monkeypatch.setattr(sizes, "_LESSONS", 4)
    monkeypatch.setattr(sizes, "_works", lambda rng: [one for one in works(rng) if one[0].startswith(quick)])
    [sheet] = sizes.sizes(0)
    assert [figure.split()[-1] for _, figure in sheet.rows] == ["ms", "refused", "s"]
