"""Learning curves over seeds, with bands and paired differences."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import stats

from cba_core.arrays import Array
from cba_core.errors import InputError
from cba_core.terminal.sheet import Sheet
from cba_experiments.reports.page import COLORS, Chart, Section, chart

Rows = Sequence[Mapping[str, str]]

AXES = {"inputs": "inputs", "teacher_seconds": "teacher seconds"}
MEASURES = {"success": "success", "wrong_steps": "wrong steps", "success_alone": "success alone"}
_DASHES = ("-", "--", ":", "-.")


@dataclass(frozen=True)
class Curve:
    """One arm's value for each seed (row) once the teacher has spent each amount (column); NaN if unknown."""

    spent: Array
    seeds: list[str]
    values: Array

    def minus(self, other: "Curve") -> "Curve":
        seeds = [seed for seed in self.seeds if seed in other.seeds]
        mine, theirs = (curve.values[[curve.seeds.index(seed) for seed in seeds]] for curve in (self, other))
        return Curve(self.spent, seeds, mine - theirs).known()

    def known(self) -> "Curve":
        whole = ~np.isnan(self.values).any(axis=0)
        return Curve(self.spent[whole], self.seeds, self.values[:, whole])


def interval(values: Array) -> tuple[Array, Array, Array]:
    """Return the mean over seeds and its 95% interval, by Student's t. One seed gives no interval."""
    mean = values.mean(axis=0)
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else np.nan
    return mean, mean - half, mean + half


def curves(rows: Rows, axis: str, measure: str) -> dict[str, Curve]:
    """A run that had nothing more to be taught keeps its last value up to its budget."""
    runs: dict[str, dict[str, list[list[float]]]] = {}
    try:
        for row in rows:
            point = [float(row[key] or "nan") for key in ("checkpoint", "inputs", axis, measure)]
            runs.setdefault(row["arm"], {}).setdefault(row["seed"], []).append(point)
    except (KeyError, ValueError) as error:
        raise InputError(f"not as cba bench wrote it ({error!r}); run that again with --force") from None
    allowed = {}
    for arm, by_seed in runs.items():
        checkpoint, inputs, spent, _ = np.concatenate(list(by_seed.values())).T
        allowed[arm] = (np.unique(checkpoint) * spent.sum() / max(inputs.sum(), 1)).round(6)
    grid = np.unique(np.concatenate(list(allowed.values())))
    found = {}
    for arm, by_seed in runs.items():
        values = []
        for points in by_seed.values():
            _, _, spent, value = np.array(sorted(points)).T
            values.append(np.append(np.nan, value)[np.searchsorted(spent.round(6), grid, side="right")])
        found[arm] = Curve(grid, list(by_seed), np.where(grid <= allowed[arm][-1], values, np.nan))
    return found


def curve_report(rows: Rows) -> tuple[list[Section], dict[str, Chart], list[dict[str, Any]]]:
    """Return the page's sections, its figures by the name of their file, and the paired differences."""
    sections: list[Section] = []
    figures: dict[str, Chart] = {}
    differences: list[dict[str, Any]] = []
    sessions = list(dict.fromkeys(row.get("session", "") for row in rows))
    for number, session in enumerate(sessions, 1):
        own = [row for row in rows if row.get("session", "") == session]
        prefix = f"{number}-{Path(session).stem}-" if len(sessions) > 1 else ""
        charts: dict[str, Chart] = {}
        for measure in MEASURES:
            for axis in AXES if measure != "success_alone" else ["inputs"]:
                charts |= _charts(f"{prefix}{measure}-{axis}", curves(own, axis, measure), axis, measure)
        paired = [{"session": session} | d for m in MEASURES for d in _paired(m, curves(own, "inputs", m))]
        sections.append(Section(session, list(charts.values()), [_table(paired)] if paired else []))
        figures = figures | charts
        differences = differences + paired
    return sections, figures, differences


def _charts(name: str, arms: Mapping[str, Curve], axis: str, measure: str) -> dict[str, Chart]:
    (first, reference), *others = arms.items()
    title = f"{MEASURES[measure].capitalize()} against {AXES[axis]}"
    y = MEASURES[measure]
    band = f"Mean of {len(reference.seeds)} seeds, and its 95% interval."
    shown = {arm: curve.known() for arm, curve in arms.items()}
    charts = {name: chart(title, band, partial(_draw, shown, AXES[axis], y, False))}
    if others:
        gaps = {arm: curve.minus(reference) for arm, curve in others}
        draw = partial(_draw, gaps, AXES[axis], f"difference in {y}", True)
        charts[f"{name}-paired"] = chart(
            f"{title}, paired", f"Each minus {first}, seed by seed. {band}", draw
        )
    return charts


def _draw(arms: Mapping[str, Curve], x: str, y: str, paired: bool, axes: Axes) -> None:
    top = 1 if y.startswith("success") else None
    for place, (arm, curve) in enumerate(arms.items(), paired):
        mean, low, high = interval(curve.values)
        style = _DASHES[place // len(COLORS) % len(_DASHES)]
        color = COLORS[place % len(COLORS)]
        axes.plot(curve.spent, mean, f"o{style}", color=color, label=arm, clip_on=False)
        low, high = (low, high) if paired else np.clip([low, high], 0, top)
        axes.fill_between(curve.spent, low, high, color=color, alpha=0.18, linewidth=0)
    if paired:
        axes.axhline(0, color=COLORS[0], linewidth=0.8)
    axes.set(xlabel=x, ylabel=y, xlim=(0, None), ylim=(None, None) if paired else (0, top))
    if figure := axes.get_figure():
        # Above the plot, where it hides no curve.
        figure.set_figheight(figure.get_figheight() + 0.17 * len(arms))  # type: ignore[union-attr]
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), fontsize="small", borderaxespad=0)


def _paired(measure: str, arms: Mapping[str, Curve]) -> list[dict[str, Any]]:
    (first, reference), *others = arms.items()
    found = []
    for arm, curve in others:
        gaps = curve.minus(reference).values
        over = (
            {"mean over checkpoints": gaps.mean(axis=1), "last checkpoint": gaps[:, -1]} if gaps.size else {}
        )
        for where, by_seed in over.items():
            with warnings.catch_warnings():
                # Equal differences have no variance, and so no p.
                warnings.simplefilter("ignore", RuntimeWarning)
                p = stats.ttest_1samp(by_seed, 0).pvalue if np.ptp(by_seed) > 1e-12 else np.nan
            numbers = zip(("difference", "low", "high", "p"), (*interval(by_seed), p), strict=True)
            about = {"arm": arm, "against": first, "measure": measure, "at": where, "seeds": len(by_seed)}
            found.append(about | {key: None if np.isnan(x) else float(x) for key, x in numbers})
    return found


def _table(paired: Sequence[Mapping[str, Any]]) -> Sheet:
    rows = [
        [
            d["arm"],
            f"{MEASURES[d['measure']]}, {d['at']}",
            f"{d['difference']:+.3g}",
            "-" if d["low"] is None else f"{d['low']:+.3g} to {d['high']:+.3g}",
            "-" if d["p"] is None else f"{d['p']:.2g}",
        ]
        for d in paired
    ]
    note = "Paired t-tests over seeds, with no correction for the number of comparisons."
    return Sheet(
        f"Against {paired[0]['against']}", ["", "Measure", "Difference", "95% interval", "p"], rows, note
    )
