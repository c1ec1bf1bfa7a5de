"""Try the chosen recipe on rows it has not seen, and refit it in the ways the report needs."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.evaluation import metrics
from reportgen.errors import ReportgenError
from reportgen.pricing import splits
from reportgen.pricing.models.suite import Entrants, Suite, blended
from reportgen.pricing.rows import Floats, Matrix, Rows, pick
from reportgen.pricing.selection import Attempt, Selection, attempt
from reportgen.results.models import Headline

# With fewer test rows than this, one split is a lottery.
LOTTERY_ROWS = 100
REPEATS = 2


@dataclass(frozen=True)
class Recommended:
    """The chosen model and its settings, ready to be fitted to any rows."""

    selection: Selection
    entrants: Entrants

    def suite(self, rows: Rows) -> Suite:
        """A fresh suite for these rows."""
        return Suite(rows, self.entrants, log_price=self.selection.recipe.log_price)

    def price(self, suite: Suite, x: Matrix) -> Floats:
        """The recommended model's prices."""
        return suite.predict(self.selection.recommended, x, self.selection.recipe)

    def refit(self, rows: Rows, split: splits.Split) -> Floats:
        """Fit to one side of a split and price the other."""
        return self.price(self.suite(rows.take(split.train)), pick(rows.x, split.test))

    def examine(self, rows: Rows, split: splits.Split) -> Attempt:
        """Every surviving model's prices for the test rows."""
        selection, recipe = self.selection, self.selection.recipe
        models = [model for model in selection.prices if model != "blend"]
        tried = attempt(rows, split, models, self.entrants, recipe)
        prices = {model: path[0] for model, path in tried.prices.items()}
        if recipe.blend and not recipe.blend.keys() - prices.keys():
            prices["blend"] = blended(recipe.blend, prices)
        if selection.recommended not in prices:
            causes = "; ".join(f"{model}: {error}" for model, error in tried.errors.items())
            raise ReportgenError(f"the recommended model failed on the test rows ({causes})")
        return Attempt(tried.suite, prices, selection.errors | tried.errors)


@dataclass(frozen=True)
class Refit:
    """One fold of the repeated cross-validation, and its prices for the watched rows."""

    test: Rows
    prices: Floats
    baseline: Floats
    watched: Floats


def repeated_folds(
    rows: Rows, model: Recommended, watched: Matrix, *, seed: int, pool: Executor
) -> Iterator[Refit]:
    """Price every row `REPEATS` times, each time by a model that had not seen it."""

    def run(fold: splits.Split) -> Refit:
        suite, test = model.suite(rows.take(fold.train)), rows.take(fold.test)
        prices = model.price(suite, np.vstack([test.x, watched]))
        baseline = suite.predict("baseline", test.x, model.selection.recipe)
        return Refit(test, prices[: len(test)], baseline, prices[len(test) :])

    return pool.map(run, splits.folds(rows.groups, seed=seed, count=REPEATS * splits.FOLDS))


def pooled_headline(refits: list[Refit]) -> Headline:
    """The headline figures over all folds."""
    return metrics.headline(
        np.concatenate([refit.test.y for refit in refits]),
        np.concatenate([refit.prices for refit in refits]),
        np.concatenate([refit.baseline for refit in refits]),
        np.concatenate([refit.test.groups for refit in refits]),
        basis="cross_validation",
    )
