"""The barrier that makes simulated time wait for decisions, refits and the scripted teacher."""

from collections.abc import Callable

from cba_core.records import Request, Settled, Tick
from cba_core.robot.liveness import SILENCE, Watchlist

TEACHER = "teacher"
# Going on without a slow party changes the result, which in a repeatable session is worse than waiting.
REPEATABLE_SILENCE = 15.0


def request_mark(request: Request | None) -> str:
    """Names one version of a request: its suggestion changes as the policy learns."""
    return f"{request.id}@{request.revision}" if request else ""


class Barrier:
    """A party that has gone silent is not waited for, so a dead node never stops the clock for long."""

    def __init__(self, repeatable: bool, warn: Callable[[str], object]) -> None:
        self.parties: dict[str, Settled] = {}
        self._watchlist = Watchlist(REPEATABLE_SILENCE if repeatable else SILENCE)
        self._warn = warn

    def hear(self, settled: Settled) -> None:
        self.parties[settled.party] = settled
        self._watchlist.heard(settled.party)

    def reached(self, tick: Tick, revision: int = 0) -> bool:
        for party in self._watchlist.expire():
            del self.parties[party]
            self._warn(f"{party} has gone silent; simulated time goes on without it")
        return all(
            (settled.boot_id, settled.tick) == (tick.boot_id, tick.number) and settled.revision >= revision
            for settled in self.parties.values()
        )
