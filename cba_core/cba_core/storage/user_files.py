"""Reads a file that a user named."""

from pathlib import Path

from cba_core import limits
from cba_core.errors import InputError

_FORMATS: dict[str, tuple[str, tuple[bytes, ...]]] = {
    "a NumPy file": (".npy .npz", (b"\x93NUMPY",)),
    "a ROS bag under another name than .mcap or .bag": ("", (b"#ROSBAG", b"\x89MCAP")),
    "a spreadsheet's workbook": (".xlsx .xlsm .xls .ods", (b"\xd0\xcf\x11\xe0",)),
    "a Parquet or Arrow file": (".parquet .feather .arrow", (b"PAR1\x15", b"ARROW1\0")),
    "an HDF5 or MATLAB file": (".h5 .hdf5 .mat", (b"\x89HDF", b"MATLAB 5")),
    "a pickle": (".pkl .pickle .pt", ()),
    "an SQLite database": (".db .sqlite", (b"SQLite format",)),
    "JSON": (".json .jsonl .ndjson", (b'{"', b"[{")),
    "a compressed file": (".gz .zip .bz2 .xz .zst", (b"\x1f\x8b", b"PK\x03\x04")),
}
_BAG_FILES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def bag_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.name.endswith(_BAG_FILES))


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").exists() or bool(bag_files(path))
    return (path.name.endswith((*_BAG_FILES, ".bag")) or path.name == "metadata.yaml") and path.exists()


def read_log(path: Path) -> bytes:
    """The bytes of a CSV file. A log in another format is named, by its suffix or by how it begins."""
    if path.is_dir():
        raise _not_csv("a folder")
    for kind, (suffixes, _) in _FORMATS.items():
        if path.suffix.casefold() in suffixes.split():
            raise _not_csv(kind)
    content = limits.read_limited(path, limits.DATA_FILE_BYTES)
    for kind, (_, beginnings) in _FORMATS.items():
        if content.startswith(beginnings):
            raise _not_csv(kind)
    if b"\0" in content:
        raise UnicodeError
    return content


def _not_csv(kind: str) -> InputError:
    return InputError(f"this is {kind}, which cba does not read as a log; save its rows as CSV")
