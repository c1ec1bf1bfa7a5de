"""How each feature moves with price."""

from typing import Literal

from reportgen.results.record import Record


class Band(Record, frozen=True, kw_only=True):
    """The quartiles of price among rows with similar values, or with one category."""

    value: float | str
    rows: int
    lower: float
    median: float
    upper: float
    # The smallest and the largest of the values, if they are numbers.
    span: tuple[float, float] | None = None


class Relationship(Record, frozen=True, kw_only=True):
    """`strength` is the correlation ratio of price ranks; `correlation` is Spearman's."""

    feature: str
    strength: float
    correlation: float | None
    direction: Literal["up", "down", "mixed", "none"]
    expect: str | None
    bands: tuple[Band, ...]
