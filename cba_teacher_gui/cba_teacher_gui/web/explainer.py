"""Asks `cba explain`'s question in another process, so that no key waits for the answer."""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cba_core.errors import Failure, InputError


class Explainer:
    """`told` is called on another thread."""

    def __init__(self, told: Callable[[dict[str, Any]], None]) -> None:
        self._told, self._thread = told, threading.Thread()

    def ask(self, folder: str) -> None:
        if not self._thread.is_alive():
            self._thread = threading.Thread(target=self._run, args=(folder,), daemon=True)
            self._thread.start()

    def _run(self, folder: str) -> None:
        done = subprocess.run(["nice", sys.executable, "-P", "-m", __name__, folder], stdout=subprocess.PIPE)
        lines = done.stdout.splitlines()
        self._told({"problem": "It could not be explained."} if done.returncode else json.loads(lines[-1]))


def main() -> None:
    from cba_core.explain.session import summary_of_folder

    try:
        print(json.dumps(summary_of_folder(Path(sys.argv[1]))))
    except (InputError, Failure) as error:
        print(json.dumps({"problem": str(error)}))


if __name__ == "__main__":
    main()
