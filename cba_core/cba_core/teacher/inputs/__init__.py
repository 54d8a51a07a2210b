"""A teacher's inputs: each is checked, made an entry of the log, and recorded."""
