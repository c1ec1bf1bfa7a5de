"""Set the models side by side on the test rows."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.evaluation.metrics import (
    Bootstrap,
    headline,
    percentage_errors,
    scored,
    standing,
)
from reportgen.analysis.evidence import Priced
from reportgen.pricing.attempts import Attempt
from reportgen.pricing.models.registry import BLEND, RESERVED
from reportgen.pricing.rows import Floats, Rows
from reportgen.pricing.selection import Selection
from reportgen.results.models import Basis, Headline, Misses, Model, Suspect, Suspects
from reportgen.tables.table import Table

# Enough to show the cloud's shape, few enough to keep the chart light.
CHARTED_POINTS = 300
WORST_SHARE = 0.05
# A lost or added zero is tenfold. Half of that, if also ten typical errors, is no ordinary miss.
SUSPECT_FACTOR, SUSPECT_ERRORS = 5, 10
NAMED_SUSPECTS, LISTED_SUSPECTS = 3, 200


def pooled_headline(rows: Rows, attempts: Sequence[Attempt], basis: Basis) -> Headline:
    """The headline figures over the rows that these attempts held out."""
    pooled = Priced.of(attempts)
    actual, groups = rows.y[pooled.index], rows.groups[pooled.index]
    medians = [np.full(len(a.split.test), np.median(rows.y[a.split.train])) for a in attempts]
    return headline(actual, pooled.prices, np.concatenate(medians), groups, basis=basis)


def compare_models(test: Rows, exam: Attempt, selection: Selection) -> tuple[Model, ...]:
    """Score each model, and test its distance from the recommended one by a paired bootstrap."""
    bootstrap, errors = Bootstrap(test.groups), selection.errors | exam.errors
    prices = {model: answer.path[0] for model, answer in exam.answers.items()}
    if selection.blend and selection.blend.keys() <= prices.keys():
        prices[BLEND] = replace(selection.plan, weights=selection.blend).blended(exam.answers)[0]
    best = np.abs(prices[selection.recommended] - test.y)
    models = [Model(id=model, standing="failed", error=error) for model, error in errors.items()]
    for model, predicted in prices.items():
        extra = bootstrap.span(np.abs(predicted - test.y) - best)
        chosen = model == selection.recommended
        models.append(
            scored(
                Model,
                test.y,
                predicted,
                id=model,
                cv_mae=selection.cv_mae[model],
                standing="recommended" if chosen else standing(extra),
                extra_error=None if chosen else extra,
            )
        )
    order = {model: place for place, model in enumerate(RESERVED)}
    return tuple(sorted(models, key=lambda model: order.get(model.id, len(order))))


def find_suspects(table: Table, held_out: Priced) -> Suspects:
    """The prices that are too far from their held-out estimates to be believed."""
    actual, predicted = table.prices[held_out.index], held_out.prices
    errors, misses = np.abs(np.log(predicted / actual)), np.abs(predicted - actual)
    limit = max(np.log(SUSPECT_FACTOR), SUSPECT_ERRORS * np.median(errors))
    found = np.flatnonzero(errors > limit)
    listed = found[np.argsort(-errors[found], kind="stable")[:LISTED_SUSPECTS]]
    named, origins = listed[:NAMED_SUSPECTS], table.origins(held_out.index[listed])
    return Suspects(
        rows=len(found),
        factor=float(np.exp(limit)),
        error_share=float(misses[found].sum() / (misses.sum() or 1)),
        actual=tuple(actual[named].tolist()),
        predicted=tuple(predicted[named].tolist()),
        listed=tuple(
            Suspect(file=file, row=row, price=float(actual[at]), estimate=float(predicted[at]))
            for at, (file, row) in zip(listed, origins, strict=True)
        ),
    )


def describe_misses(actual: Floats, predicted: Floats) -> Misses:
    """How much of the error the worst rows carry."""
    misses = np.abs(predicted - actual)
    worst = np.argsort(-misses, kind="stable")[: max(1, round(WORST_SHARE * len(actual)))]
    shown = np.sort(np.random.default_rng(0).permutation(len(actual))[:CHARTED_POINTS])
    return Misses(
        worst_rows=len(worst),
        worst_share=float(misses[worst].sum() / (misses.sum() or 1)),
        worst_mdape=float(np.median(percentage_errors(actual, predicted)[worst])),
        largest_actual=float(actual[worst[0]]),
        largest_predicted=float(predicted[worst[0]]),
        actual=tuple(actual[shown].tolist()),
        predicted=tuple(predicted[shown].tolist()),
    )
