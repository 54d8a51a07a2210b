"""Learning methods. Each is a classifier and a rule for when to ask; `default.py` is the place to start."""
