"""The way of speed commands to a base's wheels, through nodes such as twist_mux and Nav2's collision monitor.

Of a twist_mux's inputs, cba takes none that is named for a joystick, a keyboard or a stop. Of the rest it
prefers one that a monitor or a smoother feeds, and then the one of lowest priority above 0.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from cba_aibo_bridge import watchdog

TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"
_BY_HAND = re.compile(r"joy|key|teleop|tab|phone|marker|manual|remote|web|(^|_)rc(_|$)|stop|safe")
_MEASURED = re.compile(r"odom|measured|actual|estimate|feedback")
_AUTONOMOUS = re.compile(r"nav|auto")


@dataclass(frozen=True)
class Relay:
    """A node that passes speed commands on. Whoever publishes on its output goes round it."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Route:
    """The topic on which to send commands, and the relays that they then pass, in order."""

    topic: str
    relays: tuple[Relay, ...]


Priorities = Callable[[Relay], Mapping[str, float]]  # gives those of a multiplexer's inputs, by topic


class CommandGraph:
    """A snapshot of who sends and who takes speed commands. All names are full names."""

    def __init__(self, node: Node) -> None:
        self.readers: dict[str, list[Any]] = {}  # by topic
        inputs: dict[str, set[str]] = {}  # by node
        outputs: dict[str, set[str]] = {}
        idle = {node.get_fully_qualified_name()}  # the nodes that pass nothing on
        for topic, kinds in node.get_topic_names_and_types():
            if topic.endswith("/assisted_teleop/_action/status"):
                # Nav2's behaviour server passes commands on only while this action runs.
                idle.update(map(node_name, node.get_publishers_info_by_topic(topic)))
            if topic.endswith(watchdog.COMMAND) or not {TWIST, TWIST_STAMPED} & set(kinds):
                continue
            if readers := node.get_subscriptions_info_by_topic(topic):
                self.readers[topic] = readers
                for reader in readers:
                    inputs.setdefault(node_name(reader), set()).add(topic)
                for writer in node.get_publishers_info_by_topic(topic):
                    outputs.setdefault(node_name(writer), set()).add(topic)
        self._relays: list[Relay] = []
        for name in sorted(inputs.keys() & outputs.keys() - idle):
            commands = sorted(
                topic for topic in inputs[name] - outputs[name] if not _MEASURED.search(_tail(topic))
            )
            # What the reader of a node's output sends back is a measurement for a controller, and no command.
            takers = (reader for reader in inputs if reader != name and inputs[reader] & outputs[name])
            feedback = {topic for taker in takers for topic in outputs.get(taker, ())}
            if commands := [topic for topic in commands if topic not in feedback]:
                self._relays.append(Relay(name, tuple(commands), tuple(sorted(outputs[name]))))

    def writers(self, topic: str) -> list[Relay]:
        return [relay for relay in self._relays if topic in relay.outputs]

    def downstream(self, topic: str) -> str:
        """Return the last topic to which commands on this one are passed on.

        A base may report its speeds on a topic of the same type, so only topics that are named as commands count.
        """
        visited = [topic]
        while onward := [
            output
            for relay in self._relays
            if visited[-1] in relay.inputs
            for output in relay.outputs
            if output not in visited and is_command(output)
        ]:
            visited.append(onward[0])
        return visited[-1]

    def route(self, topic: str, priorities: Priorities = lambda _: {}) -> Route:
        """Return the way into a topic that goes round none of the relays before it."""
        relays: list[Relay] = []
        while writers := [relay for relay in self.writers(topic) if relay not in relays]:
            relay = max(writers, key=lambda relay: len(relay.inputs))
            topic = self._best_input(relay.inputs, priorities(relay))
            relays.insert(0, relay)
        return Route(topic, tuple(relays))

    def _best_input(self, inputs: Iterable[str], priorities: Mapping[str, float]) -> str:
        """Return the input that a robot's autonomy should use, which a person or a lock can overrule."""

        def unsuitability(topic: str) -> tuple[bool, bool, bool, float, bool]:
            priority = priorities.get(topic)
            never_wins = priority == 0
            is_by_hand = bool(_BY_HAND.search(_tail(topic)))
            is_unguarded = not self.writers(topic)
            return never_wins, is_by_hand, is_unguarded, priority or 0, not _AUTONOMOUS.search(_tail(topic))

        return min(inputs, key=unsuitability)

    def bypass_warning(self, topic: str) -> str:
        """Say what commands on this topic would go round, if anything."""
        route = self.route(topic)
        if not route.relays:
            return ""
        last = route.relays[-1]
        return (
            f"{topic} is the output of {last.name}, so commands go round its locks, its limits and any joystick; "
            f"set 'cmd_vel' to an input, such as {route.topic}"
        )


def is_command(topic: str) -> bool:
    """Return whether a topic of speeds is named as one that a base takes."""
    return "cmd_vel" in topic or topic.endswith(("/reference", "/reference_unstamped"))


def node_name(endpoint: Any) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def _tail(topic: str) -> str:
    """Return the part of a topic's name that says whose it is, as in `cmd_vel_joy` and `joy_teleop/cmd_vel`."""
    folder, _, name = topic.rpartition("/")
    return folder.rpartition("/")[2] if name == "cmd_vel" else name
