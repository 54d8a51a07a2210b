"""Policies written as functions, in the place of learned models."""

from cba_core.task.choice import Choice


class Rule:
    def __init__(self, choose):
        self.choose = choose
        self.states = []

    def predict(self, states):
        self.states += states
        return [Choice.parse(self.choose(state)) for state in states]


def names(count):
    return [f"robot{number}" for number in range(1, count + 1)]


def teachers(domain, alter=lambda action: action):
    """The scripted teacher's favourite action for each robot, changed by `alter`."""
    return {r: Rule(lambda state, r=r: alter(domain.acceptable(r, state)[0])) for r in domain.robots}
