"""Any method, for a task that has gained features since some of its lessons."""
