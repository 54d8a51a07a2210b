"""The baselines' options: the candidates, and those that were cheapest on the tuning seeds."""

from dataclasses import replace
from functools import partial
from statistics import geometric_mean
from typing import Any

from cba_experiments.benchmarks.lab import Lab
from cba_experiments.benchmarks.teaching import teach
from cba_experiments.reports.sheet import Sheet, count

Options = dict[str, Any]

# The four domains as they are measured.
DOMAINS: dict[str, Options] = {"beacon": {"robots": 7}, "driving": {}, "couch": {}, "sorting": {}}
CANDIDATES: dict[str, list[Options]] = {
    "svm": [{"gamma": gamma, "reach": reach} for gamma in (0.3, 1.0, 3.0) for reach in (3.0, 9.0)],
    "gmm": [{"threshold": t, "smoothing": s} for t in (0.1, 0.5, 0.9) for s in (0.03, 0.15)],
    "ensemble": [
        {"agreement": agreement, "reach": reach} for agreement in (0.5, 0.7) for reach in (3.0, 9.0)
    ],
}
# From `cba measure tuning --first-seed 100 --seeds 3`. The docs' figures come from other seeds.
BEST: dict[str, dict[str, Options]] = {
    "svm": {
        "beacon": {"gamma": 3.0, "reach": 3.0},
        "driving": {"gamma": 3.0, "reach": 3.0},
        "couch": {"gamma": 3.0, "reach": 9.0},
        "sorting": {"gamma": 0.3, "reach": 3.0},
    },
    "gmm": {domain: {"threshold": 0.1, "smoothing": 0.03} for domain in DOMAINS},
    "ensemble": {
        "beacon": {"agreement": 0.5, "reach": 9.0},
        "driving": {"agreement": 0.5, "reach": 3.0},
        "couch": {"agreement": 0.7, "reach": 3.0},
        "sorting": {"agreement": 0.5, "reach": 3.0},
    },
}
_BUDGET, _FINALISTS = 400, 2


def tuned(method: str, domain: str) -> Options:
    return dict(BEST.get(method, {}).get(domain, {}))


def tuning(lab: Lab) -> list[Sheet]:
    """Every candidate runs on the first seed, and the best few on the others."""
    script = {"budget": _BUDGET}
    trials = {
        (method, domain, number): partial(
            teach, domain, method=method, method_options=options, script=script, **settings
        )
        for method, candidates in CANDIDATES.items()
        for number, options in enumerate(candidates)
        for domain, settings in DOMAINS.items()
    }
    runs = replace(lab, seeds=lab.seeds[:1]).run(trials)

    def cost(key: tuple[str, str, int]) -> float:
        return geometric_mean(run["cost"] for run in runs[key])

    finalists = {
        (method, domain): sorted((key for key in trials if key[:2] == (method, domain)), key=cost)[
            :_FINALISTS
        ]
        for method in CANDIDATES
        for domain in DOMAINS
    }
    finals = {key: trials[key] for keys in finalists.values() for key in keys}
    for key, more in replace(lab, seeds=lab.seeds[1:]).run(finals).items():
        runs[key] += more
    winners = [min(keys, key=cost) for keys in finalists.values()]
    rows = [[*key[:2], str(CANDIDATES[key[0]][key[2]]), count(cost(key))] for key in winners]
    note = f"Geometric mean of {len(lab.seeds)} seeds, with a budget of {_BUDGET} for each policy."
    return [Sheet("The cheapest options", ["Method", "Domain", "Options", "Inputs"], rows, note)]
