"""Tick several studies side by side, once or until told to stop."""

import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from threading import Event

from reportgen.errors import InputError, ReportgenError, cause_of
from reportgen.schedule.salvage import salvage
from reportgen.schedule.slots import is_idle
from reportgen.schedule.tick import Listener, tick
from reportgen.study import load_study

# Enough that a hung study holds up no other, few enough not to exhaust a small server's memory.
SIDE_BY_SIDE = 4
# The study file is read again this often, which also bounds how late a slot can start.
LOOK_EVERY_SECONDS = 5
# How soon a signal is noticed.
POLL_SECONDS = 0.1


def tick_all(
    files: Sequence[Path], given: datetime | None, listener: Callable[[Path], Listener]
) -> int:
    """Tick each study once, and return the highest exit status."""
    with _stopping() as stop, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        ticks = [pool.submit(_guarded, file, given, stop, listener(file)) for file in files]
        status = max(future.result() for future in ticks)
    return status or int(stop.is_set())


def serve(files: Sequence[Path], listener: Callable[[Path], Listener]) -> None:
    """Tick each study again and again, until SIGTERM or Ctrl-C."""
    running: dict[Path, Future[int]] = {}
    listeners = {file: _without_repeats(listener(file)) for file in files}
    with _stopping() as stop, ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        while not stop.is_set():
            for file, tell in listeners.items():
                if file not in running or running[file].done():
                    running[file] = pool.submit(_guarded, file, None, stop, tell)
            # Not stop.wait(): the signal handler would set the event inside that call's lock.
            look_again = time.monotonic() + LOOK_EVERY_SECONDS
            while time.monotonic() < look_again and not stop.is_set():
                time.sleep(POLL_SECONDS)


def _guarded(file: Path, given: datetime | None, stop: Event, tell: Listener) -> int:
    """Tick one study, so that nothing that goes wrong with it reaches the others."""
    try:
        try:
            study = load_study(file)
        except InputError as flaw:
            if (rest := salvage(file)) is None or is_idle(rest, given):
                raise
            return tick(rest, given, stop, tell, flaw) or flaw.exit_status
        return 0 if stop.is_set() or is_idle(study, given) else tick(study, given, stop, tell)
    except Exception as error:
        tell.error(cause_of(error))
        return error.exit_status if isinstance(error, ReportgenError) else 1


def _without_repeats(tell: Listener) -> Listener:
    """Keep a broken study file from filling the log with one message."""
    last = [""]

    def error(message: str) -> None:
        if message != last[0]:
            tell.error(message)
        last[0] = message

    def result(message: str) -> None:
        last[0] = ""
        tell.result(message)

    return Listener(result=result, notice=tell.notice, error=error)


@contextmanager
def _stopping() -> Iterator[Event]:
    stop = Event()
    before = {
        number: signal.signal(number, lambda *_: None if stop.is_set() else stop.set())
        for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
