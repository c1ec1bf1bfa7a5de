"""Run the markets' jobs on this machine's processes or on a Dask cluster."""

import multiprocessing
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from reportgen.editions import Edition
from reportgen.errors import InputError, ReportgenError
from reportgen.processes import become_worker, use_scratch
from reportgen.runs.markets.task import Job, run_job

CLUSTER_SECONDS = 20

# An executor, and how many jobs to keep in it. The rest are not yet pickled, which saves memory.
Pool = Callable[[], AbstractContextManager[tuple[Executor, int]]]


def pool_for(jobs: int, cluster: str | None) -> Pool:
    """Dask's workers if an address is given, else spawned processes."""
    return partial(_cluster, cluster) if cluster else partial(_processes, jobs)


def run_jobs(jobs: Sequence[Job], pool: Pool) -> Iterator[tuple[Job, Edition | BaseException]]:
    """Each job with its edition or its error, as they finish.

    A process that dies breaks the whole local pool. The jobs that were in it then run again
    one at a time, so that only the one at fault fails.
    """
    waiting, suspects = deque(jobs), deque[Job]()
    while waiting or suspects:
        queue = suspects or waiting
        with pool() as (executor, room):
            alone = queue is suspects
            for job, outcome in _drain(queue, executor, 1 if alone else room):
                if isinstance(outcome, BrokenProcessPool) and not alone:
                    suspects.append(job)
                else:
                    yield job, outcome


def _drain(
    queue: deque[Job], executor: Executor, room: int
) -> Iterator[tuple[Job, Edition | BaseException]]:
    running: dict[Future[Edition], Job] = {}
    broken = False
    while running or (queue and not broken):
        try:
            while queue and not broken and len(running) < room:
                running[executor.submit(run_job, pickle.dumps(queue[0]))] = queue[0]
                queue.popleft()
        except BrokenProcessPool:
            broken = True
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            if future.cancelled():
                raise ReportgenError("the cluster went away before the markets were done")
            yield running.pop(future), future.exception() or future.result()


@contextmanager
def _processes(count: int) -> Iterator[tuple[Executor, int]]:
    context = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(
        count, mp_context=context, initializer=_follow_parent, initargs=(use_scratch(),)
    )
    try:
        yield executor, count + 1
    finally:
        executor.shutdown(cancel_futures=True)


def _follow_parent(scratch: str) -> None:
    # Ctrl-C is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    become_worker(scratch)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a cluster needs Dask. In reportgen's folder: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=CLUSTER_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"the cluster {address} is no Dask address ({error})") from None
    except OSError:
        raise ReportgenError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_SECONDS)
        except TimeoutError:
            raise ReportgenError(f"the Dask cluster at {address} has no workers") from None
        yield client.get_executor(pure=False), 2 * sum(client.nthreads().values()) + 8
