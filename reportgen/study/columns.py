"""The `[columns]` tables."""

from typing import Literal

from reportgen.study.section import Section


class Column(Section, frozen=True, kw_only=True):
    """What the user knows about one column."""

    label: str | None = None
    kind: Literal["category", "place"] | None = None
    expect: Literal["up", "down"] | None = None
