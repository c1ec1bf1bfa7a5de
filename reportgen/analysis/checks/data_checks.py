"""Checks on the table itself."""

import re
from datetime import date, timedelta

import numpy as np

from reportgen.analysis.checks.verdict import judged, skipped
from reportgen.analysis.evidence import Evidence
from reportgen.pricing.periods import day_of
from reportgen.results import Results
from reportgen.results.checks import Check, Severity
from reportgen.results.index import YEAR

# Below this the test rows are too few to know the error to within about a quarter.
FEWEST_ROWS = 200
# Two years of ordinary price movement can exceed a good model's whole error.
STALE_YEARS = 2.0
CAPPED_SHARE = 0.01
# A column this close to the price in most rows is somebody's valuation already.
NEAR_PRICE = 0.10
# A few repeats arise by chance in any large table; one row in ten is a fault in the export.
REPEATED_SHARE, REPEATED_OFTEN = 0.01, 0.10

# A name such as "column 3" or "x2" says nothing of what the column holds.
_NAMELESS = re.compile(r"[^\W\d_]*[ _.:]*\d+|[A-Za-z]")


def few_rows(r: Results, evidence: Evidence) -> Check:
    """Flag a table too small to trust its own error figures."""
    distinct = r.data.items or r.data.rows_used
    return judged(distinct < FEWEST_ROWS, "serious", distinct, FEWEST_ROWS)


def stale_data(r: Results, evidence: Evidence) -> Check:
    """Age the data from `context.collected`, or its latest date, to `as_of` or today.

    Younger data is too old as well if most estimates lie so far past it that they are unfit.
    """
    collected, as_of = evidence.study.context.collected, evidence.study.analysis.as_of
    when = str(collected or r.data.last_date or "")
    if not when:
        return skipped("no_dates")
    # A bare year or month gets the benefit of the doubt.
    latest = date.fromisoformat(when + {4: "-12-31", 7: "-28"}.get(len(when), ""))
    dated = as_of is not None and as_of.lower() != "today"
    on = date(1970, 1, 1) + timedelta(day_of(as_of)) if dated else evidence.today
    years = round(max(0, (on - latest).days) / YEAR, 1)
    far = r.valuation.untested if r.valuation else None
    if years <= STALE_YEARS and far and 2 * far.clients >= r.client_count:
        ahead = far.months_ahead / 12
        if ahead > STALE_YEARS or (far.mdape or 0) > r.headline.mdape_limit:
            return judged(True, "serious", ahead, STALE_YEARS, case="outrun")
    if dated:
        case = "context_then" if collected else "table_then"
    else:
        case = "context" if collected else "table"
    return judged(years > STALE_YEARS, "serious", years, STALE_YEARS, case=case)


def open_doubts(r: Results, evidence: Evidence) -> Check:
    """Flag columns that may have been misread; serious if one may bear on the prices."""
    doubts = [doubt for doubt in r.data.doubts if doubt.matters] or r.data.doubts
    severity: Severity = "serious" if any(doubt.matters for doubt in doubts) else "note"
    columns = tuple(doubt.column for doubt in doubts)
    return judged(bool(columns), severity, len(columns), 0, columns=columns)


def capped_target(r: Results, evidence: Evidence) -> Check:
    """Flag a pile of rows at exactly the top price, far above the piles just below it."""
    prices = evidence.table.prices
    counts = np.unique(prices, return_counts=True)[1]
    share = float(counts[-1] / len(prices))
    piled = counts[-1] >= max(5, 3 * int(counts[-6:-1].max(initial=0)))
    fired = bool(piled and share >= CAPPED_SHARE)
    return judged(fired, "warning", share, CAPPED_SHARE)


def leak(r: Results, evidence: Evidence) -> Check:
    """A leak that was left out is a note. One that the study keeps voids the error figures."""
    table = evidence.table
    caught = tuple(column.name for column in table.excluded if column.reason == "leak")
    kept = tuple(column.name for column in table.kept_leaks)
    if kept:
        return judged(True, "serious", len(kept), 0, case="kept", columns=kept)
    return judged(bool(caught), "note", len(caught), 0, columns=caught)


def near_price(r: Results, evidence: Evidence) -> Check:
    """Flag a feature such as the list price, which is honest, but not every item has one."""
    amounts, prices = evidence.table.amounts, evidence.table.prices
    if not amounts:
        return skipped("no_amounts")
    columns = tuple(
        name
        for name, values in amounts.items()
        if (np.abs(values / prices - 1) <= NEAR_PRICE).mean() > 0.5
    )
    return judged(bool(columns), "warning", len(columns), 0, columns=columns)


def repeated_rows(r: Results, evidence: Evidence) -> Check:
    """Flag rows that copy another. Those with an identifier of their own may be separate sales."""
    share, exact = r.data.repeated_rows / r.data.rows_used, evidence.table.exact_copies
    severity: Severity = "warning" if exact / r.data.rows_used >= REPEATED_OFTEN else "note"
    case = "own_ids" if exact < r.data.repeated_rows else None
    return judged(share >= REPEATED_SHARE, severity, share, REPEATED_SHARE, case=case)


def sensitive_feature(r: Results, evidence: Evidence) -> Check:
    """Flag features that point to who lives there, not to what is priced."""
    columns = evidence.table.sensitive
    if not columns and all(_NAMELESS.fullmatch(feature.label) for feature in r.data.features):
        return skipped("no_names")
    return judged(bool(columns), "warning", len(columns), 0, columns=columns)
