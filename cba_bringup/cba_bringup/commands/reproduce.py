"""`cba reproduce`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from cba_bringup.files import check_output, force_option, write_output
from cba_core.terminal.sheet import Sheet, show
from cba_experiments.benchmarks.over_seeds import OverSeeds, cache_option, seed_options
from cba_experiments.papers import SCRIPT, beacon, couch, driving
from cba_experiments.reports.page import Section, page

EXPERIMENTS = {"beacon": beacon.reproduce, "driving": driving.reproduce, "couch": couch.reproduce}


@click.command(context_settings={"default_map": {"seeds": 3}})
@click.argument("domains", nargs=-1, type=click.Choice(list(EXPERIMENTS)))
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), default="reproduction.html")
@force_option
@seed_options
@cache_option
def command(
    domains: tuple[str, ...],
    out: Path,
    force: bool,
    seeds: int,
    first_seed: int,
    jobs: int | None,
    as_json: bool,
    cache: Path | None,
) -> None:
    """Repeat both papers' experiments by their own rules, and write their tables and figures."""
    lab = OverSeeds(range(first_seed, first_seed + seeds), jobs or -1, cache)
    sources = [f"{domain}:{seed}" for domain in domains or EXPERIMENTS for seed in lab.seeds]
    check_output(out, force, sources=sources)
    outcomes = [EXPERIMENTS[domain](lab) for domain in domains or EXPERIMENTS]
    findings = [finding for _, found in outcomes for finding in found]
    rows = [
        [finding.claim * first, finding.published * first, arm, f"{'yes' if holds else 'no'}: {text}"]
        for finding in findings
        for arm, (text, holds) in {SCRIPT: (finding.measured, finding.holds), **finding.others}.items()
        for first in [arm == SCRIPT]
    ]
    verdict = Sheet("Do the published findings hold?", ["Finding", "Published", "Reading", "Here"], rows)
    sections = [Section("Findings", sheets=[verdict]), *(section for section, _ in outcomes)]
    about = f"Chernova and Veloso's experiments, on {seeds} seeds from {first_seed}"
    write_output(out, page("Confidence-Based Autonomy, reproduced", about, sections), force, sources)
    sheets = [sheet for section in sections for sheet in section.sheets]
    if as_json:
        tables = [asdict(sheet) for sheet in sheets[1:]]
        click.echo(
            json.dumps({"findings": list(map(asdict, findings)), "tables": tables, "report": str(out)})
        )
    else:
        show(sheets)
        click.echo(f"Wrote {out}")
