"""Features that remember, as a robot's senses give them."""

import pytest

from cba_core import Computed, Feature, InputError, Symmetry, Task
from cba_core.records import Goal, Observation
from cba_core.robot.senses import Senses
from cba_core.robot.team import Team

GAP = Feature("gap", 0, 5, unseen=9)
TASK = Task(
    [
        GAP,
        Feature("did", compute=Computed("last_action")),
        Feature("how", compute=Computed("last_outcome")),
        Feature("closing", compute=Computed("change", "gap")),
        Feature("lost", 0, 30, compute=Computed("since", "gap")),
        Feature("near", 0, 30, compute=Computed("since", "gap", below=1)),
    ],
    ["go", "grasp"],
)


class Robot:
    def __init__(self):
        self.senses, self.number, self.goal = Senses("r", "boot", TASK, Team(), print), 0, ""

    def do(self, action):
        self.goal = f"goal{self.number}"
        self.senses.sent(Goal(self.goal, action, "body", 0, self.number))
        return self

    def see(self, gap, time, outcome="done", episode=0):
        self.number += 1
        self.senses.hear(
            Observation(
                time, "body", self.number, ("gap",), (gap,), episode, last_decision=self.goal, outcome=outcome
            )
        )
        return list(TASK.named(self.senses.state).values())[1:]


def test_each_memory_follows_the_steps_and_ends_with_the_episode():
    robot = Robot()
    assert robot.see(3.0, 100) == ["none", "none", 0, 0, 30]
    assert robot.do("go").see(0.5, 102) == ["go", "done", -2.5, 0, 0]
    assert robot.do("grasp").see(9.0, 105, "failed") == ["grasp", "failed", 0, 3, 3]
    # A pause makes the body forget its setback, and a refused goal never ran.
    assert robot.see(9.0, 106, "cancelled") == ["grasp", "failed", 0, 4, 4]
    assert robot.do("go").see(2.0, 200, "refused") == ["grasp", "failed", 1.5, 0, 30]
    assert robot.see(9.0, 201, episode=1) == ["none", "none", 0, 30, 30]


def test_a_policy_may_deal_with_two_failures_of_an_action_but_not_a_third_nor_a_block():
    robot, allowed = Robot(), []
    robot.see(1.0, 0)
    for outcome in ("failed", "failed", "failed", "done", "failed", "blocked"):
        robot.do("go").see(1.0, 0)
        robot.do("grasp").see(1.0, 0, outcome)
        robot.see(1.0, 0, outcome)
        allowed.append(robot.senses.memory.may_recover)
    assert allowed == [True, True, False, False, True, False]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        (Computed("change"), "needs 'of'"),
        (Computed("change", "gapp"), "did you mean 'gap'"),
        (Computed("change", "m"), "a number that the body reports"),
        (Computed("since", "gap"), "needs a 'high'"),
        (Computed("last_action", "gap"), "takes no 'of'"),
        (Computed("change", "gap", above=1), "are for op 'since'"),
        (Computed("last_action"), "values.m too"),
    ],
)
def test_a_memory_that_cannot_work_is_refused(rule, said):
    with pytest.raises(InputError, match=said):
        Task([GAP, Feature("m", compute=rule)], ["a", "b"], symmetries=[Symmetry(actions=[("a", "b")])])
