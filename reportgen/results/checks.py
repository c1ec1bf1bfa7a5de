"""The outcome of each check."""

from typing import Literal

from reportgen.results.record import Record

Verdict = Literal["use", "screen", "avoid"]
Severity = Literal["serious", "warning", "note"]
# The findings that make the verdict "avoid".
DISQUALIFYING = frozenset({"weak_model", "large_error"})


class Check(Record, frozen=True, kw_only=True):
    """`size` is what was measured and `limit` where the check fires.

    `case` tells apart the ways in which one check can fire or fail to apply. An
    "inconclusive" check looked, but the noise was too large for it to rule the fault out.
    """

    code: str
    outcome: Literal["fired", "passed", "inconclusive", "not_applicable"]
    severity: Severity | None = None
    size: float | None = None
    limit: float | None = None
    case: str | None = None
    columns: tuple[str, ...] = ()
