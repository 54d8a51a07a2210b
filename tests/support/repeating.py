"""Lets a stand-in robot report while the test waits for a browser, as a real one does."""

import threading
from contextlib import contextmanager


@contextmanager
def repeating(seconds, callback):
    done = threading.Event()

    def repeat():
        while not done.wait(seconds):
            callback()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
