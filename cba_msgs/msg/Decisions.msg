# The steps that one process's robots have just taken.
Decision[] decisions
