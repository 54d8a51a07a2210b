"""The web console: a page, and the server that links it to the teacher node."""
