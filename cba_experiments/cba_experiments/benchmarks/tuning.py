"""The baselines' options: the candidates, and those that were cheapest on the tuning seeds."""

from typing import Any

Options = dict[str, Any]

# The four domains as they are measured.
DOMAINS: dict[str, Options] = {"beacon": {"robots": 7}, "driving": {}, "couch": {}, "sorting": {}}
CANDIDATES: dict[str, list[Options]] = {
    "svm": [
        {"gate": "automatic", "gamma": gamma, "reach": reach}
        for gamma in (0.3, 1.0, 3.0)
        for reach in (3.0, 9.0)
    ],
    "gmm": [{"threshold": t, "smoothing": s} for t in (0.1, 0.5, 0.9) for s in (0.03, 0.15)],
    "ensemble": [
        {"agreement": agreement, "reach": reach} for agreement in (0.5, 0.7) for reach in (3.0, 9.0)
    ],
}
# From `cba bench` on seeds 100 to 102. The docs' figures come from other seeds.
BEST: dict[str, dict[str, Options]] = {
    "svm": {
        "beacon": {"gate": "automatic", "gamma": 3.0, "reach": 3.0},
        "driving": {"gate": "automatic", "gamma": 3.0, "reach": 3.0},
        "couch": {"gate": "automatic", "gamma": 3.0, "reach": 9.0},
        "sorting": {"gate": "automatic", "gamma": 0.3, "reach": 3.0},
    },
    "gmm": {domain: {"threshold": 0.1, "smoothing": 0.03} for domain in DOMAINS},
    "ensemble": {
        "beacon": {"agreement": 0.5, "reach": 9.0},
        "driving": {"agreement": 0.5, "reach": 3.0},
        "couch": {"agreement": 0.7, "reach": 3.0},
        "sorting": {"agreement": 0.5, "reach": 3.0},
    },
}
# The baseline that took the modelled person the least time, on the same seeds.
RIVAL_UNDER_PERSON: dict[str, Options] = {
    "beacon": {"method": "ensemble", "method_options": {"agreement": 0.5, "reach": 9.0}},
    "driving": {"method": "ensemble", "method_options": {"agreement": 0.5}},
    "couch": {"method": "gmm", "method_options": {"threshold": 0.5}},
    "sorting": {"method": "gmm", "method_options": {"threshold": 0.5}},
    "walls": {"method": "ensemble", "method_options": {"agreement": 0.7}},
}
# The same for the simulators that others wrote, on seeds 0 and 1. Only in the warehouse did any succeed.
RIVAL_OUTSIDE: dict[str, Options] = {
    name: {"method": "ensemble", "method_options": {"agreement": 0.7, "reach": 9.0}}
    for name in ("highway", "spread", "foraging")
} | {"warehouse": {"method": "ensemble", "method_options": {"agreement": 0.5}}}
# For actions with values. Trees, bins and DAgger needed more inputs than these, on a tuning seed.
RIVALS_WITH_VALUES: dict[str, Options] = {
    "Gaussian process": {"method": "regression", "method_options": {"model": "gp"}},
    "network": {"method": "regression", "method_options": {"model": "network", "threshold": 0.15}},
}


def tuned(method: str, domain: str) -> Options:
    return dict(BEST.get(method, {}).get(domain, {}))
