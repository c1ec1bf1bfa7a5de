"""Learn how far apart two items are: near enough that one's surprise tells of the other's."""

from typing import Self

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.linalg.lapack import spotrf, spotri, spotrs
from scipy.spatial.distance import cdist

from reportgen.pricing.models.base import Training
from reportgen.pricing.models.encoding import SPARSE, Encoder
from reportgen.pricing.rows import Floats, Index, Matrix, Part, pick

MOST_FEATURES = 30
# Each label is a point on a sphere of this many dimensions, so all are about equally far apart.
LABEL_AXES = 4
# The steps of the search, each on the rows around one row, and how far it may stray from its start.
STEPS, BATCH, STRAY = 10, (128, 300), 1.5
# The share of a surprise that is the item's own: at the start, and at the least.
NOISE, LEAST_NOISE = 0.3, 0.003
# A number names a thing, as a route's length does, if rows that share it differ this much less
# than those with values nearby.
NAMING, NAMING_VALUES = 0.6, 50


def apart(points: Floats | Matrix) -> Matrix:
    """The distance between each two points, by a matrix product."""
    centred = points - points.mean(axis=0, dtype=float)
    lengths = (centred**2).sum(axis=1, keepdims=True)
    ones = np.ones_like(lengths)
    squares = np.hstack([-2 * centred, lengths, ones]) @ np.hstack([centred, ones, lengths]).T
    return np.asarray(np.sqrt(np.abs(squares.astype(np.float32))))


def likeness(distances: Floats | Matrix) -> Matrix:
    """The correlation of two items' surprises."""
    return np.asarray(np.exp(np.negative(distances, dtype=np.float32)))


def factored(alike: Matrix, noise: Floats) -> Matrix:
    """The Cholesky factor of the rows' covariance."""
    covariance = alike.copy()
    np.fill_diagonal(covariance, 1 + np.maximum(noise, LEAST_NOISE))
    return np.asarray(spotrf(covariance.T, overwrite_a=True)[0])


def solved(factor: Matrix, surprises: Floats) -> Floats:
    """Each row's weight in the price of an item that is like it."""
    return np.asarray(spotrs(factor, surprises.astype(np.float32))[0], float)


class Metric(Part, frozen=True):
    """Gives each row a point: its `numbers`, then a few axes for each of its `labels`."""

    encode: Encoder
    numbers: Index
    low: Floats
    high: Floats
    labels: dict[int, Floats]
    scales: Floats
    noise: float

    @classmethod
    def fit(cls, training: Training, chosen: Index, surprises: Floats) -> tuple[Self, Floats]:
        """Improve on the linear model's view of each feature. Also gives the rows' points."""
        rows, random = training.rows, np.random.default_rng(0)
        encode = Encoder.fit(rows, training.outcome)
        raw = pick(rows.x, chosen)
        x = encode(raw).astype(float)
        low, high = np.quantile(x[:3000], [0.005, 0.995], axis=0)
        low, high = np.where(high > low, [low, high], [x.min(axis=0), x.max(axis=0)])
        spread = np.maximum(x.clip(low, high).std(axis=0), (high - low) / 6)
        weights = _first_weights(training, spread)
        numbers, scales, labels = [], [], {}
        for column in np.flatnonzero(weights).tolist():
            levels = rows.layout.levels[column]
            if levels is None or len(rows) >= SPARSE * len(levels):
                numbers.append(column)
                gap = None if levels else _naming_gap(x[:, column], surprises)
                scales.append(0.5 / gap if gap else weights[column] / spread[column])
            if levels and len(levels) > 2:
                axes = random.standard_normal((len(levels) + 2, LABEL_AXES))
                seen = np.bincount(raw[:, column].astype(np.intp), None, len(axes)) > 0
                labels[column] = axes * (seen / np.linalg.norm(axes, axis=1))[:, None]
        first = np.append(scales, np.repeat(weights[list(labels)] / 2, LABEL_AXES))
        metric = cls(encode, np.array(numbers, np.intp), low, high, labels, first, NOISE)
        owners = np.repeat(
            np.arange(len(numbers) + len(labels)), [1] * len(numbers) + [LABEL_AXES] * len(labels)
        )
        points = metric(raw)
        gains = _search(points, owners, surprises, training.weights[chosen])
        metric = replace(metric, scales=first * gains[owners], noise=NOISE * float(gains[-1]))
        return metric, points * gains[owners]

    def __call__(self, x: Matrix) -> Floats:
        """Each row's point."""
        low, high = self.low[self.numbers], self.high[self.numbers]
        numbers = self.encode(x)[:, self.numbers].clip(low, high) - (low + high) / 2
        labels = (axes[x[:, column].astype(np.intp)] for column, axes in self.labels.items())
        return np.ascontiguousarray(np.hstack([numbers, *labels]) * self.scales)


