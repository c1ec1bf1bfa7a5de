"""The study's title and look, gathered for the results to carry."""

import base64
import re

from reportgen.errors import InputError
from reportgen.results.report import Presentation
from reportgen.study import Study
from reportgen.study.data import unreadable
from reportgen.study.report import Report

LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
# The logo is embedded, and the HTML report has to stay under 1 MB.
LOGO_BYTES = 250_000
# Names of files and folders that do not say what is priced.
_SAYS_NOTHING = {"", "data", "table", "study", "dataframe", "archive", "export", "exports", "part"}
_SAYS_NOTHING |= {"files", "csv", "downloads", "desktop", "documents", "tmp", "temp"}


def title_of(study: Study) -> str:
    """The study's title, or one made of its file's name."""
    if study.title:
        return study.title
    words = re.sub(
        r"[\s_-]+|(?<=[a-z]{3})(?=[A-Z][a-z])", " ", study.name.partition(".")[0]
    ).strip()
    if words.lower() in _SAYS_NOTHING:
        return "Price report"
    # Two or three letters with no vowel are an abbreviation, as in "dc_rentals".
    words = re.sub(r"\b[b-df-hj-np-tv-z]{2,3}\b", lambda found: found[0].upper(), words)
    # In title case, since a file's name does not say which of its words are proper names.
    words = re.sub(r"(?:^|(?<= )(?!(?:and|by|for|in|of|to)\b))\w", lambda c: c[0].upper(), words)
    return words if re.search(r"(?i)price|report", words) else f"{words}: price report"


def presentation_of(study: Study) -> Presentation:
    """Check the logo and the templates folder, before any time is spent on the analysis."""
    report, context = study.report, study.context
    if report.templates and not report.templates.is_dir():
        raise InputError(f"report.templates: there is no folder {report.templates}")
    return Presentation(
        colour=report.colour,
        paper=report.paper,
        author=report.author,
        logo=_logo(report),
        templates=str(report.templates) if report.templates else None,
        item=context.item,
        items=context.items,
        credit=context.credit,
    )


def _logo(report: Report) -> str | None:
    if report.logo is None:
        return None
    kind = LOGO_TYPES.get(report.logo.suffix.lower())
    if kind is None:
        raise InputError(f"report.logo must be a PNG, JPEG or SVG file, not {report.logo.name}")
    try:
        with report.logo.open("rb") as file:
            image = file.read(LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(f"report.logo: {unreadable(report.logo, error)}") from None
    if len(image) > LOGO_BYTES:
        raise InputError(
            f"report.logo: {report.logo.name} is over {LOGO_BYTES // 1000} kB. "
            "Save it smaller: 600 pixels wide is plenty."
        )
    return f"data:image/{kind};base64,{base64.b64encode(image).decode()}"
