"""Score trees by depth: the search, the learning curves' scores, and the trials."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from reportgen.pricing import splits
from reportgen.pricing.models.tree import PriceTree, Tree
from reportgen.pricing.rows import Floats, Index, Rows, pick
from reportgen.study.report import Analysis

# The search goes on to the next limit only if the best depth is the last one tried.
LIMITS = (10, 16, 32)
VALIDATION_SHARE = 0.2

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Search(Struct, frozen=True):
    """R² by split and depth, on the rows learned from and on the rest."""

    splits: list[splits.Split]
    training: Floats
    validation: Floats

    @property
    def best(self) -> int:
        """The depth with the highest mean validation score; the shallowest of equals."""
        return int(self.validation.mean(axis=0).round(12).argmax()) + 1

    @property
    def standard_error(self) -> float:
        """The uncertainty of the best depth's mean score."""
        scores = self.validation[:, self.best - 1]
        return float(scores.std(ddof=1) / len(scores) ** 0.5)

    @property
    def simplest(self) -> int:
        """The shallowest depth within one standard error of the best."""
        means = self.validation.mean(axis=0)
        return int((means >= means[self.best - 1] - self.standard_error).argmax()) + 1


def score_depths(rows: Rows, train: Index, test: Index, *, limit: int, seed: int) -> Floats:
    """Training and validation R² for depths 1 to `limit`, from one fit."""
    tree = PriceTree(rows.take(train), depth=limit, seed=seed)
    training, predicted = tree.by_depth(pick(rows.x, test))
    actual = rows.y[test]
    left = ((predicted - actual) ** 2).mean(axis=1)
    # As in scikit-learn, a constant target scores 1 if it is hit and 0 if not.
    validation = 1 - left / actual.var() if np.ptp(actual) else (left == 0).astype(float)
    return np.array([training, validation])


def search(
    rows: Rows, settings: Analysis, *, count: int, limits: Sequence[int] = LIMITS, run: Map = map
) -> Search:
    """Cross-validate every depth on these rows."""
    parts = splits.shuffled(
        rows.groups, test_share=VALIDATION_SHARE, seed=settings.cv_seed, count=count
    )

    def score(job: tuple[splits.Split, int]) -> Floats:
        return score_depths(rows, *job[0], limit=job[1], seed=settings.tree_seed)

    for limit in limits:
        scores = np.array(list(run(score, [(part, limit) for part in parts])))
        found = Search(parts, scores[:, 0], scores[:, 1])
        if found.best < limit:
            break
    return found


def score_sizes(rows: Rows, split: splits.Split, sizes: Sequence[int], *, seed: int) -> Floats:
    """`score_depths` for trees grown on the first rows of a split, for each size."""
    return np.array(
        [score_depths(rows, split.train[:n], split.test, limit=LIMITS[0], seed=seed) for n in sizes]
    )


def trial(rows: Rows, settings: Analysis, *, seed: int, count: int, limits: Sequence[int]) -> Tree:
    """Split afresh, and choose a depth afresh: by a search, if it may have several splits.

    Otherwise the rows left out choose it, which takes one fit instead of two.
    """
    (split,) = splits.shuffled(rows.groups, test_share=settings.test_share, seed=seed)
    training, left = rows.take(split.train), rows.take(split.test)
    grow = partial(PriceTree, training, seed=settings.tree_seed)
    if count > 1:
        depth = search(training, settings, count=count, limits=limits).best
        return Tree.of(grow(depth=depth), training, depth)
    for limit in limits:
        grown = grow(depth=limit)
        depth = int(((grown.by_depth(left.x)[1] - left.y) ** 2).sum(axis=1).argmin()) + 1
        if depth < limit:
            break
    return Tree.of(grown, training, depth)
