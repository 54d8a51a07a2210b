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


def end_group_after(parent: int) -> None:
    """Have the kernel end this process 3 s after its `parent` has died, unless it has ended in good order by then.

    No Python takes part, since a simulator may hang in code that never lets go of the interpreter. The parent's death
    sends SIGQUIT, whose handler is C's `alarm`. That takes the signal's number, which is 3, for its seconds.

    However this process ends, the processes that it has started end with it, unless they have left its group.
    """
    _take_group_along()
    libc = ctypes.CDLL(None)
    libc.signal(signal.SIGQUIT, libc.alarm)
    libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGQUIT))
    if os.getppid() != parent:
        os.kill(os.getpid(), signal.SIGQUIT)


def _take_group_along() -> None:
    """Lead a process group, and leave a shell in it that kills the group once this process has let go of a pipe."""
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    # These are bare descriptors, since Python would close a file before it has finished exiting.
    heard, held = os.pipe()
    shell = "/bin/sh", "-c", "read _; kill -KILL 0"
    os.posix_spawn(shell[0], shell, {}, file_actions=[(os.POSIX_SPAWN_DUP2, heard, 0)])
    # A fork must not hold the pipe open. It is replaced and not closed, because a fork's own forks do the same.
    os.register_at_fork(after_in_child=lambda: os.dup2(heard, held, inheritable=False))
