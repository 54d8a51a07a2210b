"""A study: several ways to teach, each on the same seeds, and its folder."""

import csv
import hashlib
import io
import json
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from cba_core.config.session import Session
from cba_core.errors import InputError, about
from cba_core.storage.store import FILE_NAME
from cba_core.storage.tables import write_table
from cba_experiments.benchmarks.over_seeds import Result

RESULTS = "results.csv"
RUNS = "runs"


@dataclass(frozen=True)
class Arm:
    session: str
    method: str  # with the options that were given beside it
    varied: Mapping[str, Any]  # the other settings that differ between arms
    run: partial[Result]

    @property
    def label(self) -> str:
        return " ".join([self.method, *(f"{key}={text(value)}" for key, value in self.varied.items())])


def text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def fingerprint(session: Session) -> str:
    """Changes with cba's version and the user's files, so that a result is never reused after an edit."""
    beside = (Path(getattr(module, "__file__", None) or "/") for module in list(sys.modules.values()))
    files = {session.path, *session.code, *(file for file in beside if file.parent == session.path.parent)}
    for name in filter(None, (session.start_from, session.frozen)):
        files.add(path / FILE_NAME if (path := session.file(name)).is_dir() else path)
    versions = sorted({found.version for found in distributions(name="cba")})
    return digest(json.dumps([versions, sorted(digest(file.read_bytes()) for file in files)]).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def tidy(arms: Sequence[Arm], results: Sequence[Sequence[Result]]) -> str:
    """Return a row for each arm, seed and checkpoint."""
    rows = [row for arm, runs in zip(arms, results, strict=True) for run in runs for row in _rows(arm, run)]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    write_table(table := io.StringIO(), columns, ([row.get(column) for column in columns] for row in rows))
    return table.getvalue()


def _rows(arm: Arm, run: Result) -> Iterator[dict[str, Any]]:
    varied = {
        f"set.{key}": value if isinstance(value, float) else text(value) for key, value in arm.varied.items()
    }
    about = {"session": arm.session, "arm": arm.label, "method": arm.method, **varied, "seed": run["seed"]}
    for point in run.get("curve", [run]):
        figures = {key: value for key, value in point.items() if not isinstance(value, list | dict)}
        yield about | figures | {"folder": run.get("folder", "")}


class StudyFolder:
    """Each run's result and session, which a study that was interrupted resumes from, and the table of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.table = path / RESULTS
        self._record = path / RUNS / "study.json"
        with about(str(self._record)):
            try:
                self._known = json.loads(self._record.read_bytes()) if self._record.exists() else {}
            except ValueError as error:
                raise InputError(f"damaged: {error}") from None
        self.id: str = self._known.get("id") or uuid.uuid4().hex

    @property
    def has_own_table(self) -> bool:
        """Whether the table is as it was written, and so holds nothing that the runs do not."""
        return self.table.is_file() and digest(self.table.read_bytes()) == self._known.get("table")

    def note_table(self) -> None:
        self._record.write_text(json.dumps({"id": self.id, "table": digest(self.table.read_bytes())}))

    def rows(self) -> list[dict[str, str]]:
        if not (self._known and self.table.is_file()):
            return []
        with self.table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return list(csv.DictReader(file))
