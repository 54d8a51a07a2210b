"""From another host, which names theirs as a peer, tries to stop a default session and one that has `peers`."""

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from cba_experiments.rigs.network import Network
from cba_experiments.rigs.processes import CBA, probe, started, until
from cba_msgs import srv


def main(folder):
    network, addresses = Network(["lab"]), {}
    with ExitStack() as stack:
        for name, peers in {"closed": [], "open": ["127.0.0.1"]}.items():
            path = folder / f"{name}.yaml"
            path.write_text(
                json.dumps({"domain": "driving", "name": name, "teacher": "none", "peers": peers})
            )
            command = (*network.inside("lab"), CBA, "run", path, "--only", "teacher", "--out", folder / name)
            run = psutil.Process(stack.enter_context(started(0, *command, stdout=sys.stderr)).pid)
            until((folder / name / "control.json").exists)
            # Every socket of that host so far.
            table = Path(f"/proc/{run.pid}/net/udp").read_text().splitlines()[1:]
            addresses[name] = sorted({line.split()[1].partition(":")[0] for line in table})
        os.environ["ROS_STATIC_PEERS"] = network.addresses["lab"]
        outsider = stack.enter_context(probe(0))
        outsider.ready(srv.Command, "/closed/teacher/stop_all")
        obeyed = outsider.call(srv.Command, "/open/teacher/stop_all").accepted
        found = outsider.ready(srv.Command, "/closed/teacher/stop_all")
    print(json.dumps({"open": obeyed, "closed": found, "addresses": addresses}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
