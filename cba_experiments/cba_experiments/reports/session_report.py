"""The report on one session."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cba_core.arrays import Array
from cba_core.terminal.sheet import Sheet
from cba_experiments.reports.figures import FIGURES, comparison, typical
from cba_experiments.reports.history import History
from cba_experiments.reports.page import Chart, Section, chart, page

_HEADLINE = (
    "inputs",
    "success",
    "success_alone",
    "autonomy",
    "wrong_autonomous",
    "training_time",
    "mean_wait",
)
_MOST_BARS = 60
_MOST_NAMES = 12


def session_report(history: History, window: int, policy: Sequence[Section] = ()) -> str:
    figures = history.figures()
    robots = "1 robot" if len(history.robots) == 1 else f"{len(history.robots)} robots"
    facts = {
        "domain": history.domain,
        **{key: history.recipe.get(key) for key in ("policy", "method", "seed")},
    }
    about = [
        robots,
        *(f"{key}: {value}" for key, value in (facts | history.labels).items() if value not in ("", None)),
    ]
    headline = [("Ready", "yes" if history.readiness.ready else "no")]
    headline += [(FIGURES[key][0], typical([figures], key)) for key in _HEADLINE if key in figures]
    note = "Inputs are answers plus corrections. Times leave out pauses, and steps those of parked robots."
    sections = [
        Section("Readiness", sheets=[_readiness(history)]),
        Section("Learning", _learning(history, window)),
        *policy,
        Section("The teacher's load", _load(history)),
        Section("Episodes", _episodes(history)),
        Section("Totals", sheets=[comparison("Whole session", {"": [figures]}, note)]),
    ]
    if teachers := Counter(entry.teacher for entry in history.inputs if entry.teacher):
        rows = [[teacher, str(inputs)] for teacher, inputs in teachers.most_common()]
        sections.append(Section("Teachers", sheets=[Sheet("Inputs by teacher", ["Teacher", "Inputs"], rows)]))
    return page(f"Teaching session {history.name}", " · ".join(about), sections, headline)


def _readiness(history: History) -> Sheet:
    verdict = history.readiness
    short = [ending for ending in history.endings.values() if ending.success < 1][-_MOST_NAMES:]
    rows = [
        [text]
        for text in dict.fromkeys([*verdict.failures, *(f"Episode {e.episode + 1} {e}." for e in short)])
    ]
    return Sheet(verdict.summary, ["The last episodes that did not succeed"], rows or [["None"]])


def shares(axes: Axes, xs: Array, ys: Array, across: str, label: str | None = None) -> None:
    axes.plot(xs, ys, marker="o" if len(xs) <= 40 else None, label=label, clip_on=False)
    axes.set(xlabel=across, ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _over_time(title: str, caption: str, times: Array, ys: Array) -> Chart:
    return chart(title, caption, partial(shares, xs=times / 60, ys=ys, across="minutes"))


def _bins(history: History) -> int:
    return int(np.clip(history.tally.steps.total() // 25, 4, 40))


def _learning(history: History, window: int) -> list[Chart]:
    def inputs(axes: Axes) -> None:
        for kind, name in (("demonstration", "answers"), ("correction", "corrections")):
            times = [entry.time for entry in history.inputs if entry.kind == kind]
            minutes = np.array([0, *times, history.duration]) / 60
            axes.step(minutes, [*range(len(times) + 1), len(times)], where="post", label=name)
        axes.set(xlabel="minutes", ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()

    answers, accuracy = history.windowed_accuracy(window)
    charts = [
        _over_time("Autonomy", "Share of steps taken alone.", *history.autonomy_over_time(_bins(history))),
        chart("Inputs", "Running totals.", inputs),
        chart(
            "Prediction accuracy",
            f"Answers that the policy had predicted, of the last {window} at most.",
            partial(shares, xs=answers, ys=accuracy, across="answers"),
        ),
    ]
    if history.exams:
        spent, success = np.array(history.exams).T
        caption = "The frozen policy on fresh episodes. Failing tests stop early, so low scores are rough."
        charts.append(chart("Success", caption, partial(shares, xs=spent, ys=success, across="inputs")))
    return charts


def _load(history: History) -> list[Chart]:
    def by_robot(axes: Axes) -> None:
        answers = history.inputs_by_robot("demonstration")
        places = range(1, len(history.robots) + 1)
        axes.bar(places, answers, 0.7, label="answers")
        axes.bar(places, history.inputs_by_robot("correction"), 0.7, answers, label="corrections")
        if len(places) <= _MOST_NAMES:
            axes.set_xticks(places, [name[:14] for name in history.robots], rotation=45 * (len(places) > 7))
        else:
            axes.set_xlabel("robot")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)

    def simultaneous(axes: Axes) -> None:
        seconds = history.time_by_queue_length[1:]
        axes.bar(range(1, len(seconds) + 1), seconds, 0.7)
        axes.set(xlabel="requests open at once", ylabel="seconds")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    times, waiting = history.waiting_over_time(_bins(history))
    charts = [
        _over_time(
            "Waiting", "Share of its time that the average robot waited for an answer.", times, waiting
        )
    ]
    if len(history.robots) > 1:
        charts += [
            chart("Simultaneous requests", "Time spent with each number of robots waiting.", simultaneous),
            chart("Inputs by robot", "Which robots the teacher's time went to.", by_robot),
        ]
    return charts


def _episodes(history: History) -> list[Chart]:
    episodes = history.episodes
    # Measures named "lane: left", "lane: right" and so on are parts of one whole.
    measures: dict[str, dict[str, Sequence[float]]] = {}
    if requests := history.requests_by_episode:
        measures["requests"] = {"": requests}
    for key in dict.fromkeys(key for episode in episodes for key in episode.measures):
        whole, _, part = key.partition(": ")
        if key != "episode":
            measures.setdefault(whole, {})[part] = [
                e.measures.get(key, 0.0 if e.measures else math.nan) for e in episodes
            ]
    return [
        chart(
            whole.replace("_", " ").capitalize(),
            "In each training episode. One that is shaded grey was given up, and has no result.",
            partial(_bars, whole, parts),
        )
        for whole, parts in measures.items()
    ]


def _bars(whole: str, parts: Mapping[str, Sequence[float]], axes: Axes) -> None:
    episodes = max(map(len, parts.values()))
    # A long session is shown in groups of episodes.
    size = math.ceil(episodes / _MOST_BARS)
    starts = np.arange(0, episodes, size)
    below = np.zeros(len(starts))
    for name, values in parts.items():
        groups = (np.array(values[start : start + size], dtype=float) for start in starts.tolist())
        heights = np.array([np.nansum(group) / max(np.isfinite(group).sum(), 1) for group in groups])
        axes.bar(starts + (size + 1) / 2, heights, 0.7 * size, below, label=name)
        below += heights
    known = np.isfinite(np.array(next(iter(parts.values())), dtype=float))
    for start in starts.tolist():
        if not known[start : start + size].any():
            axes.axvspan(start + 0.5, start + size + 0.5, color="#e6e9ed", zorder=0)
    axes.set(
        xlabel="episode" if size == 1 else f"episode (means of {size})", xlim=(0.4, max(episodes, 5) + 0.6)
    )
    axes.set_ylim(0, 1 if len(parts) > 1 or whole == "success" else None)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if len(parts) > 1 or whole in ("success", "collisions"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(parts) > 1:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
