"""A second process that loads the renderer while the analysis runs, and then draws.

It is a plain child on a pipe, so it needs no `__main__` guard and ends with its parent.
"""

import gc
import pickle
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

from reportgen.errors import ReportgenError
from reportgen.processes import no_idle_threads, use_scratch
from reportgen.render.documents import Documents, draw
from reportgen.results import Overview, Results
lazy from reportgen.render.html import warm_up
lazy from reportgen.render.notation import money
lazy from reportgen.render.pdf import to_pdf
lazy from reportgen.render.templates import jinja

# The colour and the paper that the report is likely to have.
Look = tuple[str, str]
Renderer = Callable[[Results | Overview], Documents]
Drawing = Callable[[Results | Overview, Collection[str]], Documents]


class RendererStoppedError(ReportgenError):
    """The child ended without an answer."""


@contextmanager
def renderer(formats: Collection[str], look: Look, *, apart: bool) -> Iterator[Renderer]:
    """Give the call that draws one report: in a warmed-up child if `apart`, else here."""
    scratch = use_scratch()
    if not apart:
        yield partial(draw, formats=formats)
        return
    with warmed(scratch, formats, look) as ask:
        yield lambda results: ask(results, formats)


@contextmanager
def warmed(
    scratch: str, expected: Collection[str], look: Look, stderr: int | None = None
) -> Iterator[Drawing]:
    """Start a child that gets ready for these formats, and give the call that it answers once."""
    command = [sys.executable, "-P", "-m", __name__, scratch, *look, *expected]
    # The child is killed once it has answered, as tidying its heap takes longer than a page.
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr) as child:

        def ask(results: Results | Overview, formats: Collection[str]) -> Documents:
            assert child.stdin is not None
            assert child.stdout is not None
            try:
                with child.stdin as pipe:
                    pickle.dump((results, list(formats)), pipe)
                _prepare_summary()
                drawn: Documents | ReportgenError = pickle.load(child.stdout)
            except EOFError, BrokenPipeError, pickle.UnpicklingError:
                message = f"the renderer stopped with status {child.wait()}"
                raise RendererStoppedError(message) from None
            if isinstance(drawn, ReportgenError):
                raise drawn
            return drawn

        try:
            yield ask
        finally:
            child.kill()


def _prepare_summary() -> None:
    """While the child draws, compile what the terminal and the mail will ask for."""
    for name in ("summary.txt.j2", "summary.j2", "words.j2", "checks.j2"):
        jinja(None, escaped=False).get_template(name)


def _warm_up(colour: str, paper: str, *formats: str) -> None:
    """Do all that does not depend on the results: imports, templates, style and fonts."""
    money(1, "USD")
    stylesheet = warm_up(colour, paper)
    if "pdf" in formats:
        with suppress(ReportgenError):
            to_pdf("<h2>1</h2><table><tr><td>1", stylesheet)


def _serve(expected: list[str]) -> None:
    # The process lives for one report, and collecting its many layout objects takes a while.
    gc.disable()
    no_idle_threads()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    _warm_up(*expected)
    results, formats = pickle.load(sys.stdin.buffer)
    drawn: Documents | ReportgenError
    try:
        drawn = draw(results, formats)
    except ReportgenError as error:
        drawn = error
    pickle.dump(drawn, answers)
    answers.flush()


if __name__ == "__main__":
    folder = Path(use_scratch(sys.argv[1]))
    try:
        with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
            _serve(sys.argv[2:])
    except OSError:
        # Without its folder it has outlived the run, and nobody needs to hear of that.
        if folder.exists():
            raise
