"""A session: which robots learn what, how, and from whom."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cba_core import plugins
from cba_core.config.composed import Composed
from cba_core.config.judged import Judged
from cba_core.config.own_tasks import with_own_tasks, with_stated
from cba_core.domain import Domain
from cba_core.enums import Phase
from cba_core.errors import USERS_FAULTS, InputError
from cba_core.kinds.values import State
from cba_core.method import DEFAULT_AUTONOMY
from cba_core.plugins.user_code import load_object
from cba_core.records import Request, Step
from cba_core.task import Task
from cba_core.task.episode import Episode
from cba_core.task.given_states import lists_in
from cba_core.task.taught_skill import Skills, TaughtSkill, within

Acceptable = Callable[[str, State], Sequence[str]]


@dataclass(frozen=True)
class RobotSpec:
    name: str
    body: str = "sim"
    driver: str = ""
    address: str = ""
    driver_options: Mapping[str, Any] = field(default_factory=dict)
    task: Task | None = None
    skills: Skills = field(
        default_factory=dict
    )  # Its `driver_options` then hold what these need, in their place.
    body_task: Task | None = None  # if its body senses or does something other than its task says


@dataclass(frozen=True)
class Phases:
    start: str = Phase.CONFIDENT
    window: int = 15
    accuracy: float | None = None  # leave the opening teleoperation at this windowed accuracy...
    at_least: int = 0  # ...but not before this many demonstrations
    max_new: int = 1  # demonstrations between refits during teleoperation
    run_length: int = 1  # steps that the teacher demonstrates for each request
    autonomous_after: int | None = None  # steps in a row with no request and no correction


@dataclass(frozen=True)
class Script:
    """The scripted teacher's habits, and when it stops."""

    function: str = ""
    skills: Mapping[str, str] = field(default_factory=dict, hash=False)  # the function for each taught skill
    person: bool = False  # the modelled person
    until: str = "ready"  # as the session says it; or "success", by a hidden test against `target`
    seconds: float = 2.0
    corrections: bool = True
    spot_checks: bool = True
    wrong: float = 0.0
    missed: float = 0.0
    budget: int = 1000  # inputs for each policy
    evaluate: bool = True
    begins_tests: bool = False  # on real robots, where otherwise only a person does
    target: float = 0.95
    growth: float = 1.1  # of the inputs, between two hidden tests of success
    patience: int = 100  # episodes in a row with nothing to teach


@dataclass(frozen=True)
class Ready:
    """What a test must show."""

    success: float = 0.9
    of: str = "robots"  # the share of their runs; or "team", of episodes in which every robot succeeds


@dataclass(frozen=True)
class Console:
    host: str = "127.0.0.1"
    port: int = 8642
    token: str = ""


