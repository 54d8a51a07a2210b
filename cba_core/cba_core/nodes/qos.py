"""The QoS profiles that cba uses. All but one are reliable."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=10)
# A late subscriber still gets the newest few, so a robot's first decisions are not lost to discovery.
RECENT = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# What is lost must stay lost: a stick's old position must never arrive late.
FLEETING = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
