"""Features that remember, as a robot's senses give them."""

import pytest

from cba_core import Action, Computed, Feature, InputError, Parameter, Rule, Symmetry, Task
from cba_core.records import Goal, Observation
from cba_core.robot.jobs import Jobs, Order, Repertoire
from cba_core.robot.policy import Policy
from cba_core.robot.senses import Senses
from cba_core.robot.team import Team
from cba_core.task.episode import Episode
from cba_core.task.run import Run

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
    def __init__(self, task=TASK):
        self.task = task
        self.senses = Senses("r", "boot", task, Team(), print)
        self.jobs = Jobs(task, Policy("p", None), Episode(), Repertoire(task), self.senses)
        self.number, self.goal, self.episode = 0, "", 0

    def do(self, action, **values):
        self.goal = f"goal{self.number}"
        choice = self.task.check_action(action, values, self.jobs.inner.state if values else None)
        self.jobs.sent(Goal(self.goal, choice, "body", 0, self.number), choice)
        return self

    def see(self, gap, time, outcome="done", episode=0):
        self.number += 1
        names = (self.task.names[0],)
        seen = Observation(time, "", self.number, names, (gap,), last_decision=self.goal, outcome=outcome)
        self.senses.hear(seen)
        if episode != self.episode:
            self.jobs.begin(Order())
        self.jobs.hear(seen)
        return list(self.task.named(self.jobs.inner.state).values())[1:]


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
        allowed.append(robot.jobs.inner.memory.may_recover)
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


def remembering(expression, **declared):
    return Robot(
        Task([GAP, Feature("m", compute=expression, **declared)], ["go", "grasp"], define={"near": "gap < 1"})
    )


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("ever(near)", [0, 1, 1, 1, 1]),
        ("times(gap < 1)", [0, 1, 1, 1, 2]),
        ("since(gap < 1)", [3600, 0, 0, 10, 0]),
        ("did('grasp')", [0, 0, 0, 1, 1]),
        ("times('go')", [0, 1, 1, 1, 2]),
        ("since('go')", [3600, 0, 10, 20, 0]),
        ("change(2 * gap)", [0, -5, 0, 0, 0]),
        ("last_action() == 'grasp' and last_outcome() == 'failed'", [0, 0, 1, 0, 0]),
        ("ever(did('grasp') and near)", [0, 0, 0, 0, 1]),
        ("last_action()", ["none", "go", "grasp", "grasp", "go"]),
    ],
)
def test_an_expression_remembers(expression, values):
    robot = remembering(expression)
    remembered = [
        robot.see(3.0, 0),
        robot.do("go").see(0.5, 10),
        robot.do("grasp").see(0.5, 20, "failed"),
        robot.do("grasp").see(9.0, 30),
        robot.do("go").see(0.5, 40),
    ]
    assert [value for [value] in remembered] == values


def test_a_remembered_number_stays_in_its_range():
    assert remembering("since('go')", low=0, high=20).see(3.0, 0) == [20]


def stations_task(*attributes, **stated):
    stations = Feature("stations", each=[Feature("id"), Feature("x"), *attributes], most=4)
    return Task([stations], [Action("serve", [Parameter("station", of="stations")]), "rest"], **stated)


def test_an_object_is_remembered_wherever_it_moves_in_its_list():
    robot = Robot(stations_task(Feature("served", compute="did('serve', it)")))
    robot.see([[7, 1.0], [8, 2.0]], 0)
    robot.do("serve", station=0).see([[8, 0.5], [7, 3.0]], 1)
    assert robot.jobs.inner.state == (((8, 0.5, 0), (7, 3.0, 1)),)


def test_a_definition_may_remember_each_object():
    task = stations_task(define={"left": "sum(not did('serve', s) for s in stations)"})
    robot = Robot(task)
    robot.see([[7, 1.0], [8, 2.0]], 0)
    robot.do("serve", station=1).see([[7, 1.0], [8, 2.0]], 1)
    assert task.known(robot.jobs.inner.state)["left"] == 1


def test_a_rule_may_remember():
    task = Task([GAP], ["go", "grasp"], rules=[Rule(when="times('grasp') >= 2", never="grasp")])
    robot = Robot(task)
    robot.see(1.0, 0)
    forbidden = []
    for time in (1, 2):
        robot.do("grasp").see(1.0, time)
        forbidden.append(bool(task.forbids(robot.jobs.inner.state, "grasp")))
    assert forbidden == [False, True]


def test_a_task_that_remembers_is_stored_as_it_is():
    task = stations_task(
        define={"left": "sum(not did('serve', s) for s in stations) + ever(len(stations) > 2)"}
    )
    assert Task.from_dict(task.to_dict()) == task


def test_a_new_memory_cannot_be_stated_while_teaching():
    with pytest.raises(InputError, match="resume with the same --out"):
        Task([GAP], ["go"]).told((Rule(when="did('go')", never="go"),))


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("did('fly')", "unknown action 'fly'"),
        ("did(gap < 1)", "takes an action in quotes"),
        ("ever('go')", "use did"),
        ("ever(gapp < 1)", "did you mean 'gap'"),
        ("ever(gap < 1 and gap > 2)", "can never hold"),
        ("ever(it.x < 1)", "only an attribute"),
        ("did('go', 'left')", "category of go"),
        ("m + 1", "remembers something itself"),
        ("last_action() == 'fly'", "unknown value"),
    ],
)
def test_an_expression_that_cannot_remember_is_refused(expression, said):
    with pytest.raises(InputError, match=said):
        remembering(expression)


def test_objects_are_remembered_only_if_they_can_be_told_apart():
    with pytest.raises(InputError, match="attribute named 'id'"):
        Task([Feature("cups", each=[Feature("x"), Feature("met", compute="ever(it.x < 1)")])], ["go"])


def test_a_success_that_remembers_can_follow_a_success():
    episode = Episode(success="did('grasp')", put_back=False)
    robot = Robot(Task([GAP], ["grasp"]).remembering(episode.conditions))
    run = Run(episode, robot.task, follows_success=True)
    robot.see(1.0, 0)
    run.judge(robot.jobs.inner.state)
    robot.do("grasp").see(1.0, 1)
    run.judge(robot.jobs.inner.state)
    assert run.outcome.success == 1


@pytest.mark.parametrize("expression", ["did('a')", "last_action()", "last_action() == 'b'"])
def test_a_symmetry_must_say_what_becomes_of_a_memory_of_its_actions(expression):
    with pytest.raises(InputError, match="what becomes of that memory"):
        Task([GAP, Feature("m", compute=expression)], ["a", "b"], symmetries=[Symmetry(actions=[("a", "b")])])
