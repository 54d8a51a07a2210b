"""What happened in a session, and the papers' measures of it. Its clock stands still during pauses."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Chooser
from cba_core.records import Ending, Event
from cba_core.sim.stored import stored_verdict
from cba_core.storage.entries.lessons import Demonstration, Label
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.summary import Tally, summarize


@dataclass
class Episode:
    requests: int = 0
    mistakes: int = 0
    end: float = 0.0
    measures: dict[str, float] = field(default_factory=dict)


class History:
    """Reads a store in one pass, keeping only numbers, so that a long session is quick to report."""

    def __init__(self, store: Store) -> None:
        self.name = store.folder.resolve().name if store.folder else ""
        self.folder = store.folder or Path()
        self.id: str = store.get("id")
        self.labels: dict[str, Any] = store.get("labels", {})
        self.recipe: dict[str, Any] = store.get("recipe", {})
        self.domain: str = store.get("domain", "")
        self.robots: list[str] = list(store.get("robots", {}))
        self.log = Log(store.entries())
        self.inputs: list[Label] = [entry for entry in self.log.standing() if not entry.imported]
        self.tally = Tally()
        self.duration = max((entry.time for entry in self.inputs), default=0.0)
        self.episodes: list[Episode] = []
        self.endings: dict[int, Ending] = {}
        self.exams: list[tuple[int, float]] = []
        self.waits: list[tuple[float, float]] = []  # from and until
        self._step_times: list[float] = []
        self._step_alone: list[bool] = []
        self._episode = Episode()
        self._number = 0
        self._asking: dict[str, float] = {}
        for event in store.events():
            self._add(event)
        self.waits += [(since, self.duration) for since in self._asking.values()]
        self.readiness = stored_verdict(store)
        self.verdict = store.verdict() | {"ready": self.readiness.ready}

    def _add(self, event: Event) -> None:
        counted = self.tally.steps[event.robot]
        self.tally.add(event)
        self.duration = max(self.duration, event.time)
        data = event.data
        if event.kind == "step" and self.tally.steps[event.robot] > counted:
            self._step_times.append(event.time)
            self._step_alone.append(data["chooser"] == Chooser.ROBOT)
            self._episode.mistakes += data.get("wrong", False)
        elif event.kind == "request":
            self._episode.requests += 1
            self._asking[event.robot] = event.time
        elif event.kind == "closed":
            self._asking.pop(event.robot, None)
            self.waits.append((event.time - data["waited"], event.time))
        elif event.kind == "evaluation":
            self.exams.append((data["inputs"], data["success"]))
        elif event.kind == "control" and data["episode"] != self._number:
            # The teacher may have ended it, and then it has no result.
            self._end_episode(event.time, data["episode"])
        elif event.kind == "ending":
            self.endings[data["episode"]] = ending = Ending(**data)
            # A mark that was taken back, or given again, changes an earlier result.
            for episode in self.episodes[-3:]:
                if episode.measures.get("episode") == ending.episode:
                    episode.measures["success"] = ending.success
        elif event.kind == "episode":
            if data["episode"] >= self._number:
                self._end_episode(event.time, data["episode"] + 1)
            self.episodes[-1].measures = data

    def _end_episode(self, time: float, following: int) -> None:
        self._episode.end = time
        self._number = following
        self.episodes.append(self._episode)
        self._episode = Episode()

    @cached_property
    def queue_length(self) -> tuple[Array, Array]:
        """The times at which the number of open requests changed, from start to end, and that number."""
        ends = np.array(self.waits).reshape(-1, 2).round(6)
        times, index = np.unique(
            np.concatenate([*ends.T, [0.0, round(self.duration, 6)]]), return_inverse=True
        )
        changes = np.concatenate([np.ones(len(ends)), -np.ones(len(ends)), [0, 0]])
        return times, np.bincount(index, changes).cumsum().astype(int)

    @property
    def time_by_queue_length(self) -> Array:
        times, lengths = self.queue_length
        return np.bincount(lengths[:-1], np.diff(times), minlength=2)

    @property
    def longest_busy(self) -> float:
        times, lengths = self.queue_length
        edges = np.diff(np.concatenate([[0], lengths > 0]).astype(int))
        return float((times[edges < 0] - times[edges > 0]).max(initial=0.0))

    def autonomy_over_time(self, bins: int) -> tuple[Array, Array]:
        span = (0.0, self.duration or 1.0)
        steps, edges = np.histogram(self._step_times, bins, span)
        alone, _ = np.histogram(self._step_times, bins, span, weights=np.array(self._step_alone, dtype=float))
        return ((edges[:-1] + edges[1:]) / 2)[steps > 0], alone[steps > 0] / steps[steps > 0]

    def waiting_over_time(self, bins: int) -> tuple[Array, Array]:
        """Return the share of its time that the average robot spent waiting."""
        times, lengths = self.queue_length
        edges = np.linspace(0.0, self.duration or 1.0, bins + 1)
        waited = np.interp(edges, times, np.concatenate([[0], np.cumsum(lengths[:-1] * np.diff(times))]))
        return (edges[:-1] + edges[1:]) / 2, np.diff(waited) / np.diff(edges) / max(len(self.robots), 1)

    def windowed_accuracy(self, window: int) -> tuple[Array, Array]:
        """Return how often the policy had predicted the teacher's answer, before learning it."""
        hits = np.array(
            [entry.action == entry.predicted for entry in self.inputs if isinstance(entry, Demonstration)]
        )
        sums = np.concatenate([[0], hits.cumsum()])
        ends = np.arange(1, len(hits) + 1)
        starts = np.maximum(ends - window, 0)
        return ends, (sums[ends] - sums[starts]) / (ends - starts)

    @property
    def requests_by_episode(self) -> list[int]:
        """The unfinished episode counts too, if it has had any."""
        episodes = [*self.episodes, self._episode] if self._episode.requests else self.episodes
        return [episode.requests for episode in episodes]

    def inputs_by_robot(self, kind: str) -> list[int]:
        counts = Counter(entry.robot for entry in self.inputs if entry.kind == kind)
        return [counts[robot] for robot in self.robots]

    @property
    def inputs_to_clean_episode(self) -> int | None:
        """The papers' stopping rule: the inputs before the first episode with no request and no mistake."""
        times = np.array([entry.time for entry in self.inputs])
        start = 0.0
        for episode in self.episodes:
            if episode.measures and not (
                episode.requests or episode.mistakes or ((times > start) & (times <= episode.end)).any()
            ):
                return int((times <= start).sum())
            start = episode.end
        return None

    def course(self) -> dict[str, Any]:
        return {
            "autonomy_by_tenth": self.autonomy_over_time(10)[1].tolist(),
            "waiting_by_tenth": self.waiting_over_time(10)[1].tolist(),
            "time_by_queue_length": self.time_by_queue_length.tolist(),
            "requests_by_episode": self.requests_by_episode,
        }

    def figures(self) -> dict[str, Any]:
        by_length = self.time_by_queue_length
        robots = max(len(self.robots), 1)
        waited = float(by_length @ np.arange(len(by_length)))
        return summarize(self.log, self.tally, self.duration) | {
            **self.verdict,
            "wrong_steps": self.tally.wrong if self.tally.judged else None,
            "inputs_per_robot": self.log.inputs / robots,
            "training_time": max((entry.time for entry in self.inputs), default=0.0),
            "longest_busy": self.longest_busy,
            "several_waiting": float(by_length[2:].sum()),
            "share_waiting": waited / robots / self.duration if self.duration else 0.0,
            "inputs_to_clean_episode": self.inputs_to_clean_episode,
        }
