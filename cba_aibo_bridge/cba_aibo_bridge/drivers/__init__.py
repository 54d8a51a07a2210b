"""Parts from which each robot's driver is built."""
