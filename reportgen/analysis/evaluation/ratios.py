"""The assessors' ratio study, of our prices and of the user's own estimates."""

from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from reportgen.analysis.describe.places import areas_of
from reportgen.analysis.evaluation.equity import with_equity
from reportgen.analysis.evaluation.metrics import Bootstrap, scored, standing
from reportgen.analysis.evidence import Evidence
from reportgen.pricing.rows import Floats, Index, middle
from reportgen.results.ratios import Estimates, Ratios

# The IAAO Standard on Ratio Studies, for homes.
HOME_RANGES = {
    "median_ratio": (0.90, 1.10),
    "cod": (5, 15),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
}
# Its Appendix B: a ratio is extreme this many interquartile ranges past a quartile, and no more
# than this share of a sample should be trimmed.
FENCE, MOST_TRIMMED = 3, 0.10


def _figures(actual: Floats, estimates: Floats) -> Floats:
    """The figures of `HOME_RANGES` along the last axis. Without any spread in value, PRB is 0."""
    ratios = estimates / actual
    median = middle(ratios)[..., None]
    relative = ratios / median - 1
    value = np.log2((estimates / median + actual) / 2)
    value -= value.mean(axis=-1, keepdims=True)
    return np.array(
        [
            median[..., 0],
            100 * np.abs(relative).mean(axis=-1),
            ratios.mean(axis=-1) * actual.sum(axis=-1) / estimates.sum(axis=-1),
            (value * relative).sum(axis=-1) / np.maximum((value**2).sum(axis=-1), 1e-12),
        ]
    )


def ratio_study(actual: Floats, estimates: Floats, *, homes: bool) -> Ratios:
    """Level, uniformity, and whether cheap and dear items are treated alike."""
    figures = dict(zip(HOME_RANGES, _figures(actual, estimates).tolist(), strict=True))
    outside = tuple(n for n, (low, high) in HOME_RANGES.items() if not low <= figures[n] <= high)
    if not np.ptp(actual) and not np.ptp(estimates):
        figures["prb"] = None
    return scored(
        Ratios, actual, estimates, rows=len(actual), outside=outside if homes else None, **figures
    )


def study_ratios(evidence: Evidence) -> tuple[Ratios, Estimates | None]:
    """The ratio studies of the model and of the user's own estimates."""
    table, test, homes = evidence.table, evidence.test, evidence.study.context.homes_for_sale
    areas, held_out = areas_of(table), evidence.held_out
    ours = study_test_rows(
        table.prices[test.index], test.prices, table.items[test.index], homes=homes
    )
    ours = with_equity(ours, table, areas, held_out.index, held_out.prices)
    if table.estimates is None:
        return ours, None
    column = next((c.name for c in table.excluded if c.reason == "estimates"), "")
    theirs = table.prices, table.estimates, table.items
    audit = audit_estimates(*theirs, test.index, test.prices, column=column, homes=homes)
    given = np.flatnonzero(table.estimates > 0)
    return ours, audit and with_equity(audit, table, areas, given, table.estimates[given])


def usual_rows(actual: Floats, estimates: Floats) -> Index:
    """The positions of the ratios that are not extreme."""
    ratios = estimates / actual
    lower, upper = np.quantile(ratios, [0.25, 0.75])
    beyond = np.maximum(lower - ratios, ratios - upper)
    extreme = np.flatnonzero(beyond > FENCE * (upper - lower) + 1e-9)
    furthest = extreme[np.argsort(-beyond[extreme], kind="stable")]
    return np.delete(np.arange(len(ratios)), furthest[: int(MOST_TRIMMED * len(ratios))])


def study_test_rows(actual: Floats, predicted: Floats, groups: Index, *, homes: bool) -> Ratios:
    """The ratio study of the model, with and without its extreme ratios."""
    study, kept = _with_spans(actual, predicted, groups, homes), usual_rows(actual, predicted)
    if len(kept) == len(actual):
        return replace(study, outliers=0)
    trimmed = _with_spans(actual[kept], predicted[kept], groups[kept], homes)
    return replace(study, outliers=len(actual) - len(kept), trimmed=trimmed)


def _with_spans(actual: Floats, predicted: Floats, groups: Index, homes: bool) -> Ratios:
    study = ratio_study(actual, predicted, homes=homes)
    # Single precision halves the time, and is far finer than any interval.
    pair: Any = np.array([actual, predicted], dtype=np.float32)
    spans = Bootstrap(groups).spans(lambda rows: _figures(*pair.take(rows, axis=1)).astype(float))
    if study.outside and study.cod < HOME_RANGES["cod"][0]:
        # That limit catches valuations copied from the prices, which held-out ones cannot be.
        study = replace(study, outside=tuple(name for name in study.outside if name != "cod"))
    return replace(study, spans=dict(zip(HOME_RANGES, spans, strict=True)))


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
    kept = np.flatnonzero(given)[usual_rows(actual[given], estimates[given])]
    figures["outliers"] = figures["rows"] - len(kept)
    if figures["outliers"]:
        figures["trimmed"] = ratio_study(actual[kept], estimates[kept], homes=homes)
    both = test[given[test]]
    if len(both) >= 2:
        theirs, mine = (np.abs(p - actual[both]) for p in (estimates[both], ours[given[test]]))
        figures |= {
            "test_mae": float(theirs.mean()),
            "model_mae": float(mine.mean()),
            "standing": standing(Bootstrap(groups[both]).span(theirs - mine)),
        }
    return Estimates(column=column, test_rows=len(both), **figures)
