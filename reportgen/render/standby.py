"""A renderer that loads during a program's first analysis, for the report that usually follows."""

import atexit
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL
from threading import Timer

from reportgen.processes import scratch_folder
from reportgen.render.child import Drawing, Look, RendererStoppedError, warmed
from reportgen.render.documents import Documents, draw
from reportgen.results import Overview, Results

# The seconds after the analysis for which the child waits to be asked.
PATIENCE = 10.0
# By process id, so that a fork leaves its parent's child alone.
_waiting: dict[int, tuple[ExitStack, Drawing]] = {}


@contextmanager
def expecting_report(look: Look, *, spare_core: bool) -> Iterator[None]:
    """Have a child load the renderer meanwhile, the first time that a core can be spared."""
    # A program that embeds Python has itself as the executable.
    if spare_core and not _loaded() and Path(sys.executable or "").name.startswith("python"):
        _start_once(look)
    try:
        yield
    finally:
        if _waiting:
            timer = Timer(PATIENCE, _dismiss)
            timer.daemon = True
            timer.start()


def drawn(results: Results | Overview, formats: Collection[str]) -> Documents:
    """The report, from the waiting child if that is quicker, or else drawn here."""
    if waiting := _waiting.pop(os.getpid(), None):
        stack, ask = waiting
        with stack, suppress(RendererStoppedError):
            if not _loaded():
                return ask(results, formats)
    return draw(results, formats)


def _loaded() -> bool:
    return not {"reportgen.render.html", "reportgen.render.pdf"}.isdisjoint(sys.modules)


@cache
def _start_once(look: Look) -> None:
    with suppress(OSError), ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        ask = stack.enter_context(warmed(scratch, ["pdf"], look, DEVNULL))
        _waiting[os.getpid()] = stack.pop_all(), ask
        atexit.register(_dismiss)


def _dismiss() -> None:
    if waiting := _waiting.pop(os.getpid(), None):
        waiting[0].close()
