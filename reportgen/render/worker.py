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
from threading import Thread

from reportgen.errors import ReportgenError
from reportgen.render.documents import Documents, draw
from reportgen.results import Overview, Results

SHARED_TEMPLATES = (
    *("report.html.j2", "page.html.j2", "parts.html.j2", "lead_chart.j2"),
    *("words.j2", "summary.j2", "checks.j2", "reasons.j2"),
)

Renderer = Callable[[Results | Overview], Documents]


@contextmanager
def renderer(formats: Collection[str], *, apart: bool) -> Iterator[Renderer]:
    """Give the call that draws one report: in a warmed-up child if `apart`, else here."""
    if not apart:
        yield partial(draw, formats=formats)
        return
    command = [sys.executable, "-P", "-m", __name__, *formats]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def ask(results: Results | Overview) -> Documents:
            # While the child draws, this process has nothing better to do.
            preparing = Thread(target=_prepare_summary)
            preparing.start()
            answer, _ = child.communicate(pickle.dumps(results))
            preparing.join()
            if not answer:
                raise ReportgenError(f"the renderer stopped with status {child.returncode}")
            drawn: Documents | ReportgenError = pickle.loads(answer)
            if isinstance(drawn, ReportgenError):
                raise drawn
            return drawn

        try:
            yield ask
        finally:
            child.kill()


def _prepare_summary() -> None:
    """Compile the plain-text templates that the terminal and the mail will ask for."""
    from reportgen.render.templates import jinja

    for name in ("summary.txt.j2", "summary.j2", "words.j2", "checks.j2"):
        jinja(None, escaped=False).get_template(name)


def warm_up(formats: Collection[str]) -> None:
    """Do all that does not depend on the results: imports, templates and fonts."""
    from reportgen.render import formats as numbers
    from reportgen.render import html, pdf, templates  # noqa: F401

    numbers.money(1, "USD")

    bundled = templates.jinja(None, escaped=True)
    sections = bundled.list_templates(filter_func=lambda name: name.startswith("sections/"))
    for name in (*SHARED_TEMPLATES, *sections):
        bundled.get_template(name)
    if "pdf" in formats:
        with suppress(ReportgenError):
            pdf.to_pdf("<p>1<b>1", 'p{font-family:"Source Sans 3"}')


def _serve(formats: list[str]) -> None:
    # The process lives for one report, and collecting its many layout objects takes a while.
    gc.disable()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    warm_up(formats)
    results = pickle.load(sys.stdin.buffer)
    drawn: Documents | ReportgenError
    try:
        drawn = draw(results, formats)
    except ReportgenError as error:
        drawn = error
    pickle.dump(drawn, answers)
    answers.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _serve(sys.argv[1:])
