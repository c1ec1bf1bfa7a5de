"""Which rows each fit learns from and is tested on. All is settled before any model is fitted."""

from math import ceil

import numpy as np
from msgspec import Struct

from reportgen.analysis.effort import Effort, plan
from reportgen.analysis.evaluation import backtest, growth, stress
from reportgen.errors import InputError
from reportgen.pricing import splits
from reportgen.pricing.coding import rows_of
from reportgen.pricing.ranges import conformal_rank
from reportgen.pricing.rows import Index, Rows, count_of
from reportgen.pricing.splits import Split
from reportgen.study.report import Analysis
from reportgen.tables.table import Table

# With fewer test rows than this, one split is a lottery, and every row is tested in turn.
LOTTERY_ROWS = 100
REPEATS = 2
# Models that differ enough to matter are told apart on this many held-out items.
CHOOSING_ITEMS = 5000


class Design(Struct, frozen=True, kw_only=True):
    """The splits index `rows`, which are those at `chosen` among `everything`."""

    effort: Effort
    everything: Rows
    chosen: Index
    rows: Rows
    split: Split
    folds: list[Split]
    # The first so many try every model. The others fit only what those chose.
    choosing_folds: int
    repeats: list[Split]
    halves: list[Split]
    # The back-test's cuts or, where there can be none, at most one split by date.
    later: list[Split]
    backtested: bool
    areas: list[Split]
    area_column: str | None

    @property
    def whole(self) -> Rows:
        """Every row, the chosen ones first: those are the ones that a pricer keeps."""
        if len(self.rows) == len(self.everything):
            return self.rows
        others = np.setdiff1d(np.arange(len(self.everything)), self.chosen, assume_unique=True)
        return self.everything.take(np.append(self.chosen, others))


def design_for(table: Table, settings: Analysis) -> Design:
    """Draw every split."""
    everything, seed = rows_of(table), settings.cv_seed
    effort = plan(len(everything), max(1, everything.layout.day))
    chosen = splits.sample(everything.groups, most=effort.model_rows, seed=settings.seed)
    rows = everything if len(chosen) == len(everything) else everything.take(chosen)
    split = _holdout(rows.groups, settings)
    folds = splits.folds(
        rows.groups[split.train], seed=seed, count=effort.folds, parts=effort.folds
    )
    items = count_of(rows.groups[split.train])
    cuts = backtest.cuts(rows)
    lottery = count_of(rows.groups[split.test]) < LOTTERY_ROWS
    area_column, areas = stress.area_split(rows, table, most=len(folds[0].train))
    return Design(
        effort=effort,
        everything=everything,
        chosen=chosen,
        rows=rows,
        split=split,
        folds=[Split(split.train[train], split.train[test]) for train, test in folds],
        choosing_folds=min(len(folds), ceil(len(folds) * CHOOSING_ITEMS / items)),
        repeats=splits.folds(rows.groups, seed=seed, count=REPEATS * splits.FOLDS)
        if lottery
        else [],
        halves=growth.halves(rows, split, seed=seed),
        later=cuts or stress.later_split(rows),
        backtested=bool(cuts),
        areas=areas,
        area_column=area_column,
    )


def _holdout(groups: Index, settings: Analysis) -> splits.Split:
    if settings.split == "ordered":
        split = splits.ordered(groups, test_share=settings.test_share)
    else:
        (split,) = splits.shuffled(groups, test_share=settings.test_share, seed=settings.seed)
    count = count_of(groups[split.train])
    if conformal_rank(count, settings.interval) > count:
        raise InputError(
            f"{count} distinct training rows cannot back a {settings.interval:.0%} range. "
            f"Set analysis.interval to {100 * count // (count + 1) / 100} or less."
        )
    return split
