"""The report on several sessions, compared by a label."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from cba_core.errors import InputError, unknown
from cba_core.terminal.sheet import Sheet, duration, share
from cba_experiments.reports.figures import FIGURES, Results, comparison, typical, values
from cba_experiments.reports.history import History
from cba_experiments.reports.page import COLORS, Section, chart, page

_CHARTED = ("inputs", "training_time", "autonomy", "mean_wait", "longest_busy", "wrong_autonomous")
_LISTED = ("inputs", "success", "autonomy", "training_time", "mean_wait")


def traits(history: History) -> dict[str, str]:
    """Return a session's labels, and the settings that it can also be grouped by."""
    settings = {key: history.recipe.get(key, "") for key in ("method", "policy")}
    settings |= {"robots": len(history.robots), "domain": history.domain, "session": history.name}
    return {key: str(value) for key, value in (history.labels | settings | history.labels).items()}


def group(histories: Sequence[History], by: str | None) -> tuple[str, dict[str, list[History]]]:
    """Group sessions, by default by the trait that splits the sessions into the fewest groups, `condition` first."""
    known = list(dict.fromkeys(key for history in histories for key in traits(history)))
    kinds = {key: len({traits(history).get(key) for history in histories}) for key in known}
    if by is None:
        telling = [key for key in known if kinds[key] > 1 and (key != "session" or len(histories) == 2)]
        by = min(telling, key=lambda key: (key != "condition", kinds[key]), default="method")
    if by not in known:
        raise InputError(f"--by: {unknown('label', by, known)}")
    groups: dict[str, list[History]] = {}
    for history in histories:
        groups.setdefault(traits(history).get(by, "(none)"), []).append(history)
    return by, groups


def study_report(by: str, groups: Mapping[str, Sequence[History]]) -> str:
    histories = [history for members in groups.values() for history in members]
    figures = {history: history.figures() for history in histories}
    results = {
        f"{name} (n={len(members)})": [figures[h] for h in members] for name, members in groups.items()
    }
    charts = [
        chart(
            FIGURES[key][0], "A dot for each session, and a line at the median.", partial(_dots, results, key)
        )
        for key in _CHARTED
        if values(list(figures.values()), key)
    ]
    labels = list(dict.fromkeys([by, *(key for history in histories for key in history.labels)]))
    rows = [
        [
            h.name,
            *(traits(h).get(label, "") for label in labels),
            *(typical([figures[h]], key) for key in _LISTED),
        ]
        for h in histories
    ]
    listing = Sheet("Every session", ["Session", *labels, *(FIGURES[key][0] for key in _LISTED)], rows)
    summary = comparison(f"By {by}", results, "Medians, with quartiles in brackets.")
    sections = [Section("Comparison", charts, [summary]), Section("Sessions", sheets=[listing])]
    return page(f"{len(histories)} teaching sessions", f"Compared by {by}", sections)


def _dots(groups: Mapping[str, Results], key: str, axes: Axes) -> None:
    longest = max(value for results in groups.values() for value in values(results, key))
    unit, scale = ("minutes", 60) if FIGURES[key][1] is duration and longest > 120 else ("seconds", 1)
    for place, results in enumerate(groups.values()):
        if known := [value / scale for value in values(results, key)]:
            color = COLORS[place % len(COLORS)]
            offsets = np.linspace(-0.2, 0.2, len(known) + 2)[1:-1]
            axes.plot(place + offsets, known, "o", color=color, alpha=0.75, clip_on=False)
            axes.hlines(np.median(known), place - 0.3, place + 0.3, color)
    axes.set_xticks(range(len(groups)), [name[-24:] for name in groups], rotation=30 * (len(groups) > 4))
    axes.set(xlim=(-0.6, len(groups) - 0.4), ylim=(0, 1.1 * axes.get_ylim()[1]))
    if FIGURES[key][1] is duration:
        axes.set_ylabel(unit)
    elif FIGURES[key][1] is share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
