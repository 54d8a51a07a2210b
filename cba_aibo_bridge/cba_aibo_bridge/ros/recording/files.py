"""Opens a rosbag, whatever is left of its folder."""

import re
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from cba_core.config.yaml_file import read_yaml
from cba_core.errors import InputError
from cba_core.storage.user_files import bag_files
from cba_core.terminal.progress import tracked

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# How the files of one recording are named: from Lyrical on, and before.
_PARTS = (
    re.compile(r"(?P<number>\d+)_(?P<name>.*)_\d{4}_\d\d_\d\d-[\d_]{8}\.\w+"),
    re.compile(r"(?P<name>.*)_(?P<number>\d+)\.\w+"),
)
_ZSTD = b"\x28\xb5\x2f\xfd"
# rclpy's serialiser leaves four spare bytes for each empty list of doubles, such as a JointState's efforts.
_MOST_SPARE_BYTES = 16


class BagFiles:
    def __init__(self, reader: AnyReader, title: str) -> None:
        self._reader, self._title = reader, title
        self._connections = [connection for connection in reader.connections if connection.msgcount]
        self.types = {_full(c): str(c.msgtype).rpartition("/")[2] for c in self._connections}

    def messages(self, names: Collection[str], doing: str) -> Iterator[tuple[float, str, Any]]:
        """Each with the time at which it was recorded, and its topic."""
        chosen = [connection for connection in self._connections if _full(connection) in names]
        total = sum(connection.msgcount for connection in chosen)
        read = tracked(self._reader.messages(chosen), f"{doing} {self._title}", total, "messages")
        with _explained():
            for connection, nanoseconds, raw in read:
                plain = zstd.decompress(raw) if raw[:4] == _ZSTD else raw
                yield nanoseconds / 1e9, _full(connection), self._message(plain, connection.msgtype)

    def _message(self, raw: bytes, kind: str) -> Any:
        for spare in range(0, _MOST_SPARE_BYTES, 4):
            with suppress(AnyReaderError):
                return self._reader.deserialize(raw[: len(raw) - spare], kind)
        return self._reader.deserialize(raw, kind)


def _full(connection: Any) -> str:
    return "/" + str(connection.topic).lstrip("/")


@contextmanager
def opened(path: Path) -> Iterator[BagFiles]:
    with TemporaryDirectory() as folder:
        with _explained():
            files = [_unpacked(file, Path(folder)) for file in _parts(path)]
            # Older recorders store no definitions of their types.
            reader = AnyReader(files, default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            reader.open()
        try:
            yield BagFiles(reader, path.name)
        finally:
            reader.close()


def _parts(path: Path) -> list[Path]:
    """The files hold all that is needed. A folder's metadata, which a crash leaves out, only says which they are."""
    folder = path.parent if path.name == "metadata.yaml" else path
    if not folder.is_dir():
        return [path]
    found, listed = {file.name.removesuffix(".zstd"): file for file in reversed(bag_files(folder))}, []
    with suppress(InputError, KeyError, TypeError):
        names = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        listed = [Path(name).name.removesuffix(".zstd") for name in names]
    if missing := [name for name in listed if name not in found]:
        raise InputError(f"its file {missing[0]} is missing; name one that is there to read that alone")
    if not found:
        raise InputError("it holds no .mcap or .db3 file")
    if not listed and _several_recordings(found):
        raise InputError(f"it holds several recordings; name one of: {', '.join(sorted(found))}")
    return [found[name] for name in listed or sorted(found)]


def _several_recordings(names: Collection[str]) -> bool:
    parts = [next(filter(None, (pattern.fullmatch(name) for pattern in _PARTS)), None) for name in names]
    keys = {
        (part["name"], part["number"]) if part else (name, "")
        for part, name in zip(parts, names, strict=True)
    }
    return len(keys) < len(names) or len({name for name, _ in keys}) > 1


def _unpacked(file: Path, folder: Path) -> Path:
    if file.suffix != ".zstd":
        return file
    with zstd.open(file) as packed, (folder / file.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / file.stem


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged file fails in any of several libraries
        raise InputError(
            f"cannot read this bag ({str(error) or type(error).__name__}); "
            "if its recording was cut short, try `ros2 bag reindex` or `mcap recover`"
        ) from None
