"""The entries of a session's log: one class for each thing that a teacher, or the session, can do.

To add a kind of entry, write its class, give it a row in `rows.py`, and raise the store's `FORMAT`. A test
fails until the class has an example.
"""
