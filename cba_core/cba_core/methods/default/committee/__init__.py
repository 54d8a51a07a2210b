"""The default method's classifier. `vote.py` fits it, and `fitted.py` is the result."""

MEMBERS = ("trees", "curves", "bumps")
