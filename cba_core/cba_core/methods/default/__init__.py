"""The default method. `model.py` holds its rule for acting or asking."""
