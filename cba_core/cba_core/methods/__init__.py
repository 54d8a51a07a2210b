"""Learning methods: a classifier and the rule for when to ask."""
