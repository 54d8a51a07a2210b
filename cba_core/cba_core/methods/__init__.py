"""Learning methods. Each is a model and a gate; `gated.py` holds the rule that joins them."""
