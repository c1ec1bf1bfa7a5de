"""The `[columns]` tables."""

from typing import Literal

from reportgen.study.section import Section

Role = Literal["number", "date", "id", "text", "category", "place"]


class Column(Section, frozen=True, kw_only=True):
    """What the user knows about one column."""

    label: str | None = None
    kind: Role | None = None
    # How the dates are written, in the codes of `strptime`.
    format: str | None = None
    expect: Literal["up", "down"] | None = None

    def __post_init__(self) -> None:
        if self.format is not None and self.kind != "date":
            raise ValueError('a format needs kind = "date"')
