"""The emulator node, and the parts from which each robot's emulator is built."""
