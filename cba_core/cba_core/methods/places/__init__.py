"""Learns which object an action takes, and to which place it sends the robot.

`step.py` says how the parts fit together. `anchors.py`, `readings.py`, `selector.py`, `targets.py`,
`relations.py` and `fitted.py` need only numpy, so that a frozen file can hold them.
"""
