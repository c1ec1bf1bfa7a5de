"""HTML to PDF, by WeasyPrint, with no access to files or the network."""

import contextlib
import io
import logging
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

lazy from weasyprint.text.fonts import FontConfiguration

from reportgen.errors import InputError, PdfUnavailableError
from reportgen.render.fonts import FAMILY, STYLES, font_file
from reportgen.system import install_line


@cache
def _engine() -> tuple[Any, Any, Any, Any]:
    """WeasyPrint, a fetcher for embedded data only, and the loaded fonts with their CSS."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        raise PdfUnavailableError(
            f"the PDF needs Pango, which is missing. To get it: {install_line()}"
        ) from None
    fonts = FontConfiguration()
    faces = "".join(
        f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};'
        f'src:url("{font_file(weight).as_uri()}")}}'
        for weight in STYLES
    )
    local = weasyprint.URLFetcher(allowed_protocols={"file"}, fail_on_errors=True)
    embedded = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    sheet = weasyprint.CSS(string=faces, font_config=fonts, url_fetcher=local)
    return weasyprint, embedded, fonts, sheet


@lru_cache(maxsize=1)
def _stylesheet(css: str) -> tuple[Any, tuple[str, ...]]:
    """The parsed CSS, which all markets of a study share, and what is wrong with it."""
    weasyprint, fetcher, fonts, _ = _engine()
    with _listening() as listener:
        parsed = weasyprint.CSS(string=css, font_config=fonts, url_fetcher=fetcher)
        return parsed, listener.notices()


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self.undrawn: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            self.undrawn.append(str(record.args[0]))
        else:
            self.messages.append(f"the PDF renderer says: {record.getMessage()[:200]}")

    def notices(self) -> tuple[str, ...]:
        if self.undrawn:
            eastern = any("\u2e80" <= character <= "\ud7af" for character in self.undrawn)
            font, package = ("Noto Sans CJK", "cjk") if eastern else ("Noto Sans", "core")
            self.messages.append(
                f"no installed font has {''.join(dict.fromkeys(self.undrawn))[:12]}, so the PDF "
                f"shows boxes. Install {font} (on Debian, the package fonts-noto-{package})."
            )
        return tuple(dict.fromkeys(self.messages))


@contextlib.contextmanager
def _listening() -> Iterator[_Listener]:
    """WeasyPrint reports broken images, bad CSS and missing glyphs only to its logger."""
    listener, logger = _Listener(), logging.getLogger("weasyprint")
    logger.addHandler(listener)
    try:
        yield listener
    finally:
        logger.removeHandler(listener)


def to_pdf(html: str, css: str) -> tuple[bytes, tuple[str, ...]]:
    """The tagged PDF, and what the user should know about it."""
    weasyprint, fetcher, fonts, faces = _engine()
    try:
        style, faults = _stylesheet(css)
        with _listening() as listener:
            page = weasyprint.HTML(string=html, url_fetcher=fetcher)
            sheets = [faces, style]
            pdf = page.write_pdf(font_config=fonts, stylesheets=sheets, pdf_variant="pdf/ua-1")
    except weasyprint.urls.FatalURLFetchingError as error:
        raise InputError(
            f"a template refers to something outside the report ({str(error)[:200]}). "
            "Embed it as a data: URL."
        ) from None
    return pdf, faults + listener.notices()
