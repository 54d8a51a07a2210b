"""The entries of a session's log: one class for each thing that a teacher, or the session, can do."""
