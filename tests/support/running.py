"""A real `cba run` for a front end to teach, checked through its record on disk."""

import json
import socket
from contextlib import contextmanager

import psutil

from cba_core.storage.store import Store
from cba_experiments.rigs.processes import CBA, own_domain, read_log, started, until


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
def run_session(folder, token="", port=0, **settings):
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    (folder / "session.yaml").write_text(json.dumps({"console": {"port": port, "token": token}, **settings}))
    command = [CBA, "run", folder / "session.yaml", "--out", folder / "out"]
    with own_domain() as domain, started(domain, *command) as process:
        session = Running(process, folder / "out", domain, port)
        until(session.listening)
        yield session
