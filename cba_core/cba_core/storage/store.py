"""A session's folder: the log and the events, in SQLite."""

from __future__ import annotations

import fcntl
import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import IO, Any

from cba_core.errors import Failure, InputError
from cba_core.records import Entry, Event
from cba_core.task import Task

FORMAT = 2
FILE_NAME = "session.db"
_APPLICATION_ID = int.from_bytes(b"cbaS", "big")
_ENTRY_FIELDS = [field.name for field in fields(Entry)]
_CREATE = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE log (
    revision INTEGER PRIMARY KEY, input_id TEXT UNIQUE, kind TEXT, policy TEXT, robot TEXT, ref TEXT,
    state TEXT, action TEXT, predicted TEXT, uncorrected INTEGER, key TEXT, value TEXT, time REAL, wall REAL,
    step_seconds REAL DEFAULT 0);
CREATE TABLE events (time REAL, wall REAL, kind TEXT, robot TEXT, data TEXT);
INSERT INTO meta VALUES ('id', '"{{id}}"');
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# What brings a session of each earlier format to the next. Reading needs none of it.
_MIGRATIONS = {1: "ALTER TABLE log ADD COLUMN step_seconds REAL DEFAULT 0"}


class Store:
    """Open with `write`, `read` or `in_memory`. An entry is on disk when `append` returns."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None, lock: IO[bytes] | None = None):
        self.folder = folder
        self._database = database
        self._lock = lock

    @classmethod
    def in_memory(cls) -> Store:
        database = sqlite3.connect(":memory:")
        database.executescript(_CREATE.format(id=uuid.uuid4().hex))
        return cls(database, None)

    @classmethod
    def read(cls, folder: Path) -> Store:
        """Open a session, even a running one, without changing it."""
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{folder}: not a session folder: it has no {FILE_NAME}")
        with _explained(folder):
            store = cls(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True), folder)
        return store._checked(create=False)

    @classmethod
    def write(cls, folder: Path) -> Store:
        """Create a session or resume it, as its only writer."""
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = (folder / "lock").open("ab")
        except OSError as error:
            raise InputError(f"{folder}: cannot write a session here: {error.strerror}") from None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise Failure(f"{folder}: a running session is using this folder") from None
        with _explained(folder):
            store = cls(sqlite3.connect(folder / FILE_NAME), folder)._checked(create=True)
            store._lock = lock
            # With a write-ahead log, a report can read while the teacher writes.
            store._database.executescript("PRAGMA journal_mode = WAL")
        return store

    def _checked(self, create: bool) -> Store:
        try:
            with _explained(self.folder):
                if create and not self._one("SELECT count(*) FROM sqlite_master"):
                    self._database.executescript(_CREATE.format(id=uuid.uuid4().hex))
                if self._one("PRAGMA application_id") != _APPLICATION_ID:
                    raise InputError(f"{self.folder}: {FILE_NAME} was not written by cba")
                if (version := self._one("PRAGMA user_version")) > FORMAT:
                    raise InputError(
                        f"{self.folder}: written by a newer cba (format {version}; this one reads up to "
                        f"{FORMAT}); upgrade cba to open it"
                    )
                if (finding := self._one("PRAGMA quick_check(1)")) != "ok":
                    raise sqlite3.DatabaseError(finding.splitlines()[-1])
                if self._one("SELECT count(*) != coalesce(max(revision), 0) FROM log"):
                    raise sqlite3.DatabaseError("entries are missing from the log")
                for old in range(version, FORMAT) if create else ():
                    self._database.executescript(
                        f"BEGIN; {_MIGRATIONS[old]}; PRAGMA user_version = {old + 1}; COMMIT"
                    )
        except (InputError, Failure):
            self._database.close()
            raise
        return self

    def _one(self, query: str, *parameters: Any) -> Any:
        row = self._database.execute(query, parameters).fetchone()
        return row[0] if row else None

    def close(self) -> None:
        if self._lock:
            # Leave one file that opens anywhere, read-only media included. An open reader prevents it.
            with suppress(sqlite3.Error):
                self._database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self._database.close()
        if self._lock:
            self._lock.close()

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get(self, key: str, default: Any = None) -> Any:
        """Read `id`, `tasks`, `robots`, `recipe`, `domain`, `labels`, `overrides` or `result`."""
        with _explained(self.folder):
            value = self._one("SELECT value FROM meta WHERE key = ?", key)
            return default if value is None else json.loads(value)

    def set(self, **values: Any) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        self._insert("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def tasks(self) -> dict[str, Task]:
        """Each policy's task."""
        return {policy: Task.from_dict(task) for policy, task in self.get("tasks", {}).items()}

    def append(self, *entries: Entry) -> None:
        """Write all of the entries or none."""
        rows = [vars(entry) | {"state": json.dumps(entry.state), "wall": time.time()} for entry in entries]
        columns = [*_ENTRY_FIELDS, "wall"]
        self._insert(f"INSERT INTO log ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", rows)

    def record(self, events: Iterable[Event]) -> None:
        """Events survive a crash of the process, but do not wait for the disk: a stop may be next in line."""
        rows = [(event.time, event.wall, event.kind, event.robot, json.dumps(event.data)) for event in events]
        self._insert("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows, synchronous="NORMAL")

    def _insert(self, statement: str, rows: Iterable[Any], synchronous: str = "FULL") -> None:
        with _explained(self.folder), self._database:
            self._database.execute(f"PRAGMA synchronous = {synchronous}")
            self._database.executemany(statement, rows)

    def entries(self) -> list[Entry]:
        with _explained(self.folder):
            rows = self._database.execute("SELECT * FROM log ORDER BY revision")
            columns = [column[0] for column in rows.description]
            named = ({c: v for c, v in zip(columns, row, strict=True) if c != "wall"} for row in rows)
            return [replace(Entry(**row), state=tuple(json.loads(row["state"]))) for row in named]

    def wall_times(self) -> dict[int, float]:
        """The Unix time at which each revision was written."""
        with _explained(self.folder):
            return dict(self._database.execute("SELECT revision, wall FROM log"))

    def events(self) -> Iterator[Event]:
        with _explained(self.folder):
            for at, wall, kind, robot, data in self._database.execute("SELECT * FROM events ORDER BY rowid"):
                yield Event(at, wall, kind, robot, json.loads(data))


@contextmanager
def _explained(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise Failure(f"{folder}: cannot use {FILE_NAME}: {error}") from None
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise InputError(
            f"{folder}: {FILE_NAME} is damaged ({error}); it has been left as it is. "
            "Restore a copy, or try the .recover command of sqlite3 on one"
        ) from None
