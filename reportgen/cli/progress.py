"""Show which stage a run is in: live on a terminal, a plain line each elsewhere."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[Callable[[str], None]]:
    """Yield the function to tell each stage to. Everything goes to stderr."""
    if quiet:
        yield lambda stage: None
    elif sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        with _live() as show:
            yield show
    else:
        yield lambda stage: print(stage, file=sys.stderr, flush=True)


@contextmanager
def _live() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    display = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        # A stage may name a market, whose brackets are not markup.
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task("")

    def show(stage: str) -> None:
        display.update(task, description=stage, refresh=True)
        # Not sooner: the display has a thread, and the pipeline starts faster without one.
        display.start()

    try:
        yield show
    finally:
        if display.live.is_started:
            display.stop()
