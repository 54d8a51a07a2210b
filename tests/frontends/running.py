"""A real `cba run` for a front end to teach, checked through its record on disk."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from cba_core.log import Log
from cba_core.store import Store

CBA = str(Path(sys.executable).with_name("cba"))
PATIENCE = 120.0


def until(condition, pause=lambda: time.sleep(0.03)):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        pause()
    return result


@contextmanager
def own_domain():
    """A ROS domain that no other test of the front ends is using."""
    for domain in range(70, 90):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0cba-frontends-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise RuntimeError("no free ROS domain")


def environment(domain):
    own = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    return os.environ | own | {"ROS_PYTHON_CHECK_FIELDS": "1", "TERM": "xterm-256color"}


def read_log(folder):
    with Store.read(folder) as store:
        return Log(store.entries())


class Running:
    def __init__(self, process, folder, domain, port):
        self.process, self.folder, self.domain, self.port = process, folder, domain, port
        self.url = f"http://127.0.0.1:{port}/"

    def log(self):
        return read_log(self.folder)

    def events(self, kind):
        with Store.read(self.folder) as store:
            return [event for event in store.events() if event.kind == kind]

    def node(self, module):
        return next(p for p in psutil.Process(self.process.pid).children() if module in p.cmdline())

    def listening(self):
        assert self.process.poll() is None, "the session has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def run_session(folder, token="", **settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "session.yaml").write_text(json.dumps({"console": {"port": port, "token": token}, **settings}))
    with own_domain() as domain:
        command = [CBA, "run", folder / "session.yaml", "--out", folder / "out"]
        process = subprocess.Popen(command, env=environment(domain), stdin=subprocess.DEVNULL)
        try:
            session = Running(process, folder / "out", domain, port)
            until(session.listening)
            yield session
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
