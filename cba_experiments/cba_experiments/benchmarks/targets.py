"""The default method against its targets, and against what one would use instead."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from cba_experiments.benchmarks.held_out_rules import RIVALS, held_out_rules
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.recording import read_recording
from cba_experiments.benchmarks.replay import replay_file
from cba_experiments.benchmarks.teaching import FALLIBLE, teach
from cba_experiments.benchmarks.tuning import DOMAINS, tuned
from cba_experiments.reports.sheet import Results, Sheet, count, median, share, spread, stream_cost, typical

Table = Mapping[tuple[str, str], Results]  # by contender and domain

PUBLISHED = ("svm", "gmm")
LARGE_FLEET = 50
# The most inputs for a replayed log, by its number of features.
LOG_TARGETS = {4: 100, 24: 300}


def contenders(domain: str) -> dict[str, partial[Result]]:
    run = partial(teach, domain, **DOMAINS[domain])
    return {
        "default": run,
        "default, nothing declared": partial(run, method_options={"declarations": False}),
        **{
            name: partial(run, method=name, method_options=tuned(name, domain))
            for name in (*PUBLISHED, "ensemble")
        },
        "DAgger": partial(run, baseline="dagger", method="ensemble"),
        "default, fallible teacher": partial(run, script=FALLIBLE),
    }


def targets(lab: OverSeeds, logs: Sequence[Path]) -> list[Sheet]:
    widths = {log: len(read_recording(log).task.features) for log in logs}
    table = lab.run({(name, domain): run for domain in DOMAINS for name, run in contenders(domain).items()})
    large = lab.run({"": partial(teach, "beacon", robots=LARGE_FLEET)})[""]
    replays = lab.run({log: partial(replay_file, str(log), method="default", options={}) for log in logs})
    on_held_out, held_out_sheet = held_out_rules(lab)
    rows = [
        *_against_published(table),
        *(_log_row(log, widths[log], runs) for log, runs in replays.items()),
        _fallible_row(table),
        _fleet_row(table["default", "beacon"], large),
        _held_out_row(on_held_out),
    ]
    seeds = f"{len(lab.seeds)} seeds from {lab.seeds.start}"
    note = f"Medians of {seeds}. The baseline is the cheaper of svm and gmm in each domain."
    if not logs:
        note += " No recorded log was given (--log)."
    names = list(contenders("beacon"))
    sheets = [
        Sheet("Targets", ["Work", "Target", "Measured", "Met"], rows, note),
        Sheet(
            "Inputs to success",
            ["", *DOMAINS],
            [[name, *(cost(table[name, domain]) for domain in DOMAINS)] for name in names],
            f"Median and quartiles of {seeds}. Beacon has 7 robots. A run that fails counts at its budget.",
        ),
        Sheet(
            "Wrong autonomous steps while learning",
            ["", *DOMAINS],
            [[name, *(_wrong(table[name, domain]) for domain in DOMAINS)] for name in names],
            "Median share of autonomous steps, and median number.",
        ),
        held_out_sheet,
    ]
    return sheets + ([_other_methods_on(lab, logs)] if logs else [])


def cost(runs: Results) -> str:
    failed = sum(not run["converged"] for run in runs)
    return spread([{"inputs": run["cost"]} for run in runs], "inputs") + (
        f", {failed} failed" if failed else ""
    )


def _wrong(runs: Results) -> str:
    return f"{typical(runs, 'wrong_autonomous')}, {typical(runs, 'wrong_steps')}"


def met(*conditions: bool) -> str:
    return "yes" if all(conditions) else "no"


def _converged(runs: Results) -> int:
    return sum(run["converged"] for run in runs)


def by_domain(ratios: Mapping[str, float]) -> str:
    return ", ".join(f"{domain} {ratio:.2f}" for domain, ratio in ratios.items())


def _against_published(table: Table) -> list[list[str]]:
    ours = {domain: table["default", domain] for domain in DOMAINS}
    theirs = {
        d: min((table[name, d] for name in PUBLISHED), key=lambda runs: median(runs, "cost")) for d in DOMAINS
    }

    def ratios(key: str) -> dict[str, float]:
        pairs = {d: (median(ours[d], key), median(theirs[d], key)) for d in DOMAINS}
        return {d: mine / other if other else math.inf if mine else 1.0 for d, (mine, other) in pairs.items()}

    costs, wrong, beacon = ratios("cost"), ratios("wrong_autonomous"), ours["beacon"]
    wrong_steps = ratios("wrong_steps")
    mean = geometric_mean(costs.values())
    bound = "at most " if any(_converged(runs) <= len(runs) / 2 for runs in theirs.values()) else ""
    return [
        [
            "Inputs over the baseline's, four domains",
            "geometric mean at most 0.5, none above 1",
            f"{bound}{mean:.2f} ({by_domain(costs)})",
            met(mean <= 0.5, max(costs.values()) <= 1),
        ],
        [
            "Beacon, 7 robots",
            "every seed converges, at most 0.33",
            f"{_converged(beacon)} of {len(beacon)}, {costs['beacon']:.2f}",
            met(_converged(beacon) == len(beacon), costs["beacon"] <= 1 / 3),
        ],
        [
            "Share of wrong autonomous steps over the baseline's",
            "none above 1",
            by_domain(wrong),
            met(max(wrong.values()) <= 1),
        ],
        [
            "Number of wrong autonomous steps over the baseline's",
            "none above 1",
            by_domain(wrong_steps),
            met(max(wrong_steps.values()) <= 1),
        ],
    ]


def _log_row(log: Path, width: int, runs: Results) -> list[str]:
    inputs, wrong = median(runs, "inputs"), median(runs, "wrong_autonomous")
    measured = f"{spread(runs, 'inputs')} inputs, {share(wrong)} wrong"
    if width not in LOG_TARGETS:
        return [log.name, "-", measured, "-"]
    most = LOG_TARGETS[width]
    return [log.name, f"at most {most} inputs, under 2% wrong", measured, met(inputs <= most, wrong < 0.02)]


def _fallible_row(table: Table) -> list[str]:
    fallible = {domain: table["default, fallible teacher", domain] for domain in DOMAINS}
    ratios = {d: median(runs, "cost") / median(table["default", d], "cost") for d, runs in fallible.items()}
    runs = [run for runs in fallible.values() for run in runs]
    return [
        "Fallible teacher over a faultless one",
        "converges, none above 2",
        f"{_converged(runs)} of {len(runs)}; {by_domain(ratios)}",
        met(_converged(runs) == len(runs), max(ratios.values()) <= 2),
    ]


def _fleet_row(small: Results, large: Results) -> list[str]:
    few, many = median(small, "cost"), median(large, "cost")
    measured = f"{many / few:.2f} ({count(many)} inputs; {_converged(large)} of {len(large)} converge)"
    return [f"Beacon, {LARGE_FLEET} robots over 7", "at most 1.5", measured, met(many <= 1.5 * few)]


def _held_out_row(ratios: Mapping[str, float]) -> list[str]:
    mean = geometric_mean(ratios.values())
    work = "Inputs over the cheaper of an SVM and extra trees, six other tasks"
    return [work, "geometric mean at most 0.33", f"{mean:.2f} ({by_domain(ratios)})", met(mean <= 1 / 3)]


def _other_methods_on(lab: OverSeeds, logs: Sequence[Path]) -> Sheet:
    experiments = {
        (m, log): partial(replay_file, str(log), method=m, options={}) for m in RIVALS for log in logs
    }
    results = replace(lab, seeds=lab.seeds[:1]).run(experiments)
    rows = [[method, *(stream_cost(results[method, log]) for log in logs)] for method in RIVALS]
    note = "Inputs, and share of autonomous steps wrong. One seed, with each method's own defaults."
    return Sheet("Other methods on the logs", ["", *(log.name for log in logs)], rows, note)
