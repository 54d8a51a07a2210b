"""Reads a file that a user named."""

from pathlib import Path

from cba_core.errors import InputError


def read_limited(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(error.strerror) from None
    if len(content) > most_bytes:
        limit = f"{most_bytes // 2**20} MiB" if most_bytes >= 2**20 else f"{most_bytes // 2**10} KiB"
        raise InputError(f"larger than the limit of {limit}")
    return content
