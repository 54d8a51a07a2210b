"""The web console's node. ROS runs on the main thread, and the server on a thread of its own."""

from __future__ import annotations

import asyncio
import errno
import os
import socket
import sys
import threading

from aiohttp import web
from rclpy.node import Node
from std_msgs.msg import String

from cba_core.errors import Failure, InputError
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import SUPERVISOR, run_front_end
from cba_teacher_gui.inbox import Inbox
from cba_teacher_gui.web.access import Access
from cba_teacher_gui.web.pages import Pages
from cba_teacher_gui.web.server import Server

DEFAULT_PORT = 8642


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"the console's port must be between 0 and 65535, not {port}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port == DEFAULT_PORT:
            return listen(host, 0)
        raise Failure(f"the console cannot listen on {host}, port {port}: {error.strerror}") from None


class ConsoleNode(Node):
    def __init__(self) -> None:
        super().__init__("console")
        host = self.declare_parameter("host", "127.0.0.1").value
        listener = listen(host, self.declare_parameter("port", DEFAULT_PORT).value)
        # Not a parameter, which anyone on the ROS network could read.
        token = os.environ.get("CBA_CONSOLE_TOKEN", "")
        access = Access.for_host(host, token)

        self._loop = asyncio.new_event_loop()
        later = Inbox(self).later
        pages = Pages(self)
        server = Server(access, later(pages.open), later(pages.receive), later(pages.close), pages.pictures)
        runner = web.AppRunner(server.app, access_log=None)
        self._loop.run_until_complete(runner.setup())
        self._loop.run_until_complete(web.SockSite(runner, listener).start())
        # The server holds nothing that needs saving, so it simply ends with the process.
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

        port = listener.getsockname()[1]
        # `cba run` prints an address that it hears, but a token must stay off DDS.
        if access.token or SUPERVISOR not in os.environ:
            print(f"Console: {access.url(port)}", file=sys.stderr, flush=True)
        if not access.token:
            self.create_publisher(String, "console/address", LATCHED).publish(String(data=access.url(port)))


def main() -> None:
    run_front_end(ConsoleNode)


if __name__ == "__main__":
    main()
