"""The executor of the processes that serve a whole fleet, on real DDS."""

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from cba_core.nodes.executor import FleetExecutor
from cba_core.nodes.running import Finished
from cba_experiments.rigs.processes import until


def test_a_round_takes_all_that_has_gathered_on_a_topic(domain, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init(domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node, executor, heard = rclpy.create_node("listener"), FleetExecutor(), []

    def finish():
        raise Finished

    try:
        node.create_subscription(String, "news", lambda message: heard.append(message.data), 50)
        publisher = node.create_publisher(String, "news", 50)
        until(publisher.get_subscription_count)
        for number in range(30):
            publisher.publish(String(data=str(number)))
        until(publisher.wait_for_all_acked)
        executor.add_node(node)
        executor.create_task(finish)
        with pytest.raises(Finished):
            executor.spin()
    finally:
        node.destroy_node()
        rclpy.shutdown()
    assert heard == [str(number) for number in range(30)]
