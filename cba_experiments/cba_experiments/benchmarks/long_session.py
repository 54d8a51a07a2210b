"""Memory over a long simulated session, and the time that its report takes.

python -m cba_experiments.benchmarks.long_session --hours 8
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

from cba_core.config.packaged import open_session
from cba_core.sim.offline import OfflineSession
from cba_core.storage.store import FILE_NAME, Store


@click.command()
@click.option("--hours", default=8)
@click.option("--robots", default=7)
def main(hours: int, robots: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        memory = []
        inputs = []
        with Store.write(folder) as store:
            session = OfflineSession(open_session("beacon", {"robots": robots, "teacher": "scripted"}), store)
            session.run()
            for hour in range(1, hours + 1):
                while session.teaching.timeline.time < hour * 3600:
                    session.step(examine=False)
                memory.append(psutil.Process().memory_info().rss // 2**20)
                inputs.append(session.teaching.log.inputs)
            steps = session.teaching.timeline.tally.steps.total()
        started = time.monotonic()
        subprocess.run(
            [Path(sys.executable).with_name("cba"), "report", folder], check=True, stdout=sys.stderr
        )
        figures = {
            "rss_mib_by_hour": memory,
            "inputs_by_hour": inputs,
            "steps": steps,
            "store_mib": (folder / FILE_NAME).stat().st_size // 2**20,
            "report_seconds": round(time.monotonic() - started, 1),
        }
    click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
