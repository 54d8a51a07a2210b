"""The scenes of a session's lessons. They are only for looking at, so they have a file of their own."""

import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

FILE_NAME = "scenes.db"
MOST_BYTES = 64 * 2**20


class SceneFile:
    """The oldest scenes give way to new ones. No trouble with this file may hold up a lesson."""

    def __init__(self, folder: Path, most_bytes: int = MOST_BYTES) -> None:
        self._path = folder / FILE_NAME
        self._most_bytes = most_bytes

    def keep(self, ref: str, scene: str) -> None:
        packed = zlib.compress(scene.encode(), 1)
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path, timeout=0)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            # `ends` is where the scene would end if none had ever been dropped.
            database.execute(
                "CREATE TABLE IF NOT EXISTS scenes (ends INTEGER PRIMARY KEY, ref UNIQUE, scene)"
            )
            ends = len(packed) + database.execute("SELECT coalesce(max(ends), 0) FROM scenes").fetchone()[0]
            database.execute("DELETE FROM scenes WHERE ends <= ?", [ends - self._most_bytes])
            database.execute("INSERT OR REPLACE INTO scenes VALUES (?, ?, ?)", [ends, ref, packed])

    def get(self, ref: str) -> str:
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        with suppress(sqlite3.Error, zlib.error), closing(sqlite3.connect(uri, uri=True)) as database:
            for (packed,) in database.execute("SELECT scene FROM scenes WHERE ref = ?", [ref]):
                return zlib.decompress(packed).decode()
        return ""
