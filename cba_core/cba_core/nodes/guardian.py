"""Sees to it that a process which runs a user's simulator can be ended, and leaves nothing behind.

A simulator may hang in code that never lets go of the interpreter, and a killed process cannot tidy up. So the work is
done by a guardian, which is this file run as a second process. It imports only the standard library, to start quickly.
"""

import atexit
import os
import resource
import select
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_GRACE = 3.0  # seconds that a process gets to end in good order
_POLL, _SHORT_POLL = 0.1, 0.01
# Linux ignores this limit. Its value can mark a family of processes, since every child inherits it, however it is made.
_MARK = resource.RLIMIT_RSS
_MAY_FORCE, _NEVER_FORCE = b"y", b"n"
_pipes: list[int] = []  # to the guardian of this process, once it has one


def guard(parent: int = 0) -> None:
    """However this process ends, end those that it has started, unless they have left its process group.

    It is itself killed 3 s after its `parent` has died, if one is given.
    """
    heard, told = os.pipe()
    highest = resource.getrlimit(_MARK)[1]
    mark = (2**60 if highest == resource.RLIM_INFINITY else highest) - os.getpid()
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-I", "-S", __file__, *map(str, (os.getpid(), parent, mark))],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, heard, 0), (os.POSIX_SPAWN_CLOSE, 1)],
        setsigmask=(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT),
    )
    os.close(heard)
    resource.setrlimit(_MARK, (mark, highest))
    _pipes.append(told)


def let_ctrl_c_force() -> None:
    """If this process is still there 3 s after Ctrl-C, have the next Ctrl-C kill it."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a script's background job
        _tell(_MAY_FORCE)


def never_force() -> None:
    """For a process that has robots to stop before it ends."""
    _tell(_NEVER_FORCE)


def _tell(order: bytes) -> None:
    for pipe in _pipes:
        os.write(pipe, order)


def exit_despite_leftovers(status: int) -> None:
    """Call this as a program ends. Python would wait for ever for a thread or process that a simulator has left."""

    def leave() -> None:
        from multiprocessing import active_children  # Most commands have ended before they need it.

        for child in active_children():
            child.kill()
        if any(not one.daemon and one is not threading.main_thread() for one in threading.enumerate()):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            os._exit(status)

    timer = threading.Timer(_GRACE, leave)
    timer.daemon = True
    timer.start()


def _watch(ward: int, parent: int) -> None:
    """Return once the ward has ended, or is to be killed."""
    orphaned = interrupted = float("inf")
    offered = False
    order = _NEVER_FORCE
    while os.getppid() == ward:
        order = _next_order() or order
        # A terminal sends Ctrl-C to the whole group, so it arrives here even if a simulator has the ward ignore it.
        pressed = bool(signal.sigtimedwait([signal.SIGINT], 0)) and order == _MAY_FORCE
        now = time.monotonic()
        if parent and _parent_of(ward) != parent:
            orphaned = min(orphaned, now)
        if now > orphaned + _GRACE or (offered and pressed):
            return
        if pressed:
            interrupted = min(interrupted, now)
        if now > interrupted + _GRACE and not offered:
            offered = True
            with suppress(OSError):
                os.write(2, b"cba: it has not ended yet. Press Ctrl-C again to end it by force.\n")


def _next_order() -> bytes:
    if not select.select([0], [], [], _POLL)[0]:
        return b""
    if not (orders := os.read(0, 256)):  # the ward is on its way out
        time.sleep(_SHORT_POLL)
    return orders[-1:]


def _parent_of(pid: int) -> int | None:
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return None


def _signal_family(mark: int, number: int) -> bool:
    """Signal the living processes of this group that bear the mark, and return whether there were any."""
    found = False
    for folder in Path("/proc").glob("[0-9]*"):
        pid = int(folder.name)
        with suppress(OSError):
            if os.getpgid(pid) == os.getpgrp() and resource.prlimit(pid, _MARK)[0] == mark:
                (folder / "exe").readlink()  # A zombie has none.
                os.kill(pid, number)
                found = True
    return found


def _be_guardian(ward: int, parent: int, mark: int) -> None:
    # Or the guardian of the ward's parent would take this process for one of its own family.
    resource.setrlimit(_MARK, (resource.getrlimit(_MARK)[1],) * 2)
    _watch(ward, parent)
    if os.getppid() == ward:
        with suppress(ProcessLookupError):
            os.kill(ward, signal.SIGKILL)
    _signal_family(mark, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE
    while _signal_family(mark, 0 if time.monotonic() < deadline else signal.SIGKILL):
        time.sleep(_SHORT_POLL)


if __name__ == "__main__":
    _be_guardian(*map(int, sys.argv[1:]))
