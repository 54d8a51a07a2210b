"""The default method: `model.py` learns, `gate.py` sets when to ask, and `fitted.py` decides."""
