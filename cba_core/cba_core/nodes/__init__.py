"""ROS 2 shells around the core. Nothing else in cba_core imports ROS."""
