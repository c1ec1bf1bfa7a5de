"""What a run makes before anything is written: results with their files' bytes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from reportgen.results import Overview, Results

HTML = "report.html"
PDF = "report.pdf"
RESULTS = "results.json"
PREDICTIONS = "predictions.csv"
# The folder of the clients' sheets, which are among the files as "sheets/NAME.pdf".
SHEETS = "sheets"
FILE_NAMES = (HTML, PDF, RESULTS, PREDICTIONS)

# Told the name of each stage as it begins.
Progress = Callable[[str], None]
# The latest earlier results of each market, oldest first, and under None the study's own.
Previous = Mapping[str | None, Results | Overview]


@dataclass(frozen=True, kw_only=True)
class Edition:
    """One report: the study's own, or one market's in its `folder` below the run's."""

    results: Results | Overview
    files: dict[str, bytes]
    market: str | None = None
    folder: str = ""
    # For the user to read, such as a font to install.
    notices: tuple[str, ...] = ()
    # Why the PDF that was asked for is not among the files.
    pdf_unavailable: str | None = None


@dataclass(frozen=True, kw_only=True)
class Production:
    """All editions of one run, the study's own first, and the cause of each market's failure."""

    editions: tuple[Edition, ...]
    failures: dict[str, str] = field(default_factory=dict)
    # The model file, if the study names one.
    model: bytes | None = None
