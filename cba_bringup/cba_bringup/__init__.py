"""The cba command and the launch plan."""
