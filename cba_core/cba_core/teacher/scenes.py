"""Remembers how the world looked at each request, step and lesson, in bounded space."""

from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

from cba_core.records import Request
from cba_core.storage.scenes import SceneFile

WORLD = ""  # in place of a robot's name, for the scene that shows them all
MOST_BYTES = 32 * 2**20
_ID_BYTES = 200


class Scenes:
    """Each scene is JSON, and is empty if there is none."""

    def __init__(self, folder: Path | None, most_bytes: int = MOST_BYTES) -> None:
        self.live: dict[str, str] = {}  # by robot, while somebody looks
        self._file = SceneFile(folder) if folder else None
        self._recent: OrderedDict[str, str] = OrderedDict()  # by id, oldest first
        self._uses: dict[str, int] = {}  # many steps share one scene
        self._pinned: dict[str, str] = {}
        self._room = most_bytes

    def note(self, id: str, robot: str) -> None:
        """The robot's present scene is that of this request or step."""
        self.remember(id, self.live.get(robot) or self.live.get(WORLD, ""))

    def remember(self, id: str, scene: str) -> None:
        if not scene:
            return
        self._forget(id)
        self._recent[id], self._uses[scene] = scene, self._uses.get(scene, 0) + 1
        self._room -= _ID_BYTES + len(scene) * (self._uses[scene] == 1)
        while self._room < 0:
            self._forget(next(iter(self._recent)))

    def _forget(self, id: str) -> None:
        if scene := self._recent.pop(id, ""):
            self._uses[scene] -= 1
            self._room += _ID_BYTES
            if not self._uses[scene]:
                del self._uses[scene]
                self._room += len(scene)

    def pin(self, checks: Iterable[Request]) -> None:
        """Spot checks keep their scenes for as long as they wait."""
        self._pinned = {
            one.id: self._pinned[one.id]
            if one.id in self._pinned
            else self.of(one.id) or self.of(one.decision_id)
            for one in checks
        }

    def keep(self, ref: str) -> None:
        """A lesson's scene outlasts the session."""
        if self._file and (scene := self._pinned.get(ref) or self._recent.get(ref)):
            self._file.keep(ref, scene)

    def of(self, id: str) -> str:
        return self._pinned.get(id) or self._recent.get(id) or (self._file.get(id) if self._file else "")
