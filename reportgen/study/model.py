"""The study as a whole."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from reportgen.study.columns import Column
from reportgen.study.data import Data
from reportgen.study.mail import Email, Smtp
from reportgen.study.report import Analysis, Context, Model, Report
from reportgen.study.schedule import Schedule
from reportgen.study.section import Section


class Study(Section, frozen=True, kw_only=True):
    """Every setting of one study. Build it with `load_study` or `make_study`."""

    title: str | None = None
    keep: Annotated[int, Meta(ge=1)] | None = None
    data: Data
    columns: dict[str, Column] = {}  # noqa: RUF012 (msgspec copies empty defaults)
    context: Context = Context()
    analysis: Analysis = Analysis()
    report: Report = Report()
    model: Model = Model()
    email: Email | None = None
    smtp: Smtp | None = None
    schedule: Schedule | None = None
    # Where the study was read from. Not a key of the file.
    file: Path | None = None

    @property
    def name(self) -> str:
        """The stem of the study file, or else the table's name."""
        return self.file.stem if self.file else self.data.name

    @property
    def home(self) -> Path:
        """The folder of this study's runs and ledger."""
        return (self.file.parent if self.file else Path.cwd()) / "output" / self.name
