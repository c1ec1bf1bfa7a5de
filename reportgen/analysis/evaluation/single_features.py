"""Which single feature predicts best: five nearest neighbours on one column at a time."""

import numpy as np

from reportgen.analysis.evaluation.metrics import Bootstrap, scored, standing
from reportgen.pricing.rows import Floats
from reportgen.pricing.splits import Split
from reportgen.results.models import SingleFeature
from reportgen.tables.table import Table

NEIGHBOURS = 5


def single_features(table: Table, split: Split) -> tuple[SingleFeature, ...]:
    """Score each numeric feature alone, best first. `split` indexes the table."""
    actual, found = table.prices[split.test], {}
    for name, kind in table.kinds.items():
        if kind in ("category", "place"):
            continue
        values = table.features[name].to_numpy()
        known, asked = values[split.train], values[split.test]
        if np.isnan(known).all():
            continue
        median = np.nanmedian(known)
        found[name] = neighbour_means(
            np.nan_to_num(known, nan=median),
            table.prices[split.train],
            np.nan_to_num(asked, nan=median),
        )
    ranked = sorted(found, key=lambda name: np.abs(found[name] - actual).mean())
    bootstrap = Bootstrap(table.items[split.test])

    def score(name: str) -> SingleFeature:
        extra = np.abs(found[name] - actual) - np.abs(found[ranked[0]] - actual)
        tied = standing(bootstrap.span(extra)) == "tie"
        return scored(SingleFeature, actual, found[name], feature=name, tied=tied)

    return tuple(map(score, ranked))


def neighbour_means(known: Floats, prices: Floats, asked: Floats) -> Floats:
    """Average the nearest prices. Rows tied at the last distance share the remaining places."""
    values, members, counts = np.unique(known, return_inverse=True, return_counts=True)
    sums = np.bincount(members, prices)
    points, back = np.unique(asked, return_inverse=True)
    window = np.searchsorted(values, points)[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS)
    exists = (window >= 0) & (window < len(values))
    window = window.clip(0, len(values) - 1)
    distance = np.where(exists, np.abs(values[window] - points[:, None]), np.inf)
    order = np.argsort(distance, axis=1)
    distance = np.take_along_axis(distance, order, axis=1)
    window = np.take_along_axis(window, order, axis=1)
    last = (np.cumsum(counts[window], axis=1) >= NEIGHBOURS).argmax(axis=1)
    radius = np.take_along_axis(distance, last[:, None], axis=1)
    # 0.3 - 0.2 and 0.2 - 0.1 are one distance, whatever floating point makes of them.
    tied = np.abs(distance - radius) <= 4 * np.spacing(np.abs(points[:, None]) + radius)
    inside = (distance < radius) & ~tied
    places_left = NEIGHBOURS - (counts[window] * inside).sum(axis=1)
    tied_mean = (sums[window] * tied).sum(axis=1) / (counts[window] * tied).sum(axis=1)
    means = ((sums[window] * inside).sum(axis=1) + places_left * tied_mean) / NEIGHBOURS
    return np.asarray(means[back])
