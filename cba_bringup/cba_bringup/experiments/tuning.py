"""The baselines' options: the candidates, and those that were cheapest on the tuning seeds."""

from typing import Any

GRIDS: dict[str, list[dict[str, Any]]] = {}
BEST: dict[str, dict[str, dict[str, Any]]] = {}


def tuned(method: str, domain: str) -> dict[str, Any]:
    return dict(BEST.get(method, {}).get(domain, {}))
