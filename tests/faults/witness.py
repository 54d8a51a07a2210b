"""Teaches through two front ends at once, and remembers what they showed and were told."""

import asyncio
import contextlib
import threading
from concurrent.futures import Future
from dataclasses import dataclass

import aiohttp
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from cba_aibo_bridge.timeouts import timeout
from cba_core import records
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg
from cba_teacher_gui.client import TeacherClient
from cba_teacher_gui.inbox import Inbox
from faults.cluster import PORT, TOKEN


@dataclass
class Attempt:
    kind: str
    ref: str
    state: tuple
    action: str
    accepted: bool = False
    revision: int = 0


class Page:
    def __init__(self, socket):
        self._socket, self._screen = socket, {}

    async def send(self, gesture, **fields):
        await self._socket.send_json({"gesture": gesture, "stamp": self._screen["stamp"], **fields})

    async def until(self, condition):
        while not ("stamp" in self._screen and condition(self._screen)):
            message = await self._socket.receive()
            if message.type is not aiohttp.WSMsgType.TEXT:
                raise ConnectionError
            self._screen |= message.json()
            if "stamp" in message.json():
                await self.send("drawn")

    async def give(self, gesture, **fields):
        await self.send(gesture, **fields)
        await self.until(lambda screen: screen["notice"])
        return self._screen["notice"]


class Witness:
    def __init__(self, cluster, rng):
        self.attempts, self.steps, self.newest_step, self.bodies, self.statuses = [], {}, {}, {}, {}
        self._session, self._rng = cluster.session, rng
        self._console = f"http://{cluster.network.addresses['console']}:{PORT}/socket"
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("witness", namespace="/cba")
        self.client, self._inbox = TeacherClient(node), Inbox(node)
        for robot in self._session.names:
            node.create_subscription(msg.Decision, f"{robot}/decision", self._on_decision, RECENT)
            node.create_subscription(
                msg.Status, f"{robot}/status", lambda m: self.statuses.update({m.robot: m}), STREAM
            )
            node.create_subscription(
                msg.Observation,
                f"{robot}/observation",
                lambda m, r=robot: self.bodies.update({r: m}),
                LATCHED,
            )
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        threading.Thread(target=executor.spin, daemon=True).start()

    def _on_decision(self, message):
        self.steps[message.id] = self.newest_step[message.robot] = to_record(message, records.Step)

    async def send(self, verb, **fields):
        receipt = Future()
        receipt.set_running_or_notify_cancel()

        def first(reply):
            """An input that got no reply is reported on again later."""
            if not receipt.done():
                receipt.set_result(reply)

        self._inbox.later(lambda: self.client.send(verb, first, **fields))()
        return vars(await asyncio.wrap_future(receipt))

    async def _send_through_console(self, verb, id, action=""):
        """Work a page's seat as a person would: find the request or decision, look at it, and press a key."""
        cookies = {f"cba-token-{PORT}": TOKEN.encode().hex()}
        # A spot check's id does not name its robot.
        asking = {item.request.id: item.request.robot for item in self.client.view.queue}
        robot, task = asking.get(id, id.partition("-")[0]), self._session.tasks["robot1"]
        with contextlib.suppress(aiohttp.ClientError, ConnectionError, TimeoutError):
            async with timeout(15), aiohttp.ClientSession(cookies=cookies) as http:
                page = Page(await http.ws_connect(self._console))
                await page.until(lambda screen: screen["connected"])
                if verb == "undo":
                    return await page.give("delete", id=id)
                await page.send("select", robot=robot)
                if verb == "correct":
                    await page.send("key", key="c")
                    await page.until(lambda screen: screen["decisions"])
                    await page.send("recall", decision=id)
                await page.until(lambda screen: screen["ready"] == id)
                return await page.give("key", key=task.keys[action])
        return {"accepted": False}

    async def _give(self, send, verb, attempt):
        self.attempts.append(attempt)
        fields = {"id": attempt.ref} | ({"action": attempt.action} if attempt.action else {})
        receipt = await send(verb, **fields)
        attempt.accepted, attempt.revision = receipt["accepted"], receipt.get("revision", 0)

    def _next_inputs(self):
        view, rng = self.client.view, self._rng
        send, other = rng.sample([self.send, self._send_through_console], 2)
        if view.queue and rng.random() < 0.8:
            request = rng.choice(view.queue).request
            action = self._session.acceptable(request.robot, request.state)[0]
            yield self._give(send, "demonstrate", Attempt("demonstration", request.id, request.state, action))
            if rng.random() < 0.2:
                rival = rng.choice(self._session.tasks[request.robot].actions)
                yield self._give(
                    other, "demonstrate", Attempt("demonstration", request.id, request.state, rival)
                )
        elif (
            alone := [s for s in list(self.newest_step.values()) if s.chooser == "robot"]
        ) and rng.random() < 0.3:
            step = rng.choice(alone)
            # The action that it took would be stored as a confirmation, and a second correction as a relabel.
            actions = (
                *self._session.acceptable(step.robot, step.state),
                *self._session.tasks[step.robot].actions,
            )
            action = next(action for action in actions if action != step.action)
            if not any(attempt.ref == step.id for attempt in self.attempts):
                yield self._give(send, "correct", Attempt("correction", step.id, step.state, action))
        elif self.attempts and rng.random() < 0.1:
            yield self._give(send, "undo", Attempt("undo", rng.choice(self.attempts[-20:]).ref, (), ""))

    async def teach(self):
        inputs = set()
        try:
            while True:
                inputs |= set(map(asyncio.create_task, self._next_inputs()))
                await asyncio.sleep(self._rng.uniform(0.1, 0.6))
                for done in [task for task in inputs if task.done()]:
                    inputs.remove(done)
                    done.result()
        finally:
            for task in inputs:
                task.cancel()
            await asyncio.gather(*inputs, return_exceptions=True)
