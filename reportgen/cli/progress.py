"""Show how a run is going: its stage, live on a terminal or a line each, and its notices."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

lazy from reportgen.editions import Edition


def print_notices(editions: Iterable[Edition]) -> None:
    """Print each notice once, however many markets it came up in."""
    for notice in dict.fromkeys(notice for edition in editions for notice in edition.notices):
        print(f"note: {notice}", file=sys.stderr)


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
