import json

import pytest

from cba_experiments.benchmarks.teaching import teach
from support.command import cba


def bench(*arguments):
    result = cba("bench", "--seeds", 1, "--jobs", 1, "--json", *arguments)
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize(
    ("domain", "most"), [("beacon", 80), ("driving", 250), ("couch", 80), ("sorting", 50)]
)
def test_every_domain_trains_to_success(domain, most):
    figures = bench(domain)
    assert figures["converged"]
    assert figures["success"] >= 0.8
    assert 0 < figures["demonstrations"] + figures["corrections"] == figures["inputs"] <= most


def test_the_same_seeds_give_the_same_result_in_any_number_of_processes():
    arguments = ("sorting", "--method", "svm", "--seeds", 2)
    figures = bench(*arguments)
    assert bench(*arguments, "--jobs", 2) == figures
    assert figures["runs"][0]["time"] != figures["runs"][1]["time"]


@pytest.mark.parametrize(
    ("baseline", "holds"),
    [
        ("teleoperation", lambda f: f["autonomy"] == 0 == f["corrections"]),
        ("requests", lambda f: f["corrections"] == 0 < f["autonomy"]),
        ("corrections", lambda f: f["demonstrations"] <= 2 < f["corrections"]),
        ("dagger", lambda f: f["inputs"] == f["steps"] > 10),
    ],
)
def test_baselines_teach_in_their_own_way(baseline, holds):
    assert holds(bench("sorting", "--method", "gmm", "--baseline", baseline, "--budget", 40))


def test_a_run_that_stalls_counts_at_its_budget():
    blind = (
        "--set",
        "script.corrections=false",
        "--set",
        "script.patience=2",
        "--set",
        "phases.start=autonomous",
    )
    figures = bench("sorting", "--method", "svm", "--budget", 300, *blind)
    assert (figures["converged"], figures["inputs"]) == (False, 300)
    assert figures["runs"][0]["inputs"] < 5


def test_the_papers_stopping_rule_is_reported_beside_the_cost():
    plain, longer = (teach("sorting", 0, until_clean=flag, method="svm") for flag in (False, True))
    assert longer["cost"] == plain["cost"]
    assert 0 < longer["inputs_to_clean_episode"] < 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["beacom"], "did you mean 'beacon'"),
        (["couch", "--robots", "3"], "exactly 2"),
        (["beacon", "--baseline", "q-learning"], "couch domain only"),
        (["beacon", "--set", "nonsense"], "KEY=VALUE"),
        (["beacon", "--set", "options.nois=1"], "did you mean 'noise'"),
        (["beacon", "--method", "svm", "--set", "method_options.c=-1"], "above 0"),
    ],
)
def test_bad_requests_are_explained(arguments, message):
    result = cba("bench", *arguments)
    assert result.status == 2
    assert message in result.err
