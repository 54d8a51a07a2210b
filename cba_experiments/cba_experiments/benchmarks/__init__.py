"""Measurements that need no ROS: teaching cost, ablations and speed."""
