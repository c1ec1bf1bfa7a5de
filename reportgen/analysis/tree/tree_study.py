"""The classic study of one decision tree: search, curves, the tuned tree and its trials."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from reportgen.analysis.effort import Effort
from reportgen.analysis.tree import curves, depths
from reportgen.analysis.tree.top_splits import top_splits
from reportgen.pricing import splits
from reportgen.pricing.models.tree import PriceTree
from reportgen.pricing.rows import Rows
from reportgen.results.tree import Tree
from reportgen.study.report import Analysis


class TreeStudy:
    """Searches at once, since the model comparison needs the depth; the rest runs on `start`."""

    def __init__(
        self, rows: Rows, split: splits.Split, settings: Analysis, effort: Effort, pool: Executor
    ) -> None:
        self._settings, self._effort, self._pool = settings, effort, pool
        chosen = splits.sample(rows.groups, most=effort.tree_rows, seed=settings.seed)
        self._rows, self._all = rows.take(chosen), rows.take(split.train)
        self._training = rows.take(split.train[np.isin(split.train, chosen)])
        self.search = depths.search(
            self._training, settings, count=effort.search_splits, run=pool.map
        )

    def start(self) -> None:
        """Queue the curves, the trials and the tuned tree."""
        settings, pool, seed = self._settings, self._pool, self._settings.tree_seed
        limits = [limit for limit in depths.LIMITS if limit >= self.search.training.shape[1]]
        trial = partial(depths.trial, self._rows, settings, count=self._effort.trial_splits)
        self._trials = pool.map(lambda n: trial(seed=n, limits=limits), range(settings.trials))
        self._tuned = pool.submit(PriceTree, self._all, depth=self.search.best, seed=seed)
        self._sizes = curves.sizes_before(len(self.search.splits[0].train))
        self._scores = pool.map(
            partial(depths.score_sizes, self._training, sizes=self._sizes, seed=seed),
            self.search.splits,
        )

    def finish(self) -> tuple[Tree, PriceTree, list[PriceTree]]:
        """The study's results, the tuned tree, and each trial's."""
        tuned, trials = self._tuned.result(), list(self._trials)
        scores = np.array(list(self._scores))
        tree = Tree(
            tuned_depth=self.search.best,
            simplest_depth=self.search.simplest,
            standard_error=self.search.standard_error,
            leaves=int(tuned.nodes.n_leaves),
            learning_curves=curves.learning_curves(self.search, self._sizes, scores),
            complexity_curve=curves.complexity_curve(self.search),
            trial_depths=tuple(trial.depth for trial in trials),
            top=top_splits(tuned, self._all),
        )
        return tree, tuned, trials
