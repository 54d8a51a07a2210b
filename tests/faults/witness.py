"""Teaches through two front ends at once, and remembers what they showed and were told."""

import asyncio
import contextlib
import threading
from dataclasses import dataclass

import aiohttp
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from cba_core import records
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_msgs import msg
from cba_teacher_gui.client import TeacherClient
from faults.cluster import PORT, TOKEN


@dataclass
class Attempt:
    kind: str
    ref: str
    state: tuple
    action: str
    accepted: bool = False
    revision: int = 0


class Witness:
    def __init__(self, cluster, rng):
        self.attempts, self.steps, self.newest_step, self.bodies, self.statuses = [], {}, {}, {}, {}
        self._session, self._rng = cluster.session, rng
        self._console = f"http://{cluster.network.addresses['console']}:{PORT}/socket"
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("witness", namespace="/cba")
        self.client = TeacherClient(node)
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
        return vars(await asyncio.wrap_future(self.client.send(verb, **fields)))

    async def _send_through_console(self, verb, **fields):
        cookies = {f"cba-token-{PORT}": TOKEN.encode().hex()}
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            async with asyncio.timeout(15), aiohttp.ClientSession(cookies=cookies) as http:
                socket = await http.ws_connect(self._console)
                await socket.send_json({"number": 1, "verb": verb, **fields})
                async for message in socket:
                    if message.type is aiohttp.WSMsgType.TEXT and "number" in message.json():
                        return message.json()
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
            action = self._session.acceptable(step.robot, step.state)[0]
            yield self._give(send, "correct", Attempt("correction", step.id, step.state, action))
        elif self.attempts and rng.random() < 0.1:
            yield self._give(send, "undo", Attempt("undo", rng.choice(self.attempts[-20:]).ref, (), ""))

    async def teach(self):
        async with asyncio.TaskGroup() as inputs:
            while True:
                for giving in self._next_inputs():
                    inputs.create_task(giving)
                await asyncio.sleep(self._rng.uniform(0.1, 0.6))
