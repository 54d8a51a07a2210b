"""From what a sensor reports to the features of a task."""
