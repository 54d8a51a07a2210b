"""Any robot that speaks ROS."""
