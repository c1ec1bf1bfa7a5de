"""The decision tree, and the trick that scores every depth from one fit."""

import threading
from typing import Self

import numpy as np

from reportgen.pricing.models.base import Asked, Model, Training
from reportgen.pricing.models.encoding import Encoder, encode, means_of, median_of
from reportgen.pricing.rows import Floats, Index, Matrix, Rows
lazy from reportgen.pricing.libraries import DecisionTreeRegressor, config_context

_THREAD = threading.local()


def _seeded(seed: int) -> np.random.RandomState:
    """What scikit-learn would make of the seed. Making one anew takes as long as a small fit."""
    if not hasattr(_THREAD, "random"):
        _THREAD.random = np.random.RandomState()
    random: np.random.RandomState = _THREAD.random
    random.seed(seed)
    return random


class PriceTree:
    """scikit-learn's tree, with categories ordered by mean price and gaps set to the median."""

    def __init__(self, rows: Rows, *, depth: int, seed: int) -> None:
        self.depth, self._source, self._means = depth, rows.x, means_of(rows, rows.y)
        tree = DecisionTreeRegressor(max_depth=depth, random_state=_seeded(seed))
        # On small tables the checks cost more than the fit.
        with config_context(skip_parameter_validation=True):
            self.nodes = tree.fit(self.encode(rows.x), rows.y, check_input=False).tree_

    def encode(self, x: Matrix) -> Matrix:
        """The numbers that the tree reads. Of hundreds of fits, few need any median."""
        return encode(x, self._means, lambda column: median_of(self._source[:, column]))

    def by_depth(self, x: Matrix) -> tuple[Floats, Floats]:
        """For the tree cut at each depth from 1: its training R², and its prices for `x`."""
        nodes = self.nodes
        left, right, prices = nodes.children_left, nodes.children_right, nodes.value[:, 0, 0]
        inner = np.flatnonzero(left >= 0)
        parent = np.zeros(nodes.node_count, dtype=np.intp)
        parent[left[inner]] = parent[right[inner]] = inner
        level = nodes.compute_node_depths() - 1
        gains = nodes.n_node_samples * (prices - prices[parent]) ** 2
        total = nodes.impurity[0] * nodes.n_node_samples[0]
        explained = np.cumsum(np.bincount(level, gains, self.depth + 1))[1:]
        predicted = np.empty((self.depth, len(x)))
        at = nodes.apply(self.encode(x))
        for depth in range(self.depth, 0, -1):
            at = np.where(level[at] > depth, parent[at], at)
            predicted[depth - 1] = prices[at]
        return explained / total if total > 0 else np.ones(self.depth), predicted


class Tree(Model, frozen=True, tag="tree"):
    """A `PriceTree` as arrays. A leaf leads to itself."""

    encode: Encoder
    depth: int
    feature: Index
    threshold: Floats
    children: Index
    price: Floats

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        grown = PriceTree(training.raw, depth=training.depth, seed=training.seed)
        return cls.of(grown, training.raw, training.depth)

    @classmethod
    def of(cls, grown: PriceTree, rows: Rows, depth: int) -> Self:
        """The tree that was grown on these rows, down to this depth."""
        nodes = grown.nodes
        children = np.array([nodes.children_left, nodes.children_right])
        return cls(
            Encoder.fit(rows, rows.y),
            depth,
            nodes.feature.clip(0),
            nodes.threshold.copy(),
            np.where(children < 0, np.arange(nodes.node_count), children),
            nodes.value[:, 0, 0].copy(),
        )

    def predict(self, raw: Matrix) -> Floats:
        """The price of each row."""
        x, rows = self.encode(raw), np.arange(len(raw))
        at = np.zeros(len(x), np.intp)
        for _ in range(min(self.depth, len(self.price))):
            at = self.children[(x[rows, self.feature[at]] > self.threshold[at]).astype(int), at]
        return self.price[at]

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        return self.predict(asked.raw)[None]
