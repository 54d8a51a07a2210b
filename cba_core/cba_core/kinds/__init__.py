"""The kinds of value that a feature may have. Each is one class, whose interface is in `kind.py`."""