def _first_weights(training: Training, spread: Floats) -> Floats:
    """Sizes get none: the linear model allows for them, so that more never costs less."""
    layout, influence = training.rows.layout, training.linear.influence(training.rows.x)
    words = slice(layout.dates[-1] + 2, None, 3)
    influence[words] = spread[words]
    weights = np.sqrt(influence + influence.mean() / 2 + 1e-12)
    if layout.coordinates:
        weights[list(layout.coordinates)] = 1.5 * weights.max()
    weights[list(training.linear.rising)] = 0
    weights[spread == 0] = 0
    weights[np.argsort(-weights, kind="stable")[MOST_FEATURES:]] = 0
    return np.asarray(weights / (2 * np.linalg.norm(weights) or 1))


def _naming_gap(values: Floats, surprises: Floats) -> float | None:
    """The usual gap between a column's values, if they name things."""
    codes, distinct = pd.factorize(values, sort=True)
    if not NAMING_VALUES < len(distinct) < len(values) - NAMING_VALUES:
        return None

    def within(groups: Index) -> float:
        counts = np.bincount(groups)
        between = (np.bincount(groups, surprises) ** 2 / counts).sum()
        return float((surprises @ surprises - between) / (len(values) - len(counts)))

    naming = within(codes) < NAMING * within(codes // 8)
    return float(np.median(np.diff(distinct))) if naming else None


def _search(points: Floats, owners: Index, surprises: Floats, weights: Floats) -> Floats:
    """A factor for each owner's axes, and last for the noise: Adam on the log likelihood."""
    logs, random = np.zeros(owners.max(initial=-1) + 2), np.random.default_rng(0)
    size = min(len(points), int(np.clip(len(points) / 5, *BATCH)))
    mean = square = np.zeros(len(logs))
    for step in range(1, STEPS + 1):
        scales = np.exp(logs[owners])
        centre = points[random.integers(len(points))]
        near = np.argpartition(cdist([centre], points, w=scales**2)[0], size - 1)[:size]
        noise = NOISE * np.exp(logs[-1]) / weights[near]
        by_axis, by_noise = _slopes((points[near] - centre) * scales, surprises[near], noise)
        slopes = np.append(np.bincount(owners, by_axis), by_noise) - logs / STRAY**2
        mean, square = 0.6 * mean + 0.4 * slopes, 0.8 * square + 0.2 * slopes**2
        direction = mean / (1 - 0.6**step) / (np.sqrt(square / (1 - 0.8**step)) + 1)
        logs = logs + (1 - 0.6 * (step - 1) / STEPS) * direction
    return np.exp(logs)


def _slopes(points: Floats, surprises: Floats, noise: Floats) -> tuple[Floats, float]:
    """The log likelihood's slopes in the logs of each axis's scale and of the noise."""
    distances = apart(points)
    alike = likeness(distances)
    factor = factored(alike, noise)
    loads = solved(factor, surprises)
    upper = spotri(factor, overwrite_c=True)[0]
    variance = loads @ surprises / len(points) + 1e-30
    by_noise = (loads**2 / variance - upper.diagonal()) @ noise / 2
    scaled = (loads / np.sqrt(variance)).astype(np.float32)
    pull = (np.outer(scaled, scaled) - upper - upper.T) * alike
    pull /= np.maximum(distances, 1e-3)
    np.fill_diagonal(pull, 0)
    pull = pull.astype(float)
    return (points * (pull @ points)).sum(axis=0) - pull.sum(axis=1) @ points**2, float(by_noise)
