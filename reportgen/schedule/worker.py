"""Produce a report in a process of its own, which can be killed if it hangs.

That process writes and mails nothing, so it can do no harm by dying or by outliving the tick.
"""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Event

from reportgen.editions import Previous, Production
from reportgen.errors import ReportgenError, cause_of
from reportgen.processes import become_worker, scratch_folder
from reportgen.study import Study
lazy from reportgen.runs.pipeline import produce

# How soon a request to stop is noticed.
POLL_SECONDS = 0.1


class Stopped(BaseException):
    """The tick was asked to stop. That is no failure of the run."""


class WorkerDiedError(ReportgenError):
    """The analysis ended without an answer, as it does when the system runs out of memory."""


def produce_apart(study: Study, previous: Previous, *, minutes: float, stop: Event) -> Production:
    """Return the study's editions, or raise why there are none after at most `minutes`."""
    with scratch_folder() as scratch:
        return _ask_worker(study, previous, scratch, minutes, stop)


def _ask_worker(
    study: Study, previous: Previous, scratch: str, minutes: float, stop: Event
) -> Production:
    spawn = multiprocessing.get_context("spawn")
    line, far_end = spawn.Pipe()
    worker = spawn.Process(target=_work, args=(far_end, scratch))
    worker.start()
    far_end.close()
    deadline = time.monotonic() + minutes * 60
    try:
        line.send((study, previous))
        while not line.poll(POLL_SECONDS):
            if stop.is_set():
                raise Stopped
            if time.monotonic() > deadline:
                raise ReportgenError(
                    f"the run timed out after {minutes:g} minutes (schedule.timeout_minutes)."
                )
            # Its own children may keep the line open after it has gone.
            if not worker.is_alive() and not line.poll():
                raise EOFError
        answer: Production | ReportgenError = line.recv()
    except EOFError, OSError:
        # systemd signals the whole service, and the worker may be the first to notice.
        if stop.wait(POLL_SECONDS):
            raise Stopped from None
        worker.join(1)
        raise WorkerDiedError(
            f"the analysis was killed (status {worker.exitcode}), perhaps for lack of memory."
        ) from None
    finally:
        _kill_group(worker.pid)
        worker.kill()
        worker.join()
        line.close()
    if isinstance(answer, ReportgenError):
        raise answer
    return answer


def _work(line: Connection, scratch: str) -> None:
    if sys.platform != "win32":
        # A group of its own lets one signal end its workers too.
        os.setpgid(0, 0)
    become_worker(scratch, lambda: _kill_group(os.getpid()))
    with suppress(EOFError, BrokenPipeError):
        study, previous = line.recv()
        cluster = study.schedule.cluster if study.schedule else None
        try:
            line.send(
                produce(study, previous=previous, cluster=cluster, progress=lambda stage: None)
            )
        except ReportgenError as error:
            line.send(error)
        except Exception as error:
            line.send(ReportgenError(cause_of(error)))


def _kill_group(leader: int | None) -> None:
    if sys.platform != "win32" and leader:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
