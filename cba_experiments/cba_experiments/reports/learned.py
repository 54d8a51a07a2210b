"""The part of a report that says what a policy has learned."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from cba_core.explain.session import Explanation, summary
from cba_core.methods.examples import Array
from cba_core.task import Feature
from cba_experiments.reports.page import Section, chart
from cba_experiments.reports.sheet import Sheet, share

_CELLS, _MOST_MAPS, _MOST_SUSPECTS = 60, 4, 20


def rules_sheet(explained: Mapping[str, Explanation]) -> Sheet:
    told = summary(explained)
    note = f"They match {share(told['fidelity'])} of its decisions in {told['fidelity_on']}."
    if told["suspects"]:
        note += f" Doubtful rows of cba export: {', '.join(map(str, told['suspects'][:_MOST_SUSPECTS]))}."
    return Sheet("What it has learned", ["Rule"], [[rule] for rule in told["rules"]], note)


def learned(explained: Mapping[str, Explanation], over: Sequence[str] = ()) -> Section:
    """The maps are `over` two features, or else the two that decide most."""
    caption = "Its action, with the other features as in a typical lesson. Dots are the lessons."
    charts = [
        chart(f"The policy {policy}", caption, partial(_map, one, over or one.rules.deciding[:2]))
        for policy, one in list(explained.items())[:_MOST_MAPS]
        if len(one.task.features) > 1
    ]
    return Section("The policy", charts, [rules_sheet(explained)])


def _values(feature: Feature, shown: Array) -> Array:
    if feature.codes:
        return np.array(sorted(feature.codes.values()))
    low, high = (
        bound if bound is not None else seen
        for bound, seen in zip(feature.range, (shown.min(), shown.max()), strict=True)
    )
    return np.linspace(low, high if high > low else low + 1, _CELLS)


def _map(one: Explanation, names: Sequence[str], axes: Axes) -> None:
    task, shown = one.task, np.array([lesson.state for lesson in one.lessons])
    x, y = map(task.index, names)
    xs, ys = np.meshgrid(*(_values(task.features[at], shown[:, at]) for at in (x, y)))
    states = np.tile(np.quantile(shown, 0.5, axis=0, method="lower"), (xs.size, 1))
    states[:, x], states[:, y] = xs.ravel(), ys.ravel()
    colors = {action: colormaps["tab10"](number % 10) for number, action in enumerate(task.actions)}
    chosen = np.array([colors[a] for a in one.model.predict(list(map(tuple, states.tolist())))])
    edges = [
        (v[0] - step / 2, v[-1] + step / 2)
        for v in (xs[0], ys[:, 0])
        for step in [np.ptp(v) / max(len(v) - 1, 1) or 1]
    ]
    axes.imshow(
        chosen.reshape(*xs.shape, 4), origin="lower", aspect="auto", alpha=0.3, extent=(*edges[0], *edges[1])
    )
    for action, color in colors.items():
        own = shown[[lesson.action == action for lesson in one.lessons]]
        axes.plot(own[:, x], own[:, y], "o", color=color, label=action)
    for axis, feature in ((axes.xaxis, task.features[x]), (axes.yaxis, task.features[y])):
        axis.set_label_text((feature.label or feature.name) + f" ({feature.unit})" * bool(feature.unit))
        if feature.codes:
            axis.set_ticks(list(feature.codes.values()), list(map(str, feature.codes)))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
