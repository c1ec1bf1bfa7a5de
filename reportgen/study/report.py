"""The `[context]`, `[analysis]` and `[report]` tables: what to compute and how to show it."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from reportgen.study.section import Section

Seed = Annotated[int, Meta(ge=0, lt=2**31)]
Format = Literal["html", "pdf"]


class Context(Section, frozen=True, kw_only=True):
    """What the table cannot say about itself."""

    collected: Annotated[int, Meta(ge=1000, le=9999)] | date | None = None
    place: str | None = None
    used_in: str | None = None
    missing: tuple[str, ...] = ()
    item: str | None = None
    items: str | None = None
    homes_for_sale: bool = False
    credit: str | None = None


class Analysis(Section, frozen=True, kw_only=True):
    """How the models are tested."""

    split: Literal["shuffled", "ordered"] = "shuffled"
    test_share: Annotated[float, Meta(ge=0.05, le=0.5)] = 0.2
    seed: Seed = 25
    cv_seed: Seed = 0
    tree_seed: Seed = 1
    trials: Annotated[int, Meta(ge=2, le=100)] = 10
    interval: Annotated[float, Meta(ge=0.5, le=0.99)] = 0.9
    underpricing_cost: Annotated[float, Meta(ge=0.05, le=20)] | None = None
    as_of: str | None = None
    index: Path | None = None


class Report(Section, frozen=True, kw_only=True):
    """How the document looks."""

    formats: Annotated[tuple[Format, ...], Meta(min_length=1)] = ("html", "pdf")
    paper: Literal["A4", "Letter"] = "A4"
    author: str | None = None
    colour: str = "#0b5c8a"
    logo: Path | None = None
    templates: Path | None = None
    sheets: bool = False

    def __post_init__(self) -> None:
        digits = self.colour.removeprefix("#").lower()
        if len(self.colour) != 7 or len(digits) != 6 or set(digits) - set("0123456789abcdef"):
            raise ValueError(f'colour must look like "#0b5c8a", not "{self.colour}"')


class Model(Section, frozen=True, kw_only=True):
    """Where the fitted pricer is kept."""

    file: Path | None = None
