"""One class for each kind of robot."""
