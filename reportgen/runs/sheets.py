"""Name and draw the clients' sheets, in several processes if there are many."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from datetime import date, datetime
from itertools import count

from msgspec.structs import replace

from reportgen.editions import SHEETS, Edition, Progress
from reportgen.errors import InputError, PdfUnavailableError, ReportgenError
from reportgen.processes import become_worker, use_scratch
from reportgen.render.documents import Documents
from reportgen.results import Results
from reportgen.results.clients import Client
from reportgen.runs.markets.folder_names import folder_names
lazy from reportgen.render.sheets import Sheets

# They are published together, so all are held in memory: some 150 MB at this limit.
MOST_SHEETS = 5000
# The sheets that a process draws at a go. Starting one costs about as much.
BATCH = 5

Batch = tuple[Results, Sequence[Client], date]
Drawn = list[tuple[bytes, tuple[str, ...]]]


def check_sheets(clients: int) -> None:
    """Refuse too many sheets, before any time is spent on them."""
    if clients > MOST_SHEETS:
        raise InputError(
            f"there are {clients:,} clients, and the limit is {MOST_SHEETS:,} sheets at a time. "
            "Leave the sheets out, or save the model and give `reportgen price` fewer clients."
        )


def sheet_names(clients: Sequence[str]) -> list[str]:
    """Each client's file. Namesakes after the first are numbered."""
    taken, unique = set(clients), list[str]()
    numbers: dict[str, Iterator[int]] = {}
    for name in clients:
        if name in numbers:
            numbered = (f"{name} ({number})" for number in numbers[name])
            unique.append(next(other for other in numbered if other not in taken))
        else:
            numbers[name] = count(2)
            unique.append(name)
    safe = folder_names(unique)
    return [f"{SHEETS}/{safe[name]}.pdf" for name in unique]


def draw_sheets(
    markets: Sequence[Results], *, jobs: int = 1, progress: Progress = lambda stage: None
) -> Documents:
    """A sheet for every client of these results."""
    clients = [client for results in markets for client in results.clients]
    if not clients:
        return Documents(notices=("there are no clients, so there are no sheets.",))
    check_sheets(len(clients))
    explained = sum(client.start is not None for client in clients)
    if bare := sum(results.client_count for results in markets) - explained:
        raise InputError(
            f"{bare:,} of the clients have no reasons in these results, so they can have no sheet. "
            "Run the study again with sheets."
        )
    today, drawn, total = datetime.now().astimezone().date(), Drawn(), len(clients)
    batches = [
        (replace(results, clients=()), results.clients[start : start + BATCH], today)
        for results in markets
        for start in range(0, len(results.clients), BATCH)
    ]
    progress(f"Drawing {total:,} sheet{'s' * (total != 1)}")
    try:
        with _drawing(batches, min(jobs, total // (2 * BATCH))) as finished:
            for batch in finished:
                before = len(drawn)
                drawn += batch
                if len(drawn) < total and 20 * len(drawn) // total > 20 * before // total:
                    progress(f"Drew {len(drawn):,} of {total:,} sheets")
    except PdfUnavailableError as error:
        return Documents(pdf_unavailable=str(error))
    except BrokenProcessPool:
        raise ReportgenError("a process that was drawing sheets stopped") from None
    names = sheet_names([client.name for client in clients])
    return Documents(
        {name: pdf for name, (pdf, _) in zip(names, drawn, strict=True)},
        tuple(dict.fromkeys(notice for _, notices in drawn for notice in notices)),
    )


def with_sheets(edition: Edition, drawn: Documents) -> Edition:
    """The edition, with the sheets among its files."""
    return replace(
        edition,
        files=edition.files | drawn.files,
        notices=tuple(dict.fromkeys((*edition.notices, *drawn.notices))),
        pdf_unavailable=edition.pdf_unavailable or drawn.pdf_unavailable,
    )


@contextmanager
def _drawing(batches: Sequence[Batch], jobs: int) -> Iterator[Iterator[Drawn]]:
    if jobs < 2:
        yield map(_draw, batches)
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, initializer=_start, initargs=(use_scratch(),))
    try:
        yield pool.map(_draw, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(scratch: str) -> None:
    # Ctrl-C is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    become_worker(scratch)


def _draw(batch: Batch) -> Drawn:
    results, clients, prepared = batch
    return list(map(Sheets(results, prepared).pdf, clients))
