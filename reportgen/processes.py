"""What the command and its worker processes all need of Python's runtime."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
lazy import multiprocessing
lazy import tempfile
lazy import threading
lazy from subprocess import DEVNULL, PIPE, Popen
lazy from tempfile import TemporaryDirectory

# Loading the libraries and laying a report out make a million objects, few of them garbage.
# Searching them as often as Python would takes about a second.
COLLECT_EVERY = 500_000
# Waits for its pipe to close, as it does when the owner dies. A worker may still be writing.
_SWEEPER = """
import os, shutil, sys, time
sys.stdin.read()
for _ in range(50):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.1)
"""
_scratch: str | None = None


@contextmanager
def few_collections() -> Iterator[None]:
    """Look for garbage less often, and leave the caller's setting as it was."""
    usual = gc.get_threshold()
    gc.set_threshold(COLLECT_EVERY)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A temporary folder that goes even if this process and all its workers are killed."""
    folder = TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True)
    command = [sys.executable, "-I", "-S", "-c", _SWEEPER, folder.name]
    with Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as own:
        try:
            yield folder.name
        finally:
            folder.cleanup()
            own.kill()


def use_scratch(folder: str | None = None) -> str:
    """Keep this process's temporary files in a scratch folder: `folder`, or one of its own.

    That holds for the rest of its life, as the PDF renderer keeps its fonts there.
    """
    global _scratch
    if _scratch is None:
        stack = ExitStack()
        _scratch = tempfile.tempdir = folder or stack.enter_context(scratch_folder())
        atexit.register(stack.close)
    return _scratch


def become_worker(scratch: str, last_act: Callable[[], object] = lambda: None) -> None:
    """Have this spawned process collect seldom, and end with its parent however that ends."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            last_act()
            os._exit(1)

    use_scratch(scratch)
    gc.set_threshold(COLLECT_EVERY)
    threading.Thread(target=watch, daemon=True).start()


def no_idle_threads() -> None:
    """Spare this process and its children BLAS's threads, which spin as they start and go unused.

    It counts only before NumPy is loaded.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def cores() -> int:
    """The processors that this process may use."""
    return os.process_cpu_count() or 1
