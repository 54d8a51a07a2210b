"""Actions with real values.

The answers for an action fall into a few modes, such as left and right of a post. The discrete method chooses a
mode as it would an action, and a Gaussian process gives the values within it. So two modes are never averaged.
"""
