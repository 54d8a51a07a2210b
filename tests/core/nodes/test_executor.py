"""The executor of the processes that serve a whole fleet, on real DDS."""

import os

import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from cba_core.nodes.distribution import rclpy_version
from cba_core.nodes.executor import TESTED_RCLPY, OrderedExecutor, executor_for
from cba_core.nodes.fleet_executor import FleetExecutor
from cba_core.nodes.running import Finished
from cba_experiments.rigs.processes import reaching, until


def test_only_a_large_fleet_on_a_tested_rclpy_gets_the_fast_executor_and_both_keep_the_order(
    domain, monkeypatch
):
    os.environ.update(reaching())
    rclpy.init(domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("chooser")

    def finish():
        raise Finished

    try:
        cases = [(20, rclpy_version()), (500, (7, 1, 99)), (500, rclpy_version())]
        for robots, version in cases:
            monkeypatch.setattr("cba_core.nodes.executor.rclpy_version", lambda version=version: version)
            executor, done = executor_for(node, robots), []
            fast = robots > 20 and version in TESTED_RCLPY
            assert type(executor) is (FleetExecutor if fast else OrderedExecutor)
            for number in range(5):
                executor.create_task(done.append, number)
            executor.create_task(finish)
            with pytest.raises(Finished):
                executor.spin()
            assert done == list(range(5))
    finally:
        node.destroy_node()
        rclpy.shutdown()


@pytest.mark.skipif(
    rclpy_version() not in TESTED_RCLPY, reason="the fast executor is not used with this rclpy"
)
def test_a_round_takes_all_that_has_gathered_on_a_topic(domain):
    os.environ.update(reaching())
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
