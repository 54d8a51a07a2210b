"""A session's folder: the log and the events, in SQLite."""

from __future__ import annotations

import fcntl
import json
import os
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from cba_core.errors import Failure, InputError, about
from cba_core.kinds.values import UNRECORDED, State, state_from_plain, state_to_plain
from cba_core.records import Event
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.rows import Row, from_row, to_row
from cba_core.storage.entries.task_changes import TaskGrowth
from cba_core.task import Task

FORMAT = 6
FILE_NAME = "session.db"
# What a session writes beside it. SQLite would take over, or delete, a stranger's journal.
COMPANIONS = ("control.json", "scenes.db", *(f"{FILE_NAME}-{suffix}" for suffix in ("wal", "shm", "journal")))
_CHECKPOINT_SECONDS = 5.0
_APPLICATION_ID = int.from_bytes(b"cbaS", "big")
_STATE = Row._fields.index("state")  # the column that is stored as JSON
_CREATE = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE log (
    revision INTEGER PRIMARY KEY, input_id TEXT UNIQUE, kind TEXT, policy TEXT, robot TEXT, ref TEXT,
    state TEXT, action TEXT, predicted TEXT, uncorrected INTEGER, key TEXT, value TEXT, time REAL, wall REAL,
    step_seconds REAL DEFAULT 0, teacher TEXT DEFAULT '');
CREATE TABLE events (time REAL, wall REAL, kind TEXT, robot TEXT, data TEXT);
INSERT INTO meta VALUES ('id', '"{{id}}"');
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# What brings a session of each released format to the next, and the number of that.
_MIGRATIONS = {
    1: ("ALTER TABLE log ADD COLUMN step_seconds REAL DEFAULT 0", 2),
    2: ("ALTER TABLE log ADD COLUMN teacher TEXT DEFAULT ''", 4),
    # In format 4, any option of `default` gave a task with pictures the committee.
    4: (
        """UPDATE meta SET value = json_insert(value, '$.method_options.model', 'committee')
        WHERE key = 'recipe' AND json_extract(value, '$.method') = 'default'
        AND json_extract(value, '$.method_options') != '{}'
        AND EXISTS (SELECT 1 FROM meta, json_tree(meta.value) AS part
                    WHERE meta.key = 'tasks' AND part.key = 'image' AND part.type = 'true')""",
        5,
    ),
    # Format 6 only adds keys to tasks and tests, and kinds of entry, which an older cba must not misread.
    5: ("", 6),
}


