"""How the processes that cba starts are started."""

import sys

# Holds the process id of the `cba run` that started a node, which the node must not outlive.
SUPERVISOR = "CBA_SUPERVISOR"
_WITHOUT_P = (
    "import runpy, sys; del sys.path[0], sys.argv[0]; runpy.run_module(sys.argv[0], None, '__main__', True)"
)


def python_module(module: str) -> list[str]:
    """Return a command like `python -m`, in which no file in the working directory takes the place of a library."""
    return [sys.executable, *(("-P", "-m") if sys.version_info >= (3, 11) else ("-c", _WITHOUT_P)), module]
