"""How each feature enters the like-for-like comparison, and which features say the same thing."""

from math import floor, log10

import numpy as np
from msgspec import Struct

from reportgen.analysis.describe.strata import FEWEST_ITEMS, Labels, labels_of
from reportgen.pricing.rows import Floats, Index
from reportgen.results.index import YEAR
from reportgen.tables.table import Table

MOST_KINDS = 20
# A column with more labels than this names things rather than kinds of thing.
MOST_LABELS = 400
# A number with no more values than this is a count or a grade, in which 0 is a value like any.
FEW_VALUES = 12
# A step that goes into a number's usual size more often than this is too slight to tell of,
# unless it is one of something, as a year of age is.
MOST_STEPS = 25
# The quantiles at which a curve may bend, besides 0.05 and 0.95, as the rows grow. Bends far out
# keep an odd tail, such as vintage cars, from tilting the middle.
KNOTS = ([0.5], [0.02, 0.35, 0.65], [0.01, 0.025, 0.15, 0.5, 0.8, 0.99])


class Term(Struct, frozen=True):
    """One feature. Rows are given by their positions in the table."""

    name: str

    @property
    def width(self) -> int:
        """How many columns it takes."""
        return len(self.columns(np.arange(0)))

    def columns(self, rows: Index) -> Floats:
        """Its columns of the regression, one under the other."""
        raise NotImplementedError

    def part(self, rows: Index, weights: Floats) -> Floats:
        """What it adds to each row's log price."""
        return np.asarray(weights @ self.columns(rows))


class Kinds(Term, frozen=True):
    """A category or a flag. Code 0 is the base, and the last code holds the rare and the blank."""

    codes: Index
    kinds: list[str | float]
    labels: Labels | None

    def columns(self, rows: Index) -> Floats:
        """One for each kind but the base."""
        return np.asarray(np.arange(1, len(self.kinds) + 1)[:, None] == self.codes[rows], float)

    def part(self, rows: Index, weights: Floats) -> Floats:
        """The weight of each row's kind."""
        return np.asarray(np.append(0, weights)[self.codes[rows]])


