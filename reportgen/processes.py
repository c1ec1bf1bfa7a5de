"""What the command and its worker processes all need of Python's runtime."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Loading the libraries and laying a report out make a million objects, few of them garbage.
# Searching them as often as Python would takes about a second.
COLLECT_EVERY = 500_000


@contextmanager
def few_collections() -> Iterator[None]:
    """Look for garbage less often, and leave the caller's setting as it was."""
    usual = gc.get_threshold()
    gc.set_threshold(COLLECT_EVERY)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def become_worker(last_act: Callable[[], object] = lambda: None) -> None:
    """Have this spawned process collect seldom, and end with its parent however that ends."""
    import multiprocessing
    import threading

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            last_act()
            os._exit(1)

    gc.set_threshold(COLLECT_EVERY)
    threading.Thread(target=watch, daemon=True).start()


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
