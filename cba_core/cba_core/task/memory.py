"""What a robot remembers, within one episode."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cba_core.enums import StepOutcome
from cba_core.errors import InputError
from cba_core.kinds.computed import NOTHING_YET
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.expressions import Expression
from cba_core.task.feature import Feature
from cba_core.task.functions import is_missing, subtract
from cba_core.task.memory_calls import IT, MemoryCall, Recall
from cba_core.task.remembering import calls_in, definitions_without_past, expression_of
from cba_core.task.statements import Definition

RETRIES = 2  # failures of one action, with no success between, that a policy may deal with alone
LONG_AGO = 3600.0  # the seconds since what has never happened, for a feature that has no `high`

Reading = Mapping[str, Any]
_Names = dict[str, Any]


@dataclass
class _Occasions:
    """The times at which a condition has held, or an action has been done."""

    count: int = 0
    latest: float = -math.inf
    holds: bool = False

    def note(self, holds: bool, time: float) -> None:
        if holds and not self.holds:
            self.count += 1
        if holds:
            self.latest = time
        self.holds = holds


class Memory:
    """Hears a robot's readings and steps, and puts what its task remembers of them into its state."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._features = {at: feature for at, feature in enumerate(task.features) if feature.looks_back}
        self._expressions: dict[tuple[str, str], Expression] = {}  # by list, and by feature or attribute
        for feature in self._features.values():
            named = dict(zip(task.names, task.features, strict=True))
            for one in filter(lambda one: one.remembers, feature.each or [feature]):
                self._expressions[feature.name if feature.each else "", one.name] = expression_of(one, named)
        calls = (call for (listed, _), one in self._expressions.items() for call in calls_in(one, listed))
        self._calls = list(dict.fromkeys(calls))
        lists = dict.fromkeys(call.of_list for call in self._calls if call.of_list)
        self._lists = [task.features[task.index(name)].as_sensed for name in lists]
        usable = definitions_without_past(task.features, task.define) if self._features else {}
        self._definitions = [Definition(*item) for item in usable.items()]
        self._occasions: dict[tuple[MemoryCall, object], _Occasions] = defaultdict(_Occasions)
        self._untimed: list[_Occasions] = []  # A step is timed by the reading that comes with its end.
        self._action = self._outcome = NOTHING_YET
        self._unfinished: Choice | None = None
        self._before: Reading = {}  # the reading on which the last action was chosen
        self._reading: Reading = {}
        self._now = 0.0
        self._values: dict[int, Any] | None = None  # by their place in a state
        self._failures: Counter[str] = Counter()

    def hear(self, reading: Reading, time: float, state: Callable[[], State] | None = None) -> None:
        """Take a reading. `state` gives it together with what is computed from teammates, if there are any."""
        self._now = time
        if self._features:
            assembled = state() if state else self._task.assemble(reading)
            self._reading = dict(zip(self._task.names, assembled, strict=True)) | dict(reading)
            self._values = self._worked_out()

    def confusion(self, reading: Reading) -> str:
        """Return why the objects that it remembers cannot be told apart in a reading, if that is so."""
        for listed in self._lists:
            rows, at = reading.get(listed.name), listed.identity()
            if isinstance(rows, tuple) and rows:
                [(commonest, _)] = Counter(row[at] for row in rows).most_common(1)
                try:
                    listed.identified(rows, commonest)
                except InputError as error:
                    return str(error)
        return ""

    def began(self, action: str, reading: Reading) -> None:
        """An action that is still under way has gone well so far, and one that it replaces has been done."""
        self._note_done()
        self._unfinished = self._task.parse(action)
        self._action = self._task.action(action).name
        self._outcome = StepOutcome.DONE
        self._before = reading
        self._values = None

    def ended(self, outcome: str) -> None:
        self._outcome = outcome
        if outcome == StepOutcome.DONE:
            self._note_done()
            self._failures[self._action] = 0
        elif outcome == StepOutcome.FAILED:
            self._failures[self._action] += 1
        self._unfinished = None
        self._values = None

    @property
    def may_recover(self) -> bool:
        """A policy that sees a failure in its state can be taught what to do about it."""
        sees = any(call.function is Recall.LAST_OUTCOME for call in self._calls)
        return sees and self._outcome == StepOutcome.FAILED and self._failures[self._action] <= RETRIES

    def recall(self, state: State) -> State:
        """Return the state of the newest reading, with what is remembered in its places."""
        if not self._reading:
            return state
        if self._values is None:
            self._values = self._worked_out()
        return tuple([self._values.get(at, value) for at, value in enumerate(state)])

    def _note_done(self) -> None:
        choice = self._unfinished
        self._unfinished = None
        for call in self._calls:
            if choice is None or call.action != choice.action:
                continue
            if call.word is None or call.word in map(str, choice.values.values()):
                for identity in self._objects_in(choice, call.of_list):
                    occasions = self._occasions[call, identity]
                    occasions.count += 1
                    self._untimed.append(occasions)

    def _objects_in(self, choice: Choice, of_list: str) -> list[object]:
        """Return the identities of the objects of a list that a choice names."""
        if not of_list:
            return [None]
        listed = self._task.features[self._task.index(of_list)]
        assert listed.each
        at = listed.identity()
        parameters = self._task.action(choice).parameters
        rows = [choice.values[p.name] for p in parameters if p.of == of_list]
        return [listed.each[at].known(row[at]) for row in rows]

    def _worked_out(self) -> dict[int, Any]:
        """Bring each memory up to date. Doing that twice for one reading changes nothing."""
        while self._untimed:
            self._untimed.pop().latest = self._now
        names = self._known(self._reading)
        for call in self._calls:
            if call.of_list:
                for one in names[call.of_list]:
                    one[call.key] = self._value(call, names | {IT: one})
            else:
                names[call.key] = self._value(call, names)
        return {at: self._in_state(feature, names) for at, feature in self._features.items()}

    def _known(self, reading: Reading) -> _Names:
        present = (feature.as_sensed for feature in self._task.features if not feature.remembers)
        names = {feature.name: feature.known(reading[feature.name]) for feature in present}
        for definition in self._definitions:
            names[definition.name] = definition.value(names)
        return names

    def _identity(self, of_list: str, one: _Names) -> object:
        listed = self._task.features[self._task.index(of_list)]
        assert listed.each
        return one[listed.each[listed.identity()].name]

    def _value(self, call: MemoryCall, names: _Names) -> Any:
        if call.function is Recall.LAST_ACTION:
            return self._action
        if call.function is Recall.LAST_OUTCOME:
            return str(self._outcome)
        identity = self._identity(call.of_list, names[IT]) if call.of_list else None
        if call.function is Recall.CHANGE:
            return self._change(call, names, identity)
        occasions = self._occasions[call, identity]
        if call.argument:
            occasions.note(_or(False, Expression(call.argument).holds, names), self._now)
        if call.function is Recall.SINCE:
            # A clock that was set back says nothing about how long ago it was.
            return self._now - occasions.latest if self._now >= occasions.latest else math.inf
        return occasions.count if call.function is Recall.TIMES else occasions.count > 0

    def _change(self, call: MemoryCall, names: _Names, identity: object) -> float:
        before = self._known({**self._reading, **self._before})
        for one in before[call.of_list] if call.of_list else ():
            if self._identity(call.of_list, one) == identity:
                before[IT] = one
        now, then = (_or(math.nan, Expression(call.argument), one) for one in (names, before))
        return 0.0 if is_missing(now) or is_missing(then) else float(subtract(now, then))

    def _in_state(self, feature: Feature, names: _Names) -> Any:
        if not feature.each:
            return _held(feature, _or(math.nan, self._expressions["", feature.name], names))
        rows = []
        for row, one in zip(self._reading[feature.name], names[feature.name], strict=True):
            sensed = iter(row)
            cells = (
                _held(f, _or(math.nan, self._expressions[feature.name, f.name], names | {IT: one}))
                if f.remembers
                else next(sensed)
                for f in feature.each
            )
            rows.append(tuple(cells))
        return feature.arranged(tuple(rows))


def _or(otherwise: Any, evaluate: Callable[[_Names], Any], names: _Names) -> Any:
    try:
        return evaluate(names)
    except InputError:
        return otherwise


def _held(feature: Feature, value: Any) -> float:
    """Return an expression's value as a state holds it, which has to be finite."""
    if isinstance(value, str):
        return feature.codes[value]
    if is_missing(value):
        return float(feature.stand_in if feature.unseen is None else feature.unseen)
    assert feature.compute
    if feature.compute.op == Recall.CHANGE or feature.kind.period:
        return float(value)
    low = feature.low if feature.low is not None else -LONG_AGO if value == -math.inf else -math.inf
    high = feature.high if feature.high is not None else LONG_AGO if value == math.inf else math.inf
    return float(min(max(value, low), high))
