"""Ways to hold rows back. Copies of a row always stay together.

Without repeats, each split is exactly scikit-learn's.
"""

from collections.abc import Iterable
from itertools import islice
from math import ceil
from typing import NamedTuple

import numpy as np

from reportgen.pricing.libraries import RepeatedKFold, ShuffleSplit
from reportgen.pricing.rows import Index, firsts

FOLDS = 5


class Split(NamedTuple):
    """Positions of the rows to learn from and of the rows to score."""

    train: Index
    test: Index


def shuffled(groups: Index, *, test_share: float, seed: int, count: int = 1) -> list[Split]:
    """Independent random splits; the first equals `train_test_split`'s."""
    splitter = ShuffleSplit(count, test_size=test_share, random_state=seed)
    numbers = _numbered(groups)
    return _spread(numbers, splitter.split(np.empty(numbers.max() + 1)))


def folds(groups: Index, *, seed: int, count: int = FOLDS, parts: int = FOLDS) -> list[Split]:
    """The first `count` splits of cross-validation in so many parts, reshuffled each round."""
    splitter = RepeatedKFold(n_splits=parts, n_repeats=ceil(count / parts), random_state=seed)
    numbers = _numbered(groups)
    return _spread(numbers, islice(splitter.split(np.empty(numbers.max() + 1)), count))


def ordered(groups: Index, *, test_share: float) -> Split:
    """The last distinct rows are the test; a copy follows the row that it repeats."""
    numbers = _numbered(groups)
    count = numbers.max() + 1
    is_test = numbers >= count - ceil(test_share * count)
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def sample(groups: Index, *, most: int, seed: int) -> Index:
    """About `most` rows in source order, or all if there are no more."""
    if len(groups) <= most:
        return np.arange(len(groups))
    numbers = _numbered(groups)
    count = int(numbers.max()) + 1
    # However often rows repeat, keep enough distinct ones to learn from.
    wanted = max(most * count // len(groups), min(count, most // 4))
    return np.flatnonzero(np.random.default_rng(seed).permutation(count)[numbers] < wanted)


def _numbered(groups: Index) -> Index:
    """Renumber the groups from 0, in order of first appearance."""
    first, numbers = firsts(groups), np.empty(groups.max() + 1, np.intp)
    numbers[groups[first]] = np.arange(len(first))
    return numbers[groups]


def _spread(numbers: Index, splits: Iterable[tuple[Index, Index]]) -> list[Split]:
    """Turn splits of groups into splits of rows, keeping the groups' order."""
    copies = np.bincount(numbers)
    if len(copies) == len(numbers):
        return [Split(*split) for split in splits]
    by_group, starts = np.argsort(numbers, kind="stable"), np.cumsum(copies) - copies

    def members(chosen: Index) -> Index:
        sizes = copies[chosen]
        offsets = np.repeat(starts[chosen] - (np.cumsum(sizes) - sizes), sizes)
        return np.asarray(by_group[offsets + np.arange(sizes.sum())])

    return [Split(members(train), members(test)) for train, test in splits]
