"""The account of the market: one like-for-like fit gives the effects, the areas and the map."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.analysis.describe import hedonic
from reportgen.analysis.describe.effects import Choice, choose_terms, effects_of
from reportgen.analysis.describe.geography import map_of
from reportgen.analysis.describe.places import areas_of, patches_of, place_codes
from reportgen.analysis.describe.strata import FEWEST_ITEMS, Labels, levels, medians, some_items
from reportgen.analysis.describe.terms import curve_of
from reportgen.analysis.evidence import Evidence
from reportgen.pricing.rows import Floats, Index
from reportgen.results.index import YEAR
from reportgen.results.market import Area, Areas, Effect, Geography
from reportgen.results.models import Importance
from reportgen.results.relationships import Relationship
from reportgen.tables.table import Table

# The weights are settled by fewer rows than the levels of many small places are.
FITTED_ROWS, MAPPED_ROWS = 8000, 60_000
MOST_FEATURES, MOST_AREAS = 24, 200
# A size must go with price at least this closely for a price per unit of it to mean much.
SIZE_LINK = 0.3


class MarketFigures(NamedTuple):
    """The fields of the results that the fit gives."""

    effects: tuple[Effect, ...]
    areas: Areas | None = None
    geography: Geography | None = None


def describe_market(
    evidence: Evidence, importance: Sequence[Importance], links: Sequence[Relationship]
) -> MarketFigures:
    """What the features are worth, and what is left for the places to explain."""
    table, areas = evidence.table, areas_of(evidence.table)
    rows = some_items(table.items, FITTED_ROWS)
    prices, places = np.log(evidence.restated[rows]), patches_of(table, rows, areas)
    choice = choose_terms(table, _features(table, importance, links), rows, prices, places)
    terms = choice.terms
    if table.dates is not None and (
        dated := curve_of("", table.dates, rows, step=YEAR, supple=True)
    ):
        terms = [dated, *terms]
    model = hedonic.fit(terms, rows, prices, places, table.items[rows])
    effects, ranked = effects_of(table, choice, model, evidence.typical_price), None
    if areas is None and table.coordinates is None:
        return MarketFigures(effects)
    mapped = some_items(table.items, MAPPED_ROWS)
    adjusted = np.log(evidence.restated[mapped]) - model.part(mapped)
    adjusted -= _centre(adjusted)
    if areas:
        doubt, size = _doubt(model, areas, rows), _size(table, choice)
        ranked = _rank(evidence, areas, mapped, adjusted, doubt, size)
    errors, tested = np.full(len(table.prices), np.nan), evidence.held_out
    errors[tested.index] = np.abs(tested.prices / table.prices[tested.index] - 1)
    return MarketFigures(effects, ranked, map_of(table, mapped, adjusted, errors[mapped], areas))


def _features(
    table: Table, importance: Sequence[Importance], links: Sequence[Relationship]
) -> list[str]:
    """What describes the item itself, most telling first. Of twins, a size is the one to keep."""
    ranked = [name for found in importance for name in found.features]
    ranked += [link.feature for link in links]
    apart = {*(table.coordinates or ()), table.date_column, *table.schema.latest}
    # Free text can be important, but it is not among the table's kinds.
    known = {name for name, kind in table.kinds.items() if kind != "place"} - apart
    names = [name for name in dict.fromkeys(ranked) if name in known]
    codes = place_codes(table, names[:MOST_FEATURES])
    names = [name for name in names[:MOST_FEATURES] if name not in codes]
    # A model may lean on a part, such as one floor's area. The whole goes more closely with price.
    by_link = (link.feature for link in links if link.feature in names)
    size = next((name for name in by_link if table.is_size(name)), None)
    if not any(table.is_size(name) for name in names[:4]):
        return names
    return sorted(names, key=lambda name: name != size)


def _centre(adjusted: Floats) -> float:
    """The whole market's level: the mean, without mistyped prices."""
    low, high = np.quantile(adjusted, [0.1, 0.9], method="nearest")
    return float(adjusted[(adjusted >= 2 * low - high) & (adjusted <= 2 * high - low)].mean())


def _doubt(model: hedonic.Hedonic, areas: Labels, rows: Index) -> Floats:
    """The variance that each area's level owes to the weights: more, the odder its items are."""
    codes, count = areas.codes[rows], len(areas.names) + 1
    sizes = np.bincount(codes, minlength=count)
    unusual = hedonic.sums(model.design, codes, count) - np.outer(model.design.mean(axis=1), sizes)
    return model.variances((unusual / np.maximum(sizes, 1)).T)


def _size(table: Table, choice: Choice) -> str | None:
    links = {n: choice.links[-1, i] for n, i in choice.numbers.items() if table.is_size(n)}
    return next((name for name, link in links.items() if link >= SIZE_LINK), None)


def _rank(
    evidence: Evidence,
    areas: Labels,
    rows: Index,
    adjusted: Floats,
    doubt: Floats,
    size: str | None,
) -> Areas | None:
    table, prices = evidence.table, evidence.restated[rows]
    codes, count = areas.codes[rows], len(areas.names) + 1
    found = levels(adjusted, codes, count, table.items[rows])
    ranked = [
        code
        for code in np.argsort(-found.level[:-1], kind="stable")
        if found.items[code] >= FEWEST_ITEMS and table.shows(areas.column, areas.names[code])
    ]
    if len(ranked) < 2:
        return None
    found = found.widened(doubt)
    margin, middles = found.margin(), medians(prices, codes, count)
    sizes = table.features[size].to_numpy()[rows] if size else np.zeros(len(rows))
    per_size = prices[sizes > 0] / sizes[sizes > 0]
    area_per_size, all_rows = medians(per_size, codes[sizes > 0], count), np.bincount(areas.codes)

    def area(code: int) -> Area:
        low, level, high = np.exp(found.level[code] + margin[code] * np.arange(-1, 2)).tolist()
        return Area(
            area=areas.names[code],
            rows=int(all_rows[code]),
            level=level,
            low=low,
            high=high,
            side="above" if low > 1 else "below" if high < 1 else "level",
            median_price=float(middles[code]),
            price_per_size=None if np.isnan(area_per_size[code]) else float(area_per_size[code]),
        )

    # The ends of a long list lie apart by chance, so the test allows for its length.
    level, strict = found.level[ranked], found.margin(0.05 / len(ranked))[ranked]
    apart = (level - strict).max() > (level + strict).min()
    half = MOST_AREAS // 2
    return Areas(
        column=areas.column,
        ranked=tuple(map(area, ranked[:half] + ranked[half:][-half:])),
        count=len(ranked),
        unranked=len(areas.names) - len(ranked),
        differ=bool(apart and np.ptp(level) > 0.005),
        typical_price=evidence.typical_price,
        size_column=size,
        price_per_size=float(np.median(per_size)) if per_size.size else None,
    )
