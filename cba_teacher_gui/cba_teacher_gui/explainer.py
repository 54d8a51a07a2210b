"""Asks `cba_core.explain.questions` in another process, so that no key waits for the answer."""

import json
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import redirect_stdout
from queue import SimpleQueue
from typing import Any

from cba_core.errors import Failure, InputError
from cba_core.nodes.programs import python_module

Told = Callable[[dict[str, Any]], None]


class Explainer:
    """The process starts with the first question, and ends with this one."""

    def __init__(self) -> None:
        self._command = ["nice", "-n", "5", *python_module(__name__)]
        self._process: subprocess.Popen[str] | None = None
        self._askers: SimpleQueue[Hashable] = SimpleQueue()
        self._newest: dict[Hashable, tuple[Told, tuple[Any, ...]]] = {}
        threading.Thread(target=self._serve, daemon=True).start()

    def ask(self, asker: Hashable, told: Told, *arguments: Any) -> None:
        """The first argument names the question. It replaces the asker's question that still waits.

        `told` is called on another thread.
        """
        self._newest[asker] = told, arguments
        self._askers.put(asker)

    def _serve(self) -> None:
        while True:
            if question := self._newest.pop(self._askers.get(), None):
                question[0](self._answer(question[1]))

    def _answer(self, arguments: tuple[Any, ...]) -> Any:
        if self._process is None or self._process.poll() is not None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, text=True)
        assert self._process.stdin and self._process.stdout
        try:
            print(json.dumps(arguments), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            self._process.kill()
            self._process.wait()
            return {"problem": "It could not be explained. The session's own output says why."}


def main() -> None:
    for ending in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(ending, signal.SIG_DFL)
    from cba_core.explain import questions

    for line in sys.stdin:
        question, *arguments = json.loads(line)
        try:
            with redirect_stdout(sys.stderr):  # a user's own method may print
                answer = getattr(questions, question)(*arguments)
        except (InputError, Failure) as error:
            answer = {"problem": str(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
