"""The log, the store that keeps it, and demonstrations in and out."""
