"""The default method's classifier. `vote.py` fits it, and `fitted.py` is the result."""

USUAL_MEMBERS = ("trees", "curves", "bumps")
MEMBERS = (*USUAL_MEMBERS, "lines")
