"""Learning and complexity curves, each diagnosed from its own numbers."""

from typing import Any

import numpy as np

from reportgen.analysis.tree.depths import Search
from reportgen.pricing.rows import Floats
from reportgen.results.tree import SIGNAL, ComplexityCurve, Diagnosis, LearningCurve

DEPTHS = (1, 3, 6, 10)
# Closer together at the start, where the curves bend.
SHARES = (0.03, 0.07, 0.13, 0.2, 0.3, 0.45, 0.6, 0.8)
# A gap this wide between training and validation R² is more than split-to-split noise.
OVERFIT_GAP = 0.10
# Falling this far short of the best depth's R² is a real loss.
SHORTFALL = 0.05
# A curve within this much R² of its end, plus noise, has levelled off.
LEVEL = 0.02


def sizes_before(full: int) -> list[int]:
    """The training sizes below the full one, whose scores the search already has."""
    return sorted({max(5, round(share * full)) for share in SHARES} - {full})


def diagnose(search: Search, depth: int) -> Diagnosis:
    """Tell bias from variance at one depth."""
    training, validation = search.training.mean(axis=0), search.validation.mean(axis=0)
    gap, best = training[depth - 1] - validation[depth - 1], validation.max()
    if best < SIGNAL:
        return "memorising" if training[depth - 1] >= 0.25 else "no_signal"
    if depth < search.simplest and best - validation[depth - 1] > SHORTFALL:
        return "too_simple"
    return "memorising" if gap > OVERFIT_GAP and depth > search.simplest else "about_right"


def complexity_curve(search: Search) -> ComplexityCurve:
    """The search's scores by depth."""
    depths = range(1, search.training.shape[1] + 1)
    return ComplexityCurve(
        steps=tuple(depths),
        diagnoses=tuple(diagnose(search, depth) for depth in depths),
        **_summary(search.training, search.validation),
    )


def learning_curves(search: Search, sizes: list[int], scores: Floats) -> tuple[LearningCurve, ...]:
    """`scores` is by split, size, kind and depth; the search supplies the last size."""
    steps = (*sizes, len(search.splits[0].train))
    curves = []
    for depth in DEPTHS:
        columns = [
            np.column_stack([scores[:, :, kind, depth - 1], full[:, depth - 1]])
            for kind, full in enumerate((search.training, search.validation))
        ]
        means = columns[1].mean(axis=0)
        noise = float(columns[1][:, -1].std() / len(scores) ** 0.5)
        level = int(np.flatnonzero(np.append(True, means < means[-1] - LEVEL - noise))[-1])
        curves.append(
            LearningCurve(
                depth=depth,
                steps=steps,
                diagnosis=diagnose(search, depth),
                # Being near the end only in the last stretch is what a rising curve does.
                levels_off_at=steps[level] if steps[level] <= 0.7 * steps[-1] else None,
                **_summary(*columns),
            )
        )
    return tuple(curves)


def _summary(training: Floats, validation: Floats) -> dict[str, Any]:
    return {
        "training": tuple(training.mean(axis=0).tolist()),
        "training_spread": tuple(training.std(axis=0).tolist()),
        "validation": tuple(validation.mean(axis=0).tolist()),
        "validation_spread": tuple(validation.std(axis=0).tolist()),
    }
