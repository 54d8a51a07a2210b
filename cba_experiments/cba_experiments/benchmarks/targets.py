"""The default method under the exact script, against what one would use instead."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from cba_core.terminal.sheet import Sheet, count, share
from cba_experiments.benchmarks.held_out_rules import RIVALS, held_out_rules
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.replay import replay_file
from cba_experiments.benchmarks.teaching import FALLIBLE, teach
from cba_experiments.benchmarks.tuning import DOMAINS, tuned
from cba_experiments.reports.figures import Results, median, spread, stream_cost, typical

Table = Mapping[tuple[str, str], Results]  # by contender and domain

PUBLISHED = ("svm", "gmm")
LARGE_FLEET = 50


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
    table = lab.run({(name, domain): run for domain in DOMAINS for name, run in contenders(domain).items()})
    large = lab.run({"": partial(teach, "beacon", robots=LARGE_FLEET)})[""]
    replays = lab.run({log: partial(replay_file, str(log), method="default", options={}) for log in logs})
    on_held_out, held_out_sheet = held_out_rules(lab)
    rows = [
        *_against_published(table),
        *(_log_row(log, runs) for log, runs in replays.items()),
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
        Sheet("With the exact script", ["Work", "Measured"], rows, note),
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

    costs = ratios("cost")
    wrong = ratios("wrong_autonomous")
    beacon = ours["beacon"]
    wrong_steps = ratios("wrong_steps")
    mean = geometric_mean(costs.values())
    bound = "at most " if any(_converged(runs) <= len(runs) / 2 for runs in theirs.values()) else ""
    return [
        ["Inputs over the baseline's, four domains", (f"{bound}{mean:.2f} ({by_domain(costs)})")],
        ["Beacon, 7 robots", (f"{_converged(beacon)} of {len(beacon)}, {costs['beacon']:.2f}")],
        ["Share of wrong autonomous steps over the baseline's", (by_domain(wrong))],
        ["Number of wrong autonomous steps over the baseline's", (by_domain(wrong_steps))],
    ]


def _log_row(log: Path, runs: Results) -> list[str]:
    wrong = median(runs, "wrong_autonomous")
    measured = f"{spread(runs, 'inputs')} inputs, {share(wrong)} wrong"
    return [log.name, measured]


def _fallible_row(table: Table) -> list[str]:
    fallible = {domain: table["default, fallible teacher", domain] for domain in DOMAINS}
    ratios = {d: median(runs, "cost") / median(table["default", d], "cost") for d, runs in fallible.items()}
    runs = [run for runs in fallible.values() for run in runs]
    return [
        "Fallible teacher over a faultless one",
        (f"{_converged(runs)} of {len(runs)}; {by_domain(ratios)}"),
    ]


def _fleet_row(small: Results, large: Results) -> list[str]:
    few = median(small, "cost")
    many = median(large, "cost")
    measured = f"{many / few:.2f} ({count(many)} inputs; {_converged(large)} of {len(large)} converge)"
    return [f"Beacon, {LARGE_FLEET} robots over 7", (measured)]


def _held_out_row(ratios: Mapping[str, float]) -> list[str]:
    mean = geometric_mean(ratios.values())
    work = "Inputs over the cheaper of an SVM and extra trees, six other tasks"
    return [work, (f"{mean:.2f} ({by_domain(ratios)})")]


def _other_methods_on(lab: OverSeeds, logs: Sequence[Path]) -> Sheet:
    experiments = {
        (m, log): partial(replay_file, str(log), method=m, options={}) for m in RIVALS for log in logs
    }
    results = replace(lab, seeds=lab.seeds[:1]).run(experiments)
    rows = [[method, *(stream_cost(results[method, log]) for log in logs)] for method in RIVALS]
    note = "Inputs, and share of autonomous steps wrong. One seed, with each method's own defaults."
    return Sheet("Other methods on the logs", ["", *(log.name for log in logs)], rows, note)