class Curve(Term, frozen=True):
    """A number, as a natural cubic spline. Blanks and slips, and zeros for "none", stand apart."""

    values: Floats
    limits: tuple[float, float]
    knots: Floats
    logged: bool
    zero_apart: bool
    # The two values whose difference in price is reported.
    start: float
    to: float

    def columns(self, rows: Index) -> Floats:
        """The spline's, then the marks of what stands apart."""
        return self.basis(self.values[rows])

    def basis(self, values: Floats) -> Floats:
        """The columns for these values."""
        zero = (values == 0) & self.zero_apart
        known = (values >= self.limits[0]) & (values <= self.limits[1]) & ~zero
        x, knots = np.where(known, values, self.knots[len(self.knots) // 2]), self.knots
        if self.logged:
            x, knots = np.log(x), np.log(knots)
        x, knots = ((v - knots[0]) / (knots[-1] - knots[0]) for v in (x, knots))
        past = np.maximum(x - knots[:, None], 0)
        past *= past * past
        bends = (past[:-1] - past[-1]) / (1 - knots[:-1, None])
        marks = [~known & ~zero, zero] if self.zero_apart else [~known]
        return np.vstack([x, bends[:-1] - bends[-1], *marks])

    def plain(self, rows: Index) -> Floats:
        """The values themselves, with the middle one for blanks and slips."""
        values = self.values[rows]
        known = (values >= self.limits[0]) & (values <= self.limits[1])
        middle = self.knots[len(self.knots) // 2]
        return np.where(known | (values == 0) & self.zero_apart, values, middle)


def term_of(table: Table, name: str, rows: Index, *, supple: bool) -> Term | None:
    """The feature's term, shaped by these rows; none if they hardly vary in it."""
    kind = table.kinds[name]
    if kind in ("numeric", "date"):
        step = YEAR if kind == "date" else None
        return curve_of(name, table.features[name].to_numpy(), rows, step=step, supple=supple)
    if kind == "flag":
        codes = np.nan_to_num(table.features[name].to_numpy(), nan=2).astype(np.intp)
        enough = _items(codes, 2, table, rows).min() >= FEWEST_ITEMS
        return Kinds(name, codes, [0.0, 1.0], None) if enough else None
    if kind != "category" or len((labels := labels_of(table, name)).names) > MOST_LABELS:
        return None
    counts = _items(labels.codes, len(labels.names), table, rows)
    most = int(np.clip(len(rows) // 40, 6, MOST_KINDS))
    common = [c for c in np.argsort(-counts, kind="stable")[:most] if counts[c] >= FEWEST_ITEMS]
    common = [code for code in common if table.shows(name, labels.names[code])]
    if len(common) < 2:
        return None
    recoded = np.full(len(labels.names) + 1, len(common))
    recoded[common] = np.arange(len(common))
    return Kinds(name, recoded[labels.codes], [labels.names[code] for code in common], labels)


def _items(codes: Index, count: int, table: Table, rows: Index) -> Index:
    """How many items have each code. One that changed its code counts under its last."""
    by_item = np.full(table.items[rows].max() + 1, count)
    by_item[table.items[rows]] = codes[rows]
    return np.bincount(by_item, minlength=count + 1)[:count]


def curve_of(
    name: str, values: Floats, rows: Index, *, step: float | None, supple: bool
) -> Curve | None:
    """A number's term. `step` is the difference to report, where its unit settles that."""
    known = np.sort(values[rows])
    known = known[: np.searchsorted(known, np.inf)]
    if len(known) < 2 * FEWEST_ITEMS:
        return None
    zeros = int(np.searchsorted(known, 0, "right"))
    # Zero means "none" where it is far commoner than the values next to it.
    zero_apart = bool(
        known[0] == 0
        and FEWEST_ITEMS <= zeros <= len(known) - FEWEST_ITEMS
        and np.count_nonzero(np.diff(known)) > FEW_VALUES
        and known[zeros] != 1
    )
    known = known[zeros:] if zero_apart else known

    def at(shares: list[float]) -> Floats:
        return known.take(np.round(np.multiply(shares, len(known) - 1)).astype(np.intp))

    few = min(0.05, FEWEST_ITEMS / len(known))
    least, low, middle, high, most = at([few, 0.05, 0.5, 0.95, 1 - few]).tolist()
    if low == high:
        low, high = least, most
    if low == high:
        return None
    # A measure that spans a wide ratio acts by proportion. A year or a date does not.
    logged = step is None and low > 0 and high > 1.5 * low and known[0] >= 0
    if logged:
        limits = low * (low / high), high * (high / low)
    else:
        limits = low - 2 * (high - low), high + 2 * (high - low)
    inner = at(KNOTS[min(len(known) // 500, 2) if supple else 0])
    knots = np.unique([low, *inner[(inner > limits[0]) & (inner < limits[1])], high])
    if len(knots) == 2 and (between := known[(known > low) & (known < high)]).size >= FEWEST_ITEMS:
        knots = np.array([low, between[len(between) // 2], high])
    if zero_apart and zeros > len(known):
        start, to = 0.0, middle
    else:
        start, to = _comparison(known, low, middle, high, step)
    return Curve(name, values, limits, knots, logged, zero_apart, start, to)


def _comparison(
    known: Floats, low: float, middle: float, high: float, step: float | None
) -> tuple[float, float]:
    """A round value near the middle and one a round step above it, both within the data.

    Of a number that comes in a few sizes, two that exist.
    """
    sizes = np.unique(known) if step is None else None
    if step is None:
        reach = min(high - low, middle) if low > 0 else high - low
        step = 10.0 ** floor(log10(reach / 4))
        counted = (known * 4 == np.round(known * 4)).all() or middle >= 3
        if step < 1 and counted and high - low >= 1:
            step = 1.0
        elif step != 1 and reach > MOST_STEPS * step:
            step *= 5
    start = min(round(middle / step) * step, floor(high / step + 1e-9) * step - step)
    start = max(start, low)
    pair = float(f"{start:.12g}"), float(f"{start + step:.12g}")
    if sizes is None or len(sizes) > FEW_VALUES or np.isin(pair, sizes).all():
        return pair
    if middle < high:
        return middle, float(sizes[sizes > middle][0])
    return float(sizes[sizes < middle][-1]), middle


def nested(one: Labels, other: Labels, rows: Index) -> bool:
    """Whether either label all but gives the other away, as a car's model does its make."""
    shape = len(one.names) + 1, len(other.names) + 1
    pairs = np.bincount(one.codes[rows] * shape[1] + other.codes[rows], minlength=np.prod(shape))
    for counts in (pairs.reshape(shape), pairs.reshape(shape).T):
        # A label's first row is guessed right by definition, and proves nothing.
        free = np.count_nonzero(counts.any(axis=1))
        blind, told = counts.sum(axis=0).max(), counts.max(axis=1).sum() - free
        if told - blind > 0.8 * (len(rows) - free - blind) > 0:
            return True
    return False
