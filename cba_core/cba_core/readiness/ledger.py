"""A session's tests. Each is declared before it is seen, and all share one risk."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from cba_core.config.session import Ready
from cba_core.errors import Failure
from cba_core.readiness.bound import share_of_risk, still_needed, wealth
from cba_core.records import Ending
from cba_core.storage.log import Log
from cba_core.storage.store import Store

BACKGROUND = "simulated"  # any other source is the session's own episodes
_KEPT = 6
_PATIENCE = 15  # times the episodes of a flawless first test


@dataclass(frozen=True)
class Test:
    source: str  # simulated, real, emulated or live
    subject: Mapping[str, str]  # a digest of each thing that was tested, besides the lessons
    revision: int  # of the log
    ready: Ready
    risk: float
    number: int = 0  # among the session's tests
    endings: tuple[Ending, ...] = ()
    under_way: bool = False  # robots have set off, so the episode counts even if nothing more is heard of it

    def after(self, *endings: Ending) -> "Test":
        """An ending replaces an earlier one of the same episode."""
        known = {ending.episode: ending for ending in (*self.endings, *endings) if ending.runs}
        return replace(self, endings=tuple(known.values()), under_way=False)

    @cached_property
    def scores(self) -> list[float]:
        """Runs that may depend on each other give one score between them."""
        if self.ready.of == "team":
            return [float(ending.success >= 1) for ending in self.endings]
        return [x for ending in self.endings for x in (ending.scores if ending.apart else [ending.success])]

    @cached_property
    def left(self) -> int:
        return still_needed(self.scores, self.ready.success, self.risk)

    @property
    def passed(self) -> bool:
        return not self.left

    @property
    def hopeless(self) -> bool:
        """It has failed at over half the rate that the target allows, and so would take too long to pass."""
        count, target = len(self.scores), self.ready.success
        longest = _PATIENCE * still_needed([], target, share_of_risk(0, False))
        return not self.passed and (
            count - sum(self.scores) > 1 + count * (1 - target) / 2 or count > longest
        )

    @property
    def spent(self) -> bool:
        """One that ends with no loss hands its share of the risk on to the next."""
        return wealth(self.scores, self.ready.success) < -1e-9


class Ledger:
    def __init__(self, store: Store) -> None:
        kept = store.get("tests", {})
        self.tests = list(map(_from_plain, kept.get("newest", ())))
        self._spent: dict[str, int] = kept.get("spent", {"background": 0, "live": 0})  # by older tests
        self._store = store

    def declare(
        self, source: str, subject: Mapping[str, str], log: Log, ready: Ready, kept: bool = True
    ) -> Test:
        """The next test. One that will not be `kept` cannot be counted, so the log's length tells it from others."""
        background = source == BACKGROUND
        spent = self._spent[_pool(source)] + sum(
            t.spent for t in self.tests if _pool(t.source) == _pool(source)
        )
        spent += log.revision if background and (spent or not kept) else 0
        number = self.tests[-1].number + 1 if self.tests else 0
        return Test(source, subject, log.revision, ready, share_of_risk(spent, background), number)

    def keep(self, test: Test) -> None:
        """Add a test, or bring it up to date."""
        self.tests = list(({known.number: known for known in self.tests} | {test.number: test}).values())
        if len(self.tests) > _KEPT:
            # A pass is kept while it is the newest, since undoing a lesson may bring it back.
            best = max((known.number for known in self.tests if known.passed), default=None)
            oldest = self.tests.pop(int(self.tests[0].number == best))
            self._spent[_pool(oldest.source)] += oldest.spent
        with suppress(Failure):  # the next write saves it all
            self._store.set(tests={"newest": list(map(asdict, self.tests)), "spent": self._spent})


def _pool(source: str) -> str:
    return "background" if source == BACKGROUND else "live"


def _from_plain(plain: Mapping[str, Any]) -> Test:
    endings = tuple(Ending(**ending) for ending in plain["endings"])
    return Test(**{**plain, "ready": Ready(**plain["ready"]), "endings": endings})
