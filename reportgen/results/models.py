"""How the models fared. Errors are in the target's units, on rows that a model had not seen."""

from math import hypot
from typing import Literal

from reportgen.results.record import Record

# The usual bar for an automated valuation: half of the prices within a tenth.
USABLE_ERROR = 0.10

Basis = Literal["test", "cross_validation", "later_sales"]


class Metrics(Record, frozen=True, kw_only=True):
    """`bias` is the mean of predicted minus actual. A failed model has no figures."""

    mae: float | None = None
    mse: float | None = None
    rmse: float | None = None
    r2: float | None = None
    mdape: float | None = None
    within_10: float | None = None
    bias: float | None = None
    mae_to_rmse: float | None = None


class Span(Record, frozen=True, kw_only=True):
    """A 95% bootstrap interval."""

    low: float
    high: float


class Model(Metrics, frozen=True, kw_only=True):
    """One model on the test rows, and how it stands against the recommended one there."""

    id: str
    cv_mae: float | None = None
    standing: Literal["recommended", "tie", "better", "worse", "failed"]
    extra_error: Span | None = None
    error: str | None = None


class SingleFeature(Metrics, frozen=True, kw_only=True):
    """Five nearest neighbours on one column. `tied` is against the best such column."""

    feature: str
    tied: bool


class Recipe(Record, frozen=True, kw_only=True):
    """What cross-validation on the training rows chose."""

    log_price: bool
    depth: int
    neighbours: int | None = None
    rounds: int | None = None
    blend: dict[str, float] = {}  # noqa: RUF012 (msgspec copies empty defaults)


class Headline(Record, frozen=True, kw_only=True):
    """The figures that page one and the verdict rest on. `gain` is the cut in baseline MAE."""

    basis: Basis
    rows: int
    mae: float
    mdape: float
    within_10: float
    baseline_mae: float
    gain: float
    mae_span: Span
    mdape_span: Span
    within_10_span: Span
    gain_span: Span
    # The largest `mdape` that the verdict "use" allows.
    mdape_limit: float = USABLE_ERROR


class Growth(Record, frozen=True, kw_only=True):
    """The recommended model's test MAE from half of the training rows, and the cut from all."""

    half_mae: float
    gain: float
    gain_span: Span


class Third(Record, frozen=True, kw_only=True):
    """The test rows in one third of the price scale."""

    low: float
    high: float
    rows: int
    coverage: float
    mdape: float
    too_low: float
    bias: float


class Interval(Record, frozen=True, kw_only=True):
    """The price range's promise, and how it held on the test rows."""

    level: float
    coverage: float
    # How far coverage may stray from the level by chance alone, on this many rows.
    margin: float
    median_width: float
    calibration_rows: int
    # The rows that `coverage` was measured on: the test rows, or the back-test's later sales.
    rows: int | None = None
    by_price: tuple[Third, ...]
    by_estimate: tuple[Third, ...]


class UnderPricing(Record, frozen=True, kw_only=True):
    """How often, and by how much, the test rows were priced too low."""

    share: float
    mean_shortfall: float | None
    mean_excess: float | None
    cost: float | None = None
    asking_share: float | None = None
    asking_saving: float | None = None


class Misses(Record, frozen=True, kw_only=True):
    """The twentieth of test rows with the largest errors, and a sample of all for the chart."""

    worst_rows: int
    worst_share: float
    worst_mdape: float
    largest_actual: float
    largest_predicted: float
    actual: tuple[float, ...]
    predicted: tuple[float, ...]


class Suspect(Record, frozen=True, kw_only=True):
    """A price that looks mistyped, with its row as an editor or a spreadsheet numbers it."""

    file: str
    row: int
    price: float
    estimate: float


class Suspects(Record, frozen=True, kw_only=True):
    """Prices over `factor` times off their held-out estimates, with the furthest few."""

    rows: int
    factor: float
    error_share: float
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    listed: tuple[Suspect, ...] = ()


class Importance(Record, frozen=True, kw_only=True):
    """The rise in MAE when these columns are shuffled, and its standard error."""

    features: tuple[str, ...]
    rise: float
    noise: float

    @property
    def clear(self) -> bool:
        """Whether the rise is more than noise."""
        return self.rise > 2 * self.noise

    def ties_with(self, other: Importance) -> bool:
        """Whether the two rises are too close to rank."""
        return abs(self.rise - other.rise) < 2 * hypot(self.noise, other.noise)


class StressTest(Record, frozen=True, kw_only=True):
    """The error on later rows, or in unseen areas, against the usual one.

    `ratio` is `mdape` over `usual_mdape`; `drift` is the median of predicted / actual - 1.
    """

    column: str | None
    since: str | None = None
    rows: int
    mae: float
    mdape: float
    usual_mdape: float
    drift: float
    ratio: float
    limit: float
    beyond_noise: bool
    failed: bool
    # The share of its prices inside the usual ranges, if that was so low that they were set anew.
    ranges_fell_to: float | None = None


class Segment(Record, frozen=True, kw_only=True):
    """One value of a category whose median error is clearly above the rest."""

    column: str
    value: str
    rows: int
    mdape: float
    usual_mdape: float
