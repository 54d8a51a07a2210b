"""One robot: its executive, its state, its team and the interlock of its body."""