@dataclass(frozen=True)
class Session:
    path: Path
    robots: tuple[RobotSpec, ...]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    name: str = "cba"
    domain: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    stated: Mapping[str, Any] = field(default_factory=dict)  # what `task` adds to a domain's own
    policy: str = "common"
    method: str = "default"
    method_options: Mapping[str, Any] = field(default_factory=dict)
    autonomy: float = DEFAULT_AUTONOMY
    arbitration: str = "fifo"
    suggestions: bool = True
    teacher: str = "web"
    phases: Phases = Phases()
    script: Script = Script()
    virtual: bool | None = None  # the key `simulated`; None leaves it to the domain
    episode: Episode = field(default_factory=Episode)
    reset: Mapping[str, Any] = field(default_factory=dict)  # the key `episode.reset`
    in_ros_simulator: bool = (
        False  # its hardware is in a simulator behind ROS topics, so nothing real can move
    )
    ready: Ready = Ready()
    stagger: int = 0
    seed: int = 0
    speed: float = 1.0
    labels: Mapping[str, Any] = field(default_factory=dict)
    start_from: str = ""
    rename: Mapping[str, str] = field(default_factory=dict)
    derive: Mapping[str, Any] = field(default_factory=dict)
    frozen: str = ""
    serve: bool = False  # the frozen policy runs only for a goal
    also: Sequence[str] = ()  # further frozen policies that a goal may name
    when_unsure: str = "stop"
    accept_changes: bool = False  # to what features and primitives mean; never in a file, where it would stay
    console: Console = Console()
    rviz: bool = False
    use_sim_time: bool = False
    network: str = "localhost"
    peers: Sequence[str] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(robot.name for robot in self.robots)

    @cached_property
    def simulated(self) -> tuple[str, ...]:
        return tuple(robot.name for robot in self.robots if robot.body == "sim")

    @cached_property
    def hardware(self) -> tuple[str, ...]:
        """The robots that another program runs: real ones, or those of a simulator behind ROS topics."""
        return tuple(robot.name for robot in self.robots if robot.body == "hardware")

    @property
    def has_hardware(self) -> bool:
        return bool(self.hardware)

    @property
    def follows_clock(self) -> bool:
        """Whether its robots live by the /clock of a simulator that is not cba's own."""
        drivers = {robot.driver for robot in self.robots if robot.body == "hardware"}
        return self.use_sim_time and drivers == {"base"} and not self.simulated

    @property
    def has_real_robots(self) -> bool:
        return self.has_hardware and not self.follows_clock

    @property
    def resets(self) -> tuple[str, ...]:
        """The robots that `episode.reset` puts back."""
        return self.hardware if self.reset else ()

    @property
    def stamps_by_clock(self) -> bool:
        """The parameter `use_sim_time` of its nodes. Those that need another simulator's time poll it themselves."""
        return self.use_sim_time and not self.follows_clock

    @property
    def may_run_world(self) -> bool:
        """Whether the session allows its world to be run unasked. A scripted teacher that evaluates has asked."""
        return self.teacher == "scripted" and self.script.evaluate if self.virtual is None else self.virtual

    @property
    def repeatable(self) -> bool:
        """Whether everything, the teacher too, runs on the simulator's clock."""
        return self.teacher == "scripted" and self.simulated == self.names

    def robot(self, name: str) -> RobotSpec:
        return self.robots[self.names.index(name)]

    def file(self, relative: str) -> Path:
        return self.path.parent / Path(relative).expanduser()

    @property
    def code(self) -> list[Path]:
        """The Python files that the session names."""
        parts = *self.options.values(), *self.method_options.values()
        named = (self.domain, self.method, self.arbitration, self.script.function, *parts)
        files = (
            (getattr(x, "folder", self.path.parent), x.rpartition(":")[0])
            for x in named
            if isinstance(x, str)
        )
        return [folder / file for folder, file in files if file.endswith(".py") and (folder / file).is_file()]

    @cached_property
    def arbitrations(self) -> dict[str, str]:
        """The orders that a teacher may choose, as `plugins.load` takes them."""
        return {str(name): name for name in (*plugins.registered("arbitration"), self.arbitration)}

    @cached_property
    def simulation(self) -> Domain | None:
        """The domain object, if the session names one."""
        if not self.domain:
            return None
        factory = plugins.load("domain", self.domain)
        given = {robot.name: task for robot in self.robots if (task := robot.body_task or robot.task)}
        # A domain that wraps a user's own body asks for these in its signature.
        driver_options = {robot.name: robot.driver_options for robot in self.robots}
        offered = {"tasks": given, "folder": self.path.parent, "driver_options": driver_options}
        offered |= {"episode": self.episode, "may_run_unasked": self.may_run_world}
        wanted = {
            key: value for key, value in offered.items() if key in inspect.signature(factory).parameters
        }
        if taken := sorted(wanted.keys() & self.options.keys()):
            raise InputError(f"unknown option {taken[0]!r}")
        if inspect.isabstract(factory):
            raise InputError(f"it lacks {', '.join(sorted(factory.__abstractmethods__))}")
        if hasattr(factory, "act"):
            raise InputError(
                "a class with act() goes under 'domain: python', as options.world or options.body"
            )
        domain = plugins.construct(factory, self.names, options={**self.options, **wanted})
        if not isinstance(domain, Domain):
            raise InputError(f"expected a cba_core.domain.Domain, got {type(domain).__name__}")
        domain.virtual = domain.virtual if self.virtual is None else self.virtual
        domain.evaluation_episodes = self.episode.evaluations or domain.evaluation_episodes
        domain = with_own_tasks(domain, given) if given and "tasks" not in wanted else domain
        domain = with_stated(domain, self.stated) if self.stated else domain
        judged = self.episode.ends and "episode" not in wanted and self.simulated == self.names
        domain = Judged(domain, self.episode) if judged and not self.serve else domain
        own = {robot.name: robot.task for robot in self.robots if robot.task and robot.body_task}
        return Composed(domain, own, {robot.name: robot.skills for robot in self.robots}) if own else domain

    @cached_property
    def apart(self) -> bool:
        """Whether the robots have one policy and know nothing of each other, so that each tests it by itself."""
        features = (feature for task in self.taught.values() for feature in task.features)
        return len(self.policies) == 1 and not any(feature.source == "shared" for feature in features)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """Each robot's task."""
        tasks = {}
        for robot in self.robots:
            task = self.simulation.task(robot.name) if self.simulation else robot.task
            if task is None:
                raise InputError("expected a 'domain' or a 'task'")
            tasks[robot.name] = task
        return tasks

    def body_task(self, robot: str) -> Task:
        """Return all that a robot's body senses and does, for its own task and for its taught skills."""
        if self.simulation:
            return self.simulation.body_task(robot)
        return self.robot(robot).body_task or self.tasks[robot]

    @cached_property
    def skills(self) -> dict[str, TaughtSkill]:
        """The robots' taught skills at any depth, by name."""
        return {skill.name: skill for robot in self.robots for skill in within(robot.skills)}

    @cached_property
    def taught(self) -> dict[str, Task]:
        """The task of all that a lesson can be for: each policy, and each taught skill."""
        return self.policies | {name: skill.task for name, skill in self.skills.items()}

    def decider(self, record: Request | Step) -> str:
        """Return the name of the taught skill that a record is of, or else that of its robot."""
        return record.policy if record.policy in self.skills else record.robot

    def task_in(self, record: Request | Step) -> Task:
        """Return the task that describes a record's state."""
        return self.taught[self.policy_of(self.decider(record))]

    def policy_of(self, decider: str) -> str:
        """Return the name of a robot's policy. A taught skill's has the skill's own name."""
        return self.tasks[decider].name if self.policy == "common" and decider in self.tasks else decider

    @property
    def robot_policies(self) -> dict[str, str]:
        return {robot: self.policy_of(robot) for robot in self.names}

    @cached_property
    def policies(self) -> dict[str, Task]:
        return {self.policy_of(robot): task for robot, task in self.tasks.items()}

    @property
    def ending(self) -> str:
        """How the session file ends an episode, as a sentence."""
        return self.episode.in_words(next(iter(self.tasks.values())).words.clause)

    @property
    def budget(self) -> int:
        """The scripted teacher's most inputs, for all policies together."""
        return self.script.budget * len(self.policies)

    @cached_property
    def acceptable(self) -> Acceptable:
        """The scripted teacher's rules, for a robot or a taught skill. Learners never call this."""
        teachers = {
            n: function_teacher(f, self.path.parent, self.taught) for n, f in self.script.skills.items()
        }
        own = self._own_teacher()

        def acceptable(decider: str, state: State) -> Sequence[str]:
            if decider in self.skills and decider not in teachers:
                raise InputError(
                    f"the skill {decider} asks, and script.skills names no function to answer it"
                )
            return teachers.get(decider, own)(decider, state)

        return acceptable if self.skills else own

    def _own_teacher(self) -> Acceptable:
        if self.script.function:
            return function_teacher(self.script.function, self.path.parent, self.tasks)
        if self.simulation is None or not self.simulation.has_teacher:
            raise InputError("a scripted teacher needs a function from state to action, as FILE.py:NAME")
        return self.simulation.acceptable

    @property
    def first_settings(self) -> dict[str, str]:
        """The value of each setting until the log changes it."""
        deployed = Phase.AUTONOMOUS if self.when_unsure == "act" else Phase.CONFIDENT
        return {
            "phase": deployed if self.frozen else self.phases.start,
            "autonomy": str(self.autonomy),
            "arbitration": self.arbitration,
            "suggestions": str(self.suggestions).lower(),
        }

    @property
    def recipe(self) -> dict[str, Any]:
        """What every host must agree on for equal logs to give equal decisions."""
        keys = ("policy", "method", "method_options", "seed", "autonomy")
        return {key: getattr(self, key) for key in keys} | {"phase": self.first_settings["phase"]}

    def present(self, episode: int) -> tuple[str, ...]:
        """The simulated robots that take part in an episode."""
        return self.simulated[: 1 + episode // self.stagger] if self.stagger else self.simulated


def function_teacher(reference: str, folder: Path, tasks: Mapping[str, Task]) -> Acceptable:
    """Wrap a function from named features to an action, or to a list of actions with the favourite first."""
    function = load_object(reference, folder)

    def acceptable(robot: str, state: State) -> Sequence[str]:
        task = tasks[robot]
        named = task.named(state)
        if task.define:
            named = task.known(state) | named
        try:
            answer = function(named)
            several = isinstance(answer, list | tuple) and answer and not isinstance(answer[-1], Mapping)
            return [_choice(task, one, state) for one in (answer if several else [answer])]
        except USERS_FAULTS as error:
            raise InputError(f"{reference} failed on {named}: {type(error).__name__}: {error}") from error

    return acceptable


def _choice(task: Task, answer: Any, state: State) -> str:
    """An action's name, or its name and its values. Those of a controller may overshoot, so they are held."""
    if isinstance(answer, list | tuple) and len(answer) == 2:
        return task.action(task.check_name(answer[0])).choice(
            answer[1], hold=True, lists=lists_in(task.features, state)
        )
    return task.check_action(str(answer), state=state)
