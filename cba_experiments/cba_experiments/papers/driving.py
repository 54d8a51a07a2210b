"""Driving, from the imitation paper: 500 teleoperated steps, then 150 on request in runs of ten."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from cba_core.robot.policy import inline
from cba_core.sim.evaluation import play
from cba_core.sim.offline import OfflineSession
from cba_experiments.benchmarks.lab import Lab, Result
from cba_experiments.benchmarks.teaching import scripted_session
from cba_experiments.papers import Finding, Outcome
from cba_experiments.reports.history import History
from cba_experiments.reports.page import Section, chart
from cba_experiments.reports.session_report import shares
from cba_experiments.reports.sheet import Results, Sheet, median, share
from cba_sim.driving.domain import EVALUATION_STEPS
from cba_sim.driving.road import LANES
from cba_sim.driving.teacher import favourite
from cba_sim.driving.world import DrivingWorld

ROAD = 0  # the one evaluation road; training roads are drawn at random from 2**63
TELEOPERATED, WINDOW = 500, 150
STAGES = (100, 200, 300, 400, 500, 550, 600, 650)
# A car that has stopped asking would never reach the later stages.
_MOST_STEPS = 20_000
_PUBLISHED = {"straight ahead": "30%", "500 teleoperated": "1.3%", "teacher": "0%"}


def _stage_name(inputs: int) -> str:
    return f"{inputs} teleoperated" if inputs <= TELEOPERATED else f"+{inputs - TELEOPERATED} on request"


def drive(seed: int) -> Result:
    phases = {"start": "teleoperation", "window": WINDOW, "accuracy": 0.0, "at_least": TELEOPERATED}
    settings = {
        "method": "gmm",
        "phases": phases | {"max_new": 10, "run_length": 10},
        "script": {"seconds": 0},
    }
    session = scripted_session("driving", seed, "requests", settings)
    offline, [robot] = OfflineSession(session), session.names
    assert session.simulation
    teaching, policy = offline.teaching, offline.group.executives[robot].policy
    stages = {}
    for inputs in STAGES:
        while teaching.log.inputs < inputs and teaching.timeline.tally.steps.total() < _MOST_STEPS:
            offline.step(examine=False)
        policy.refresh(teaching.log, inline)
        road = DrivingWorld(robot, ROAD, EVALUATION_STEPS)
        stages[_stage_name(inputs)] = next(play(session.simulation, {robot: policy.model}, [road])).measures()
    accuracy = History(teaching.store).windowed_accuracy(WINDOW)[1][WINDOW - 1 : TELEOPERATED]
    return {"stages": stages, "accuracy": accuracy.tolist()}


def _without_learning(straight: bool) -> Results:
    world = DrivingWorld("car", ROAD, EVALUATION_STEPS)
    while not world.over:
        world.start("car", "stay" if straight else favourite(tuple(world.observe("car").values())))
        world.advance()
    return [world.measures()]


def reproduce(lab: Lab) -> Outcome:
    runs = lab.run({"": partial(drive)})[""]
    stages = {
        "straight ahead": _without_learning(straight=True),
        **{name: [run["stages"][name] for run in runs] for name in map(_stage_name, STAGES)},
        "teacher": _without_learning(straight=False),
    }
    lanes = {
        name: [np.mean([r[f"lane: {lane}"] for r in results]) for lane in LANES]
        for name, results in stages.items()
    }
    collisions = {name: median(results, "collisions") for name, results in stages.items()}
    rows = [
        [
            name,
            share(collisions[name]),
            _PUBLISHED.get(name, "-"),
            f"{median(results, 'lane_divergence'):.2f}",
        ]
        + [share(use) for use in lanes[name]]
        for name, results in stages.items()
    ]
    columns = ["Stage", "Collisions", "Published", "Distance from the teacher's lane use", *LANES]
    sheet = Sheet(
        "Driving, on the evaluation road", columns, rows, "Medians over seeds; lane use is the mean."
    )

    def lane_use(axes: Axes) -> None:
        uses = np.array(list(lanes.values()))
        for lane, widths, ends in zip(LANES, uses.T, uses.cumsum(axis=1).T, strict=True):
            axes.barh(list(lanes), widths, 0.75, ends - widths, label=lane)
        axes.set(xlim=(0, 1), ylim=(len(lanes) - 0.5, -0.5))
        axes.grid(False)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))

    accuracy = np.mean([run["accuracy"] for run in runs], axis=0)
    charts = [
        chart("Lane use by stage", "Share of the evaluation road driven in each lane.", lane_use),
        chart(
            "Prediction accuracy",
            f"During teleoperation, over the last {WINDOW} steps.",
            partial(shares, xs=WINDOW + np.arange(len(accuracy)), ys=accuracy, across="steps"),
        ),
    ]
    first, led, last = (
        collisions[name] for name in ("straight ahead", *map(_stage_name, (TELEOPERATED, STAGES[-1])))
    )
    finding = Finding(
        "Driving collisions fall from about 30% to under 2%",
        "30% to 1.3% after 500 steps",
        f"{share(first)} to {share(led)} after 500, {share(last)} after 650",
        0.25 <= first <= 0.35 and last < 0.02,
    )
    return Section("Driving", charts, [sheet]), [finding]
