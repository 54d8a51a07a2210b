"""A session's running totals, and the figures that commands print."""

from collections import Counter
from typing import Any

from cba_core.enums import Chooser, Reason
from cba_core.records import Ending, Event
from cba_core.storage.entries.lessons import Correction, Demonstration
from cba_core.storage.log import Log

_ENDINGS = 20


class Tally:
    def __init__(self) -> None:
        self.steps: Counter[str] = Counter()  # by robot, leaving out the steps of a parked robot
        self.autonomous: Counter[str] = Counter()
        self.newest_step: dict[str, str] = {}
        self.judged = 0
        self.wrong = 0
        self.standstills = 0  # requests for which a ready robot would have stood too
        self.waits = 0
        self.waited = 0.0
        self.episodes = 0
        self.endings: dict[int, Ending] = {}  # of the newest episodes

    def add(self, event: Event) -> None:
        data = event.data
        if event.kind == "step":
            self.newest_step[event.robot] = data["id"]
            alone = data["chooser"] == Chooser.ROBOT
            # A parked robot that has to ask, or that moves off by mistake, is not resting.
            if data["resting"] and alone and not data.get("wrong"):
                return
            self.steps[event.robot] += 1
            self.autonomous[event.robot] += alone
            if alone and "wrong" in data:
                self.judged += 1
                self.wrong += data["wrong"]
        elif event.kind == "setback":
            self.autonomous[event.robot] -= data["alone"]
        elif event.kind == "request":
            self.standstills += data["reason"] != Reason.TORN
        elif event.kind == "closed":
            self.waits += 1
            self.waited += data["waited"]
        elif event.kind == "ending":
            self._keep(Ending(**data))
        elif event.kind == "episode":
            self.episodes += 1
            self._keep(Ending(data["episode"], (data["success"],)))

    def _keep(self, ending: Ending) -> None:
        self.endings[ending.episode] = ending
        if len(self.endings) > _ENDINGS:
            del self.endings[min(self.endings)]

    @property
    def mean_wait(self) -> float:
        return self.waited / self.waits if self.waits else 0.0


def summarize(log: Log, tally: Tally, time: float) -> dict[str, Any]:
    steps = tally.steps.total()
    summary = {
        "demonstrations": log.counts[Demonstration.kind],
        "corrections": log.counts[Correction.kind],
        "inputs": log.inputs,
        "steps": steps,
        "autonomy": tally.autonomous.total() / steps if steps else 0.0,
        "episodes": tally.episodes,
        "time": time,
        "mean_wait": tally.mean_wait,
    }
    # Only a scripted teacher judges every step.
    return summary | ({"wrong_autonomous": tally.wrong / tally.judged} if tally.judged else {})
