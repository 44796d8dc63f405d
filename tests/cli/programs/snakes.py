"""Spends known CPU time on known lines, which the tests find by their comments. Runs on Python 3.8 and later."""

import sys
import threading
import time
from collections.abc import Iterator


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(5000))  # line: sum


def größe() -> "Iterator[None]":
    spin(0.1)  # line: generator
    yield


def descend(depth: int) -> None:
    if depth > 0:
        descend(depth - 1)


def churn() -> None:
    """Makes and drops frames and code as fast as it can, so that samples meet them half made."""
    end = time.thread_time() + float(sys.argv[1])
    while time.thread_time() < end:
        descend(300)
        list(map(descend, range(20)))
        exec("[x for x in map(lambda y: y, (z for z in range(20)))]")


if len(sys.argv) > 1:
    workers = [threading.Thread(target=churn) for _ in range(2)]
    for worker in workers:
        worker.start()
else:
    list(größe())  # line: top
    # Python sleeps until a deadline, so its wait is shorter by however long it took to begin.
    time.sleep(0.3)  # line: sleep
