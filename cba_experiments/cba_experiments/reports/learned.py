"""The part of a report that says what a policy has learned."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from cba_core.explain.curves import Curve
from cba_core.explain.policy_map import policy_map, typical
from cba_core.explain.rules_sheet import rules_sheet
from cba_core.explain.session import Explanation
from cba_experiments.reports.page import Section, chart

_MOST_MAPS = 4
_CURVE = "The value that it chooses, with all else as it is on average."


def learned(explained: Mapping[str, Explanation], over: Sequence[str] = ()) -> Section:
    """The maps are `over` two features, or else the two that decide most."""
    caption = "Its action, with the other features as in a typical lesson. Dots are the lessons."
    charts = [
        chart(f"The policy {policy}", caption, partial(_map, one, over or one.rules.deciding[:2]))
        for policy, one in list(explained.items())[:_MOST_MAPS]
        if len(one.rules.deciding) > 1 and len(one.task.actions) > 1
    ]
    charts += [
        chart(f"{curve.action}: {curve.parameter.name}", _CURVE, partial(_curve, curve))
        for one in list(explained.values())[:_MOST_MAPS]
        for curve in one.rules.curves
    ]
    return Section("The policy", charts, [rules_sheet(explained)])


def _map(one: Explanation, names: Sequence[str], axes: Axes) -> None:
    drawn = policy_map(one.task, one.model, one.lessons, names, typical(one.lessons))
    colors = colormaps["tab10"](np.arange(len(one.task.actions)) % 10)
    axes.imshow(
        np.vstack([colors, np.ones(4)])[np.array(drawn.cells)], origin="lower", aspect="auto", alpha=0.3
    )
    places = np.array([drawn.across.lessons, drawn.up.lessons])
    for action, color in zip(one.task.actions, colors, strict=True):
        axes.plot(
            *places[:, [lesson.action.action == action for lesson in one.lessons]],
            "o",
            color=color,
            label=action,
        )
    for line, axis in ((axes.xaxis, drawn.across), (axes.yaxis, drawn.up)):
        line.set_label_text(axis.title)
        line.set_ticks(list(axis.ticks), list(axis.ticks.values()))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def _curve(curve: Curve, axes: Axes) -> None:
    parameter = curve.parameter
    axes.plot(curve.knots, curve.values, "o-")
    axes.set(
        xlabel=curve.title, ylabel=parameter.label or parameter.name, ylim=(parameter.low, parameter.high)
    )
