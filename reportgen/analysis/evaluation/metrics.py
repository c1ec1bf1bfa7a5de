"""Error measures, and the bootstrap that tells a difference from noise."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from msgspec.structs import asdict

from reportgen.pricing.rows import Floats, Index
from reportgen.results.models import Basis, Headline, Metrics, Span

# An estimate within this share of the price counts as close. The excess keeps an error of
# exactly 10% inside, whichever way floating point rounds it.
CLOSE = 0.10 + 1e-12
RESAMPLES = 500
# For figures that need more than a sum from each resample.
SLOW_RESAMPLES = 200
# Past this many rows the bootstrap draws this many, and its interval is narrowed to match.
RESAMPLED_ROWS = 1000


def measure(actual: Floats, predicted: Floats) -> Metrics:
    """Score predictions. R² is null when all the actual prices are equal."""
    errors = predicted - actual
    shares = percentage_errors(actual, predicted)
    mae, mse = float(np.abs(errors).mean()), float((errors**2).mean())
    return Metrics(
        mae=mae,
        mse=mse,
        rmse=mse**0.5,
        r2=1 - mse / float(actual.var()) if np.ptp(actual) else None,
        mdape=float(np.median(shares)),
        within_10=float((shares <= CLOSE).mean()),
        bias=float(errors.mean()),
        mae_to_rmse=mae / mse**0.5 if mse else None,
    )


def scored[Scored: Metrics](
    kind: type[Scored], actual: Floats, predicted: Floats, **fields: Any
) -> Scored:
    """Build a record that extends the metrics with further fields."""
    return kind(**asdict(measure(actual, predicted)) | fields)


def percentage_errors(actual: Floats, predicted: Floats) -> Floats:
    """Each error as a share of the actual price."""
    return np.abs(predicted - actual) / actual


class Bootstrap:
    """Paired resamples of held-out rows. A row and its copies, or its repeats, are one draw."""

    def __init__(self, groups: Index) -> None:
        _, self._members, self._sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.distinct = len(self._sizes)
        self._draws = _draws(self.distinct)
        self._narrowing = (self._draws.shape[1] / self.distinct) ** 0.5
        self._totals = self._sizes.take(self._draws).sum(axis=1)

    def means(self, values: Floats) -> Floats:
        """The mean of `values` in each resample."""
        means = np.bincount(self._members, values).take(self._draws).sum(axis=1) / self._totals
        return np.asarray(values.mean() + (means - values.mean()) * self._narrowing)

    def span(self, values: Floats, convert: Callable[[Floats], Floats] = np.asarray) -> Span:
        """The 95% interval of the mean of `values`."""
        return _span(convert(self.means(values)))

    def gain_span(self, misses: Floats, former: Floats) -> Span:
        """The 95% interval of `gain`."""
        return _span(1 - self.means(misses) / np.maximum(self.means(former), _floor(misses)))

    def spans(self, figures: Callable[[Index], Floats]) -> list[Span]:
        """The 95% interval of each figure that is computed from a set of rows' positions."""
        # Any row may be drawn, but no more are than there are items.
        shape = SLOW_RESAMPLES, self._draws.shape[1]
        resampled = figures(np.random.default_rng(0).integers(len(self._members), size=shape))
        centre = figures(np.arange(len(self._members)))[:, None]
        return [_span(figure) for figure in centre + (resampled - centre) * self._narrowing]

    def median_span(self, values: Floats) -> Span:
        """The 95% interval of the median, from how the share of values below it varies."""
        below = (values <= np.median(values)).astype(float)
        return self.span(
            below - below.mean(), lambda s: np.quantile(values, np.clip(0.5 + s, 0, 1))
        )


@lru_cache(maxsize=2)
def _draws(items: int) -> Index:
    """The same test rows are resampled for many figures."""
    return np.random.default_rng(0).integers(items, size=(RESAMPLES, min(items, RESAMPLED_ROWS)))


def _span(resampled: Floats) -> Span:
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Span(low=low, high=high)


def gain(misses: Floats, former: Floats) -> float:
    """The share of the former average miss that is saved."""
    return float(1 - misses.mean() / max(former.mean(), _floor(misses)))


def _floor(misses: Floats) -> float:
    """Keeps a gain finite where the former estimates happen to be exact."""
    return float(1e-3 * misses.mean() + 1e-12)


def standing(extra_error: Span) -> Literal["tie", "better", "worse"]:
    """Call a difference in error a tie unless its whole interval lies on one side of zero."""
    return "worse" if extra_error.low > 0 else "better" if extra_error.high < 0 else "tie"


def headline(
    actual: Floats,
    predicted: Floats,
    baseline: Floats,
    groups: Index,
    *,
    basis: Basis,
) -> Headline:
    """The recommended model's figures with their uncertainty."""
    bootstrap = Bootstrap(groups)
    misses, baseline_misses = np.abs(predicted - actual), np.abs(baseline - actual)
    shares = percentage_errors(actual, predicted)
    close = (shares <= CLOSE).astype(float)
    return Headline(
        basis=basis,
        rows=bootstrap.distinct if basis == "cross_validation" else len(actual),
        mae=float(misses.mean()),
        mdape=float(np.median(shares)),
        within_10=float(close.mean()),
        baseline_mae=float(baseline_misses.mean()),
        gain=gain(misses, baseline_misses),
        mae_span=bootstrap.span(misses),
        mdape_span=bootstrap.median_span(shares),
        within_10_span=bootstrap.span(close),
        gain_span=bootstrap.gain_span(misses, baseline_misses),
    )
