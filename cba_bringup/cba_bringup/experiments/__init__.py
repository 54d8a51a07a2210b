"""Measurements that need no ROS: teaching cost, the papers' experiments, and speed."""
