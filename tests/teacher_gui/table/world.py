"""A hand that is at once wherever it is sent, a puck, and some balls."""


class Table:
    done, success = False, 0.0

    def __init__(self, rng):
        self.hand = [0.0, 0.6, 0.2, 0.0]
        self.balls = [[-0.3, 0.5, "red"], [0.3, 0.8, "blue"], [-0.2, 0.9, "green"]]

    def observe(self):
        return {"hand": self.hand, "puck": [0.1234, 0.7123, 0.02], "balls": self.balls}

    def act(self, action, values=None):
        if action == "reach":
            self.hand = list(values["to"])
