"""What the held-out prices of all fits show: the headline, the ranges and the harder tests."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.describe.statistics import iso_date
from reportgen.analysis.design import Design
from reportgen.analysis.evaluation import stress
from reportgen.analysis.evaluation.backtest import backtest
from reportgen.analysis.evaluation.coverage import Ranged
from reportgen.analysis.evaluation.holdout import pooled_headline
from reportgen.analysis.evidence import Priced
from reportgen.analysis.fitting import Fits
from reportgen.pricing.attempts import Attempt
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Rows, count_of
from reportgen.results.index import Backtest
from reportgen.results.models import Headline, Segment, StressTest
from reportgen.study.report import Analysis
from reportgen.tables.table import Table


class Assessment(Struct, frozen=True, kw_only=True):
    """With a back-test, `headline`, `ranges` and `tested` are those of later sales."""

    headline: Headline
    shuffled: Headline | None
    backtest: Backtest | None
    ranges: Ranges
    tested: Ranged
    held_out: Priced
    forward: StressTest | None
    new_areas: StressTest | None
    segments: tuple[Segment, ...] | None


def assess(table: Table, design: Design, fits: Fits, settings: Analysis) -> Assessment:
    """Calibrate the ranges on the folds, and judge them and the prices on other rows."""
    rows, test, predicted = design.rows, design.rows.take(design.split.test), fits.exam.prices
    usual = Priced.of(fits.folds)
    ranges, sizes = Ranges.fit(
        rows.take(usual.index),
        usual.prices,
        np.concatenate([fold.doubts for fold in fits.folds]),
        level=settings.interval,
        cost=settings.underpricing_cost,
    )
    fell_to = None
    if fits.later and not design.backtested:
        ranges, fell_to = _holding_later(ranges, rows, fits.later[0])
    expected = ranges.sizes(test.plain().x, predicted, fits.exam.doubts)
    tested = Ranged.of(test.y, predicted, test.groups, expected, ranges)
    headline = pooled_headline(
        rows, fits.repeats or [fits.exam], "cross_validation" if fits.repeats else "test"
    )
    shuffled = later = forward = new_areas = None
    if design.backtested:
        known = np.full(len(rows), np.nan)
        known[usual.index] = sizes
        later, ranges, tested = backtest(rows, fits.later, ranges, known)
        shuffled, headline = headline, pooled_headline(rows, fits.later, "later_sales")
    held_out = Priced(np.append(usual.index, design.split.test), np.append(usual.prices, predicted))
    if fits.later:
        hard = Priced.of(fits.later)
        since = iso_date(table, rows.days[hard.index].min())
        forward = stress.stress_test(
            rows, hard, held_out, stress.FORWARD_RATIO, column=table.date_column, since=since
        )
        forward = replace(forward, ranges_fell_to=fell_to)
    if fits.areas:
        new_areas = stress.stress_test(
            rows,
            Priced.of(fits.areas),
            held_out,
            stress.AREA_RATIO,
            column=design.area_column,
            since=None,
        )
    return Assessment(
        headline=headline,
        shuffled=shuffled,
        backtest=later,
        ranges=ranges,
        tested=tested,
        held_out=Priced(design.chosen[held_out.index], held_out.prices),
        forward=forward,
        new_areas=new_areas,
        segments=stress.weak_segments(rows, table, usual),
    )


def _holding_later(ranges: Ranges, rows: Rows, attempt: Attempt) -> tuple[Ranges, float | None]:
    """The ranges, or those of the latest rows if they clearly fail there, with the share held.

    Where prices change by the week, shuffled rows are priced from their own week's.
    """
    later, level = rows.take(attempt.split.test), ranges.level
    sizes = ranges.sizes(later.plain().x, attempt.prices, attempt.doubts)
    held = Ranged.of(later.y, attempt.prices, later.groups, sizes, ranges).inside.mean()
    if level - held <= 2 * (level * (1 - level) / count_of(later.groups)) ** 0.5:
        return ranges, None
    wider, _ = Ranges.fit(later, attempt.prices, attempt.doubts, level=level, cost=ranges.cost)
    return wider, float(held)
