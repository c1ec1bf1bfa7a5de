"""The assessors' ratio study, of our prices and of the user's own estimates."""

import numpy as np
from msgspec.structs import asdict

from reportgen.analysis.metrics import Bootstrap, scored, standing
from reportgen.analysis.rows import Floats, Index
from reportgen.results.models import Estimates, Ratios

# The IAAO Standard on Ratio Studies, for homes.
HOME_RANGES = {
    "median_ratio": (0.90, 1.10),
    "cod": (5, 15),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
}


def ratio_study(actual: Floats, estimates: Floats, *, homes: bool) -> Ratios:
    """Level, uniformity, and whether cheap and dear items are treated alike."""
    ratios = estimates / actual
    median = float(np.median(ratios))
    value = np.log2((estimates / median + actual) / 2)
    value -= value.mean()
    figures = {
        "median_ratio": median,
        "cod": float(100 * np.abs(ratios - median).mean() / median),
        "prd": float(ratios.mean() / (estimates.sum() / actual.sum())),
        "prb": float(value @ (ratios / median) / (value @ value)) if np.ptp(value) else None,
    }
    outside = tuple(
        name
        for name, (low, high) in HOME_RANGES.items()
        if (figure := figures[name]) is not None and not low <= figure <= high
    )
    return scored(
        Ratios, actual, estimates, rows=len(actual), outside=outside if homes else None, **figures
    )


def audit_estimates(
    actual: Floats,
    estimates: Floats,
    groups: Index,
    test: Index,
    ours: Floats,
    *,
    column: str,
    homes: bool,
) -> Estimates | None:
    """Score an existing valuation on every row that has one, and against ours on the test rows."""
    given = estimates > 0
    if not given.any():
        return None
    figures = asdict(ratio_study(actual[given], estimates[given], homes=homes))
    both = test[given[test]]
    if len(both) >= 2:
        theirs, mine = (np.abs(p - actual[both]) for p in (estimates[both], ours[given[test]]))
        figures |= {
            "test_mae": float(theirs.mean()),
            "model_mae": float(mine.mean()),
            "standing": standing(Bootstrap(groups[both]).span(theirs - mine)),
        }
    return Estimates(column=column, test_rows=len(both), **figures)
