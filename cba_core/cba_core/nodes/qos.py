"""The QoS profiles that cba uses. Every publisher is reliable."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=10)
# For hearing heartbeats: the next is as good as a lost one, and must not wait for it to be sent again.
PULSE = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# A late subscriber still gets the newest few, so a robot's first decisions are not lost to discovery.
RECENT = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
