"""One session's nodes, each on a host of its own, to be killed and started again."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from cba_bringup.plan import make_plan
from cba_bringup.supervisor import command_line
from cba_experiments.rigs.network import Network

PORT, TOKEN = 8642, "fault-run"
SESSION = {
    "domain": "beacon",
    "robots": 3,
    "policy": "common",
    "speed": 2,
    "network": "subnet",
    "console": {"host": "0.0.0.0", "port": PORT, "token": TOKEN},
}
# With shared memory, DDS would go around the network between namespaces of one machine.
ENVIRONMENT = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4", "ROS_DOMAIN_ID": "0", "ROS_PYTHON_CHECK_FIELDS": "1"}


class Cluster:
    def __init__(self, folder, broken=""):
        self.folder, self.out, self.motions = folder, folder / "out", folder / "motions.jsonl"
        path = folder / "session.yaml"
        path.write_text(json.dumps(SESSION))
        parts = (["teacher", "simulator"], ["robot1", "robot2"], ["robot3"])
        plans = [make_plan(str(path), {}, self.out, only) for only in parts]
        self.session = plans[0].session
        self.environment = plans[0].environment | ENVIRONMENT
        self.nodes = {node.name: node for plan in plans for node in plan.nodes}
        simulator = self.nodes["simulator"]
        self.nodes["simulator"] = replace(
            simulator, parameters={**simulator.parameters, "motion_log": str(self.motions)}
        )
        self.network = Network(list(self.nodes))
        self.processes = {}
        self._broken = broken

    def robots_of(self, name):
        return self.nodes[name].parameters["robots"].split(",") if name.startswith("learners") else []

    def start(self, name):
        node = self.nodes[name]
        if self._broken:
            broken = str(Path(__file__).with_name("broken.py"))
            node = replace(node, command=[sys.executable, broken, self._broken, node.command[-1]])
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [*self.network.inside(name), *command_line(node, "/cba")],
                env={
                    **os.environ,
                    **self.environment,
                    **node.environment,
                    "CBA_SUPERVISOR": str(os.getpid()),
                },
                stdout=log,
                stderr=log,
                start_new_session=True,  # as under `cba run`, where a busy machine gives each its own share
            )

    def namesake(self):
        """Another host's teacher node, for a session of the same name."""
        teacher = self.nodes["teacher"]
        other = replace(teacher, parameters={**teacher.parameters, "out": str(self.folder / "namesake")})
        return subprocess.run(
            [*self.network.inside("console"), *command_line(other, "/cba")],
            env=os.environ | self.environment,
            capture_output=True,
            text=True,
            timeout=90,
            start_new_session=True,
        )

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def check_alive(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise RuntimeError(
                    f"{name} died by itself:\n{(self.folder / f'{name}.log').read_text()[-2000:]}"
                )

    def kill_all(self):
        for name in list(self.processes):
            self.kill(name)
