"""The QoS profiles that cba uses. Every publisher is reliable."""

from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=10)
# A late subscriber still gets the newest few, so a robot's first decisions are not lost to discovery.
RECENT = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