class Store:
    """Open with `write`, `read` or `in_memory`. An entry is on disk when `append` returns."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None, lock: IO[bytes] | None = None):
        self.folder = folder
        self._database = database
        self._lock = lock
        self._checkpointed = time.monotonic()

    @classmethod
    def in_memory(cls) -> Store:
        database = sqlite3.connect(":memory:")
        database.executescript(_CREATE.format(id=uuid.uuid4().hex))
        return cls(database, None)

    @classmethod
    def read(cls, folder: Path) -> Store:
        """Return a copy of a session as it is now, even of a running one, which is neither changed nor held up."""
        path = folder / FILE_NAME
        if not path.is_file():
            raise InputError(f"{folder}: not a session folder: it has no {FILE_NAME}")
        # SQLite reads a file that was copied while in use only if it may write beside it, or knows it fixed.
        fixed = not os.access(folder, os.W_OK) and not (folder / f"{FILE_NAME}-wal").exists()
        uri = f"{path.absolute().as_uri()}?mode=ro&immutable={fixed:d}"
        copy = sqlite3.connect(":memory:")
        with _explained(folder), closing(sqlite3.connect(uri, uri=True)) as database:
            # The backup would wait for a lock without end. A query gives up, and holds it for the backup.
            database.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
            database.backup(copy)
        return cls(copy, folder)._checked()

    @classmethod
    def write(cls, folder: Path) -> Store:
        """Create a session or resume it, as its only writer."""
        if holds_session(folder):
            cls.read(folder).close()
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
            if not (folder / FILE_NAME).exists():
                # Whole or not at all, so an empty file is always a loss and never a start that was killed.
                draft = folder / f".{uuid.uuid4().hex}.db"
                with cls.in_memory() as new, closing(sqlite3.connect(draft)) as database:
                    new._database.backup(database)
                draft.rename(folder / FILE_NAME)
            store = cls(sqlite3.connect(folder / FILE_NAME), folder)._checked()
            store._lock = lock
            # With a write-ahead log, a report can read while the teacher writes.
            store._database.executescript("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 250")
        return store

    def _checked(self) -> Store:
        try:
            with _explained(self.folder):
                if not self._one("SELECT count(*) FROM sqlite_master"):
                    raise sqlite3.DatabaseError("it is empty")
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
                while version < FORMAT:
                    if version not in _MIGRATIONS:
                        raise InputError(f"{self.folder}: no release of cba wrote format {version}")
                    script, version = _MIGRATIONS[version]
                    self._database.executescript(f"BEGIN; {script}; PRAGMA user_version = {version}; COMMIT")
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

    @property
    def revision(self) -> int:
        with _explained(self.folder):
            return int(self._one("SELECT count(*) FROM log"))

    def get(self, key: str, default: Any = None) -> Any:
        """Read `id`, `tasks`, `robots`, `recipe`, `domain`, `drivers`, `meanings`, `labels` or the like."""
        with _explained(self.folder):
            value = self._one("SELECT value FROM meta WHERE key = ?", key)
            return default if value is None else json.loads(value)

    def set(self, **values: Any) -> None:
        with self._transaction():
            self._set(values)

    def _set(self, values: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        self._database.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def verdict(self) -> dict[str, Any]:
        """Return the last evaluation's figures, unless the policy has been taught since."""
        result = self.get("result", {})
        with _explained(self.folder):
            if result.get("revision") != self._one("SELECT count(*) FROM log"):
                return {}
        return {
            key: result[key]
            for key in result
            if key.startswith(
                ("success", "converged", "ready", "asked", "teacher_seconds", "watching", "measure.")
            )
        }

    def tasks(self) -> dict[str, Task]:
        """Return each policy's task."""
        return {policy: Task.from_dict(task) for policy, task in self.get("tasks", {}).items()}

    def set_tasks(self, tasks: Mapping[str, Task]) -> None:
        """Stored states follow a task that has grown, or whose features are now listed in another order."""
        stored = self.tasks()
        moved = {p: stored[p] for p, task in tasks.items() if _columns(stored.get(p, task)) != _columns(task)}

        def carried(policy: str, named: Mapping[str, Any]) -> dict[str, Any]:
            return (
                dict.fromkeys(tasks[policy].names, UNRECORDED) | dict(named)
                if policy in moved
                else dict(named)
            )

        rows = [
            (
                _text(tasks[e.policy].check_state(carried(e.policy, moved[e.policy].named(e.state)))),
                e.revision,
            )
            for e in (self.rows() if moved else ())
            if e.state and e.policy in moved
        ]
        meta: dict[str, Any] = {
            "tasks": {policy: task.to_dict() for policy, task in (stored | dict(tasks)).items()}
        }
        notes = []
        if any(len(old.names) < len(tasks[policy].names) for policy, old in moved.items()):
            field = [met | {"state": carried(met["policy"], met["state"])} for met in self.get("field", [])]
            meta["field"], revision = field, self._one("SELECT count(*) FROM log") + 1
            notes = [TaskGrowth(revision=revision, input_id=f"grown-{revision}", policies=tuple(moved))]
        with self._transaction():
            self._insert(notes)
            self._database.executemany("UPDATE log SET state = ? WHERE revision = ?", rows)
            self._set(meta)

    def append(self, *entries: Entry) -> None:
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        """Write all of the entries or none."""
        with self._transaction():
            self._insert(entries)

    def _insert(self, entries: Iterable[Entry]) -> None:
        rows = (
            (*row[:_STATE], _text(row.state), *row[_STATE + 1 :], time.time()) for row in map(to_row, entries)
        )
        columns = [*Row._fields, "wall"]
        marks = ", ".join("?" for _ in columns)
        self._database.executemany(f"INSERT INTO log ({', '.join(columns)}) VALUES ({marks})", rows)

    def record(self, events: Iterable[Event]) -> None:
        """Events survive a crash of the process, but seldom wait for the disk: a stop may be next in line."""
        rows = [(event.time, event.wall, event.kind, event.robot, json.dumps(event.data)) for event in events]
        with self._transaction(durable=False):
            self._database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)

    @contextmanager
    def _transaction(self, durable: bool = True) -> Iterator[None]:
        with _explained(self.folder), self._database:
            self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            yield
        if self._lock and (durable or time.monotonic() > self._checkpointed + _CHECKPOINT_SECONDS):
            self._checkpointed = time.monotonic()
            # Move it into the one file that people copy. If that fails, it is safe in the write-ahead log.
            with suppress(sqlite3.Error):
                self._one(f"PRAGMA wal_checkpoint({'TRUNCATE' if durable else 'PASSIVE'})")

    def entries(self) -> list[Entry]:
        rows = self.rows()
        with about(str(self.folder)):
            return list(map(from_row, rows))

    def rows(self) -> list[Row]:
        """Return the log in its flat form, exactly as it was written."""
        with _explained(self.folder):
            stored = self._database.execute(f"SELECT {', '.join(Row._fields)} FROM log ORDER BY revision")
            return [
                Row._make(
                    (*cells[:_STATE], state_from_plain(json.loads(cells[_STATE])), *cells[_STATE + 1 :])
                )
                for cells in stored
            ]

    def wall_times(self) -> dict[int, float]:
        """Return the Unix time at which each revision was written."""
        with _explained(self.folder):
            return dict(self._database.execute("SELECT revision, wall FROM log"))

    def events(self) -> Iterator[Event]:
        with _explained(self.folder):
            for at, wall, kind, robot, data in self._database.execute("SELECT * FROM events ORDER BY rowid"):
                yield Event(at, wall, kind, robot, json.loads(data))


def _text(state: State) -> str:
    return json.dumps(state_to_plain(state))


def _columns(task: Task) -> list[Any]:
    """Return what decides how a state is laid out. A list's position gives the order of its objects."""
    return [
        (feature.name, feature.codes, feature.kind.meaning().get("position")) for feature in task.features
    ]


def holds_session(folder: Path) -> bool:
    """Return whether there is a session to resume. A folder where a new one would replace something is refused."""
    if (folder / FILE_NAME).exists():
        return True
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder for the session, but this is a file")
    if taken := [name for name in (FILE_NAME, *COMPANIONS) if os.path.lexists(folder / name)]:
        raise InputError(
            f"{folder}: not a session, and one here would replace its {taken[0]}; use another folder"
        )
    return False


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
