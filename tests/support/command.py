"""The cba command, as a process and in this one."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace
from unittest import mock

from cba_bringup.cli import run_command


def cba(*arguments):
    """An error that would reach the user as a traceback is raised."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", ["cba", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = run_command()
    return SimpleNamespace(
        status=status, out=out.buffer.getvalue().decode(), err=err.buffer.getvalue().decode()
    )
