"""The classic study of one decision tree: search, curves, the tuned tree and its trials."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from reportgen.analysis.effort import Effort
from reportgen.analysis.tree import curves, depths
from reportgen.analysis.tree.top_splits import top_splits
from reportgen.pricing import splits
from reportgen.pricing.models import tree as model
from reportgen.pricing.rows import Rows
from reportgen.results.tree import Tree
from reportgen.study.report import Analysis


class TreeStudy:
    """Searches at once, since the model comparison needs the depth; the rest fills later gaps."""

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

    def start_trials(self) -> None:
        """Queue the trials."""
        settings = self._settings
        limits = [limit for limit in depths.LIMITS if limit >= self.search.training.shape[1]]
        trial = partial(depths.trial, self._rows, settings, count=self._effort.trial_splits)
        self._trials = self._pool.map(
            lambda n: trial(seed=n, limits=limits), range(settings.trials)
        )

    def start_curves(self) -> None:
        """Queue the learning curves."""
        sizes = self._sizes = curves.sizes_before(len(self.search.splits[0].train))
        score = partial(
            depths.score_sizes, self._training, sizes=sizes, seed=self._settings.tree_seed
        )
        self._scores = self._pool.map(score, self.search.splits)

    def finish(self, tuned: model.Tree) -> tuple[Tree, list[model.Tree]]:
        """The results and each trial's tree. The `tuned` one learned from all training rows."""
        trials, scores = list(self._trials), np.array(list(self._scores))
        tree = Tree(
            tuned_depth=self.search.best,
            simplest_depth=self.search.simplest,
            standard_error=self.search.standard_error,
            leaves=(len(tuned.price) + 1) // 2,
            learning_curves=curves.learning_curves(self.search, self._sizes, scores),
            complexity_curve=curves.complexity_curve(self.search),
            trial_depths=tuple(trial.depth for trial in trials),
            top=top_splits(tuned, self._all),
        )
        return tree, trials
