"""The market: what features are worth, how areas rank, and the map."""

from reportgen.results.record import Record


class Effect(Record, frozen=True, kw_only=True):
    """What one feature is worth, other things equal."""

    feature: str


class Areas(Record, frozen=True, kw_only=True):
    """The areas, ranked like for like."""

    column: str


class Geography(Record, frozen=True, kw_only=True):
    """The map's cells."""
