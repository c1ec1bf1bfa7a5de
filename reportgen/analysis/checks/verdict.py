"""Record a check's outcome, and draw the findings and the verdict from all of them."""

from collections.abc import Sequence

from reportgen.results.checks import DISQUALIFYING, Check, Severity, Verdict
from reportgen.results.models import Headline

_URGENCY = {"serious": 0, "warning": 1, "note": 2}


def judged(
    fired: bool,
    severity: Severity,
    size: float | None,
    limit: float,
    *,
    case: str | None = None,
    columns: tuple[str, ...] = (),
    unsure: bool = False,
) -> Check:
    """A check that ran, and is `unsure` if noise may hide the fault. Its function names it."""
    return Check(
        code="",
        outcome="fired" if fired else "inconclusive" if unsure else "passed",
        severity=severity if fired else None,
        size=None if size is None else float(size),
        limit=float(limit),
        case=case,
        columns=columns,
    )


def skipped(because: str) -> Check:
    """A check that does not apply."""
    return Check(code="", outcome="not_applicable", case=because)


def findings(checks: Sequence[Check]) -> tuple[Check, ...]:
    """The checks that fired, gravest first."""
    fired = (check for check in checks if check.severity)
    return tuple(sorted(fired, key=lambda check: _URGENCY[check.severity or "note"]))


def verdict(headline: Headline, checks: Sequence[Check]) -> Verdict:
    """Apply the rule that the report states."""
    serious = {check.code for check in checks if check.severity == "serious"}
    if serious & DISQUALIFYING:
        return "avoid"
    aged = any(c.code == "stale_data" and c.outcome == "passed" for c in checks)
    return "use" if headline.mdape <= headline.mdape_limit and aged and not serious else "screen"
