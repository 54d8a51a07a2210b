"""Hosts in network namespaces of their own, joined by a switch that can lose, delay and cut their frames."""

import fcntl
import heapq
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from cba_experiments.rigs.processes import until

TUNSETIFF = 0x400454CA
TAP_WITHOUT_HEADER = 0x1002
OBSERVER = "observer"


@dataclass(frozen=True)
class Trouble:
    loss: float = 0.0
    delay: float = 0.0
    jitter: float = 0.5  # each frame waits up to this share less, so frames also change order


class Network:
    """Make it inside a new network namespace, which becomes the observer's. The observer's link never fails."""

    def __init__(self, hosts: Sequence[str]) -> None:
        routes = Path("/proc/net/route").read_text().splitlines()[1:]
        if routes:
            raise RuntimeError("run this under `unshare --net`, so that it cannot reach a real network")
        self.trouble: dict[str, Trouble] = {}
        self.addresses = {host: f"10.77.0.{number}" for number, host in enumerate([OBSERVER, *hosts], 1)}
        self._holders = {
            host: subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) for host in hosts
        }
        self._taps = {self._connect(host): host for host in self.addresses}
        threading.Thread(target=self._switch, daemon=True).start()

    def inside(self, host: str) -> list[str]:
        return ["nsenter", "--net", "--target", str(self._holders[host].pid)] if host != OBSERVER else []

    def _connect(self, host: str) -> int:
        tap = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        name = f"tap{tap}"
        fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH", name.encode(), TAP_WITHOUT_HEADER))
        if host != OBSERVER:
            pid = self._holders[host].pid
            until(lambda: Path(f"/proc/{pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
            subprocess.run(["ip", "link", "set", name, "netns", str(pid)], check=True)
        steps = f"link set lo up\naddr add {self.addresses[host]}/24 dev {name}\n"
        steps += f"link set {name} mtu 9000 txqueuelen 5000 up\nroute add default dev {name}\n"
        subprocess.run([*self.inside(host), "ip", "-batch", "-"], input=steps, text=True, check=True)
        return tap

    def _switch(self) -> None:
        rng = random.Random(0)
        order = count()
        delayed: list[tuple[float, int, int, bytes]] = []
        by_mac: dict[bytes, int] = {}
        while True:
            wait = max(delayed[0][0] - time.monotonic(), 0) if delayed else None
            for source in select.select(list(self._taps), [], [], wait)[0]:
                frame = os.read(source, 65536)
                by_mac[frame[6:12]] = source
                for target in [by_mac[frame[:6]]] if frame[:6] in by_mac else self._taps.keys() - {source}:
                    trouble = self._between(self._taps[source], self._taps[target])
                    if rng.random() >= trouble.loss:
                        due = time.monotonic() + trouble.delay * rng.uniform(1 - trouble.jitter, 1)
                        heapq.heappush(delayed, (due, next(order), target, frame))
            while delayed and delayed[0][0] <= time.monotonic():
                os.write(*heapq.heappop(delayed)[2:])

    def _between(self, *hosts: str) -> Trouble:
        trouble = self.trouble.get(hosts[0]) or self.trouble.get(hosts[1])
        return trouble if trouble and OBSERVER not in hosts else Trouble()
