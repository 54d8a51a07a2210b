"""Lessons from a rosbag."""
