"""How the processes that cba starts are started, and made to end with it."""

import ctypes
import os
import signal
import sys

# Holds the process id of the `cba run` that started a node, which the node must not outlive.
SUPERVISOR = "CBA_SUPERVISOR"
_PR_SET_PDEATHSIG = 1
_WITHOUT_P = (
    "import runpy, sys; del sys.path[0], sys.argv[0]; runpy.run_module(sys.argv[0], None, '__main__', True)"
)


def python_module(module: str) -> list[str]:
    """Return a command like `python -m`, in which no file in the working directory takes the place of a library."""
    return [sys.executable, *(("-P", "-m") if sys.version_info >= (3, 11) else ("-c", _WITHOUT_P)), module]


def end_after(parent: int) -> None:
    """Have the kernel end this process 3 s after its `parent` has died, unless it has ended in good order by then.

    No Python takes part, since a simulator may hang in code that never lets go of the interpreter. The parent's death
    sends SIGQUIT, whose handler is C's `alarm`. That takes the signal's number, which is 3, for its seconds.
    """
    libc = ctypes.CDLL(None)
    libc.signal(signal.SIGQUIT, libc.alarm)
    libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGQUIT))
    if os.getppid() != parent:
        os.kill(os.getpid(), signal.SIGQUIT)
