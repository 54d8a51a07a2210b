"""The baselines' options: the candidates, and those that were cheapest on the tuning seeds."""

from functools import partial
from typing import Any

import numpy as np

from cba_bringup.experiments.lab import Lab
from cba_bringup.experiments.teaching import teach
from cba_bringup.reporting.sheet import Sheet, count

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
# From `cba measure tuning`.
BEST: dict[str, dict[str, Options]] = {}
_BUDGET = 400


def tuned(method: str, domain: str) -> Options:
    return dict(BEST.get(method, {}).get(domain, {}))


def tuning(lab: Lab) -> list[Sheet]:
    script = {"budget": _BUDGET}
    results = lab.run(
        {
            (method, number, domain): partial(
                teach, domain, method=method, method_options=options, script=script, **settings
            )
            for method, candidates in CANDIDATES.items()
            for number, options in enumerate(candidates)
            for domain, settings in DOMAINS.items()
        }
    )
    costs = {key: np.exp(np.log([run["cost"] for run in runs]).mean()) for key, runs in results.items()}
    rows = [
        [method, ", ".join(f"{key} {value}" for key, value in options.items())]
        + [count(costs[method, number, domain]) for domain in DOMAINS]
        for method, candidates in CANDIDATES.items()
        for number, options in enumerate(candidates)
    ]
    note = f"Geometric mean of {len(lab.seeds)} seeds, with a budget of {_BUDGET} for each policy."
    return [Sheet("Inputs to success, by option", ["Method", "Options", *DOMAINS], rows, note)]
