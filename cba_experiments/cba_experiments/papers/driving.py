"""Driving, from the imitation paper: 500 teleoperated steps, then 150 on request in runs of ten."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from cba_core.robot.policy import inline
from cba_core.sim.evaluation import play
from cba_core.sim.offline import OfflineSession
from cba_core.terminal.sheet import Sheet, share
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.papers import ARMS, PUBLISHED, SCRIPT, Finding, Outcome, Verdict
from cba_experiments.papers.rules import PLAIN_EM, paper_session, run_all
from cba_experiments.reports.figures import Results, median
from cba_experiments.reports.history import History
from cba_experiments.reports.page import Section, chart
from cba_experiments.reports.session_report import shares
from cba_sim.driving.domain import EVALUATION_STEPS
from cba_sim.driving.road import LANES
from cba_sim.driving.teacher import favourite
from cba_sim.driving.world import DrivingWorld

ROAD = 0  # the one evaluation road; training roads are drawn at random from 2**63
TELEOPERATED = 500
WINDOW = 150
STAGES = (100, 200, 300, 400, 500, 550, 600, 650)
# A car that has stopped asking would never reach the later stages.
_MOST_STEPS = 5000
_PUBLISHED = {100: 0.304, 500: 0.013}


def _stage_name(inputs: int) -> str:
    return f"{inputs} teleoperated" if inputs <= TELEOPERATED else f"+{inputs - TELEOPERATED} on request"


def drive(arm: str, seed: int) -> Result:
    phases = {"start": "teleoperation", "window": WINDOW, "accuracy": 0.0, "at_least": TELEOPERATED}
    settings = {
        "method": "gmm",
        "method_options": PLAIN_EM,
        "phases": phases | {"max_new": 10, "run_length": 10},
        "script": {"seconds": 0, "corrections": False},
    }
    session = paper_session("driving", seed, arm, settings)
    offline, [robot] = OfflineSession(session), session.names
    assert session.simulation
    teaching = offline.teaching
    policy = offline.group.executives[robot].policy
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


def reproduce(lab: OverSeeds) -> Outcome:
    runs = run_all(lab, {SCRIPT: partial(drive, SCRIPT)}, {arm: partial(drive, arm) for arm in ARMS[1:]})
    straight = _without_learning(straight=True)
    teacher = _without_learning(straight=False)

    def at(arm: str, inputs: int) -> Results:
        return [run["stages"][_stage_name(inputs)] for run in runs[arm]]

    def stages(arm: str) -> dict[str, Results]:
        return {
            "straight ahead": straight,
            **{_stage_name(n): at(arm, n) for n in STAGES},
            "teacher": teacher,
        }

    rows = [
        [
            name,
            *(share(median(stages(arm)[name], "collisions")) for arm in ARMS),
            *(f"{median(stages(arm)[name], 'lane_divergence'):.2f}" for arm in ARMS),
        ]
        for name in stages(SCRIPT)
    ]
    columns = ["Stage", *(f"{figure}: {arm}" for figure in ("Collisions", "Lane use") for arm in ARMS)]
    note = "Medians. Lane use is the distance (total variation) from the teacher's."
    sheet = Sheet("Driving, on the evaluation road", columns, rows, note)

    def collisions(axes: Axes) -> None:
        for arm in ARMS:
            axes.plot(STAGES, [median(at(arm, n), "collisions") for n in STAGES], marker="o", label=arm)
        axes.plot(list(_PUBLISHED), list(_PUBLISHED.values()), label="published", **PUBLISHED)
        axes.set(xlabel="demonstrations", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend()

    def accuracy(axes: Axes) -> None:
        for arm in ARMS:
            means = np.mean([run["accuracy"] for run in runs[arm]], axis=0)
            shares(axes, WINDOW + np.arange(len(means)), means, "steps", arm)
        axes.plot(TELEOPERATED, 0.8, label="published", **PUBLISHED)
        axes.legend()

    def falls(arm: str) -> Verdict:
        first, led = (median(results, "collisions") for results in (straight, at(arm, TELEOPERATED)))
        return f"{share(first)} to {share(led)}", 0.25 <= first <= 0.35 and led < 0.02

    charts = [
        chart("Collisions", "Share of the evaluation road's steps; medians.", collisions),
        chart("Lane use by stage", "Scripted teacher; mean over seeds.", partial(_lane_use, stages(SCRIPT))),
        chart("Prediction accuracy", f"During teleoperation, over the last {WINDOW} steps.", accuracy),
    ]
    claim = "Driving collisions fall from about 30% to under 2% in 500 steps"
    return Section("Driving", charts, [sheet]), [Finding.of(claim, "30% to 1.3%", falls)]


def _lane_use(stages: dict[str, Results], axes: Axes) -> None:
    uses = np.array(
        [[np.mean([r[f"lane: {lane}"] for r in some]) for lane in LANES] for some in stages.values()]
    )
    for lane, widths, ends in zip(LANES, uses.T, uses.cumsum(axis=1).T, strict=True):
        axes.barh(list(stages), widths, 0.75, ends - widths, label=lane)
    axes.set(xlim=(0, 1), ylim=(len(stages) - 0.5, -0.5))
    axes.grid(False)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
