"""The outcome of each check."""

from typing import Literal

from reportgen.results.record import Record

Verdict = Literal["use", "screen", "avoid"]
Severity = Literal["serious", "warning", "note"]


class Check(Record, frozen=True, kw_only=True):
    """`size` is what was measured and `limit` where the check fires.

    `case` tells apart the ways in which one check can fire or fail to apply.
    """

    code: str
    outcome: Literal["fired", "passed", "not_applicable"]
    severity: Severity | None = None
    size: float | None = None
    limit: float | None = None
    case: str | None = None
    columns: tuple[str, ...] = ()
