"""Learning methods. `default/model.py` is the place to start."""
