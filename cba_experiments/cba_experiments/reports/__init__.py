"""From a session's record to figures, tables and pages."""
