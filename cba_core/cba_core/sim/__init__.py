"""Simulated time and bodies, the scripted teacher, evaluation, and a session without ROS."""
