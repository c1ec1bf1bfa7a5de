"""All of a report's answers."""

from reportgen.results.record import Record


class Answers(Record, frozen=True, kw_only=True):
    """Which case holds, for each thing that the report says."""
