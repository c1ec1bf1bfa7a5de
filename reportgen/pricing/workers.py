"""The threads that fit models. The fitting code releases the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


class _Inline(Executor):
    def submit[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(fn(*args, **kwargs))
        return future


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def steady_sums() -> AbstractContextManager[object]:
    """Keep BLAS to one thread, so that its sums are the same on any number of cores."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


@contextmanager
def workers(jobs: int) -> Iterator[Executor]:
    """A pool of `jobs` threads."""
    pool = ThreadPoolExecutor(jobs) if jobs > 1 else _Inline()
    try:
        with steady_sums():
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
