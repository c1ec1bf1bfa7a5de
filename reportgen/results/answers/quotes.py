"""What to say of one client's price: in the report, on its sheet and in the terminal."""

from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from math import floor, log, log10
from statistics import median
from typing import Literal

from msgspec.structs import replace

from reportgen.results.clients import Client, Comparable, Contribution, Grade, Position, Value
from reportgen.results.index import YEAR
from reportgen.results.market import Geography
from reportgen.results.record import Record
from reportgen.results.report import Results

# What a page has room for.
MOST_REASONS, MAIN_REASONS, MOST_ADJUSTMENTS, MOST_FACTS, MOST_COMPARED = 7, 3, 5, 24, 6
# Below this share of the price, a fact is not worth a line of its own.
SLIGHT = 0.005
# The record of a grade with fewer prices than this is mostly chance.
FEWEST_GRADED = 30
# The middle comparable disagrees if it is further off than this, and than the usual error.
DISAGREES = 0.10
# If all lie on one side of the estimate, it need only be this far off.
ALIKE = 0.03
# However wide the range, comparables are scattered if the dearest is this many times the cheapest.
SCATTERED = 1.5
# Within this many days of the latest price, nothing much is assumed of the market.
RECENT_DAYS = 31

Agreement = Literal["agree", "scattered", "higher", "lower", "all_higher", "all_lower"] | None
Outside = Literal["unseen", "rare", "below", "above"]
Obstacle = Literal["old", "undated", "error", "other"] | None


class Step(Record, frozen=True, kw_only=True):
    """A bar of the waterfall. Without a `reason` it stands for all the small ones."""

    reason: Contribution | None
    amount: float
    # Where the bar lies, as shares of the highest running total.
    left: float
    width: float


class Adjusted(Record, frozen=True, kw_only=True):
    """A comparable's `price` and `amounts`, rounded so that they add up to `adjusted`."""

    sale: Comparable
    # Its facts. One that is absent needed no adjustment.
    values: dict[str, Value]
    price: float
    amounts: tuple[float, ...]
    adjusted: float


class Account(Record, frozen=True, kw_only=True):
    """One client's cases, and its amounts as they are printed, to `decimals` places."""

    client: Client
    decimals: int
    price: float
    start: Step | None
    steps: tuple[Step, ...]
    # The share of the waterfall's width that the price takes.
    reach: float
    main_reasons: tuple[Step, ...]
    # The main reasons' columns that pull against the market's own pattern.
    contrary: tuple[str, ...]
    # What the facts that were not given add, if that is among the larger amounts.
    assumed: Step | None
    # The columns on which the comparables are set beside it: the weightiest, then the adjusted.
    compared: tuple[str, ...]
    # What each of a comparable's amounts is for. None is everything else.
    adjusted_for: tuple[Contribution | None, ...]
    comparables: tuple[Adjusted, ...]
    middle: float | None
    agreement: Agreement
    # The names of the facts, weightiest first, and how many more there are.
    facts: tuple[str, ...]
    more_facts: int
    unknown: tuple[str, ...]
    outside: tuple[tuple[Position, Outside], ...]
    # The columns of latitude and longitude, which are one fact to a reader, and its own.
    coordinates: tuple[str, ...]
    spot: tuple[float, float] | None
    on_map: bool
    # Its finest area, and whether the comparables' areas need a line beside their other facts.
    place: str | None
    place_row: bool
    # Where the client's date lies, if it is far from that of the latest price.
    timing: Literal["ahead", "hindsight"] | None
    grade: Grade | None
    # Its grade's record was earned with more facts than this client has.
    flattered: bool
    # Its date lies further ahead than any in that record.
    untested: bool
    allows: Literal["price", "start", "compare", "nothing"]
    because: Obstacle


def account_of(r: Results, c: Client) -> Account:
    """Decide the cases for one client."""
    power = floor(log10(c.price)) - 2
    unit, decimals = 10.0**power, 2 if power == -1 and r.target.currency else max(0, -power)
    start, steps, reach = _waterfall(c, unit)
    adjusted_for, comparables = _grid(c, r.shown_features, unit, decimals)
    known = [s for s in steps if s.reason and s.reason.kind != "unknown"]
    main = sorted(known, key=lambda step: -abs(step.amount))[:MAIN_REASONS]
    adjusted = [x.feature for x in adjusted_for if x and x.kind == "column"]
    wanted = dict.fromkeys((*r.shown_features[:MAIN_REASONS], *adjusted, *r.shown_features))
    given = tuple(name for name in wanted if name in c.facts or name in adjusted)
    compared = given[:MOST_COMPARED] or r.shown_features
    middle = median(other.adjusted for other in comparables) if comparables else None
    pair = _coordinates(r)
    north, east = (c.facts.get(name) for name in pair) if pair else (None, None)
    spot = (north, east) if isinstance(north, float) and isinstance(east, float) else None
    weights = {reason.feature: abs(reason.amount) for reason in c.contributions}
    places = [
        f.name for f in sorted(r.data.features, key=lambda f: -f.distinct) if f.kind == "place"
    ]
    weights |= dict.fromkeys(places, c.price)
    facts = [name for name in c.facts if not (spot and r.geography and name in pair)]
    facts.sort(key=lambda name: -weights.get(name, 0))
    ranks = {name: place for place, i in enumerate(r.importance) for name in i.features}
    unknown = dict.fromkeys(pair[0] if name in pair else name for name in c.missing)
    days = (_day(c.as_of) - _day(r.data.last_date)).days if c.as_of and r.data.last_date else 0
    because = _obstacle(r, days)
    graded = (g for g in r.grades if g.confidence == c.confidence and g.rows >= FEWEST_GRADED)
    grade = next(graded, None)
    odd = c.outside_data or c.clash
    untested = days > RECENT_DAYS + (r.backtest.months * YEAR / 12 if r.backtest else 0)
    unproved = c.confidence == "low" or (grade and grade.mdape > r.headline.mdape_limit)
    return Account(
        client=c,
        decimals=decimals,
        price=round(c.price / unit) * unit,
        start=start,
        steps=steps,
        reach=reach,
        main_reasons=tuple(main),
        contrary=tuple(s.reason.feature for s in main if s.reason and _contrary(r, s.reason)),
        assumed=next((s for s in steps if s.reason and s.reason.kind == "unknown"), None),
        compared=compared,
        adjusted_for=adjusted_for,
        comparables=comparables,
        middle=middle,
        agreement=_agreement(c, [other.adjusted for other in comparables]),
        facts=tuple(facts[:MOST_FACTS]),
        more_facts=len(facts[MOST_FACTS:]),
        unknown=tuple(sorted(unknown, key=lambda name: ranks.get(name, len(ranks)))),
        outside=tuple((p, _side(r, p)) for p in c.positions if p.feature in c.outside_data),
        coordinates=pair,
        spot=spot,
        on_map=bool(spot and r.geography and _covers(r.geography, spot)),
        place=next((str(c.facts[name]) for name in places if name in c.facts), None),
        place_row=bool(places) and places[0] not in compared,
        timing="ahead" if days > RECENT_DAYS else "hindsight" if days < -RECENT_DAYS else None,
        grade=grade,
        flattered=bool(c.missing or odd) and (c.confidence == "low" or not grade),
        untested=untested,
        allows="nothing"
        if r.verdict == "avoid"
        else "compare"
        if because
        else "start"
        if unproved or odd
        else "price",
        because=because,
    )


def _contrary(r: Results, reason: Contribution) -> bool:
    """Whether more of this fact clearly goes with a higher price, and here with a lower one."""
    if not (isinstance(reason.value, float) and isinstance(reason.typical, float)):
        return False
    pull = reason.amount * (reason.value - reason.typical)
    return any(e.shown and e.feature == reason.feature and e.amount * pull < 0 for e in r.effects)


def _coordinates(r: Results) -> tuple[str, ...]:
    """The columns of latitude and longitude, if the table has them."""
    numeric = {feature.name for feature in r.data.features if feature.kind == "numeric"}
    pairs = (tuple(name for name in i.features if name in numeric) for i in r.importance)
    return next((pair for pair in pairs if len(pair) == 2), ())


def _covers(geography: Geography, spot: tuple[float, float]) -> bool:
    x, y = geography.locate(*spot)
    xs, ys = [cell.x for cell in geography.cells], [cell.y for cell in geography.cells]
    return min(xs) <= x <= max(xs) + 1 and min(ys) <= y <= max(ys) + 1


def apportion(amounts: Sequence[float], total: float, unit: float) -> list[float]:
    """Round to whole units that add up to `total`, moving those nearest to the next unit."""
    counts = [round(amount / unit) for amount in amounts]
    while counts and (short := round(total / unit) - sum(counts)):
        sign = 1 if short > 0 else -1
        # An amount of nothing stays so, unless all are.
        owed = [(a != 0, sign * (a / unit - n)) for a, n in zip(amounts, counts, strict=True)]
        counts[owed.index(max(owed))] += sign
    return [count * unit for count in counts]


def _waterfall(c: Client, unit: float) -> tuple[Step | None, tuple[Step, ...], float]:
    if c.start is None:
        return None, (), 1
    start, price = (round(value / unit) * unit for value in (c.start, c.price))
    ranked = sorted(c.contributions, key=lambda x: (x.kind != "earlier_sale", -abs(x.amount)))
    # Taking out the pull of an item's own price is bookkeeping, and no fact about it.
    named = [x for x in ranked if x.kind != "own_row" and abs(x.amount) >= SLIGHT * c.price]
    named = sorted(named[:MOST_REASONS], key=lambda x: x.kind in ("unknown", "earlier_sale"))
    if min(accumulate((x.amount for x in named), initial=start)) <= 0:
        # No step on the way may cost less than nothing.
        named.sort(key=lambda x: x.amount < 0)
    rest = sum(reason.amount for reason in ranked if reason not in named)
    amounts = apportion([*(reason.amount for reason in named), rest], price - start, unit)
    totals = [start + sum(amounts[:count]) for count in range(len(amounts) + 1)]
    top = max(totals)

    def step(reason: Contribution | None, before: float, amount: float) -> Step:
        low, high = sorted(max(0, end) for end in (before, before + amount))
        return Step(reason=reason, amount=amount, left=low / top, width=(high - low) / top)

    rows = zip((*named, None), totals, amounts, strict=False)
    return step(None, 0, start), tuple(step(*row) for row in rows if row[2]), price / top


def _grid(
    c: Client, shown: Sequence[str], unit: float, decimals: int
) -> tuple[tuple[Contribution | None, ...], tuple[Adjusted, ...]]:
    """The adjustments that get a line, time first, and each comparable's amounts for them."""
    owns = [
        {replace(own, amount=0, value=None, typical=None): own.amount for own in other.adjustments}
        for other in c.comparables
    ]
    sizes = {key: sum(abs(own.get(key, 0)) for own in owns) for own in owns for key in own}
    weighty = [key for key in sizes if key.kind != "time" and sizes[key] >= SLIGHT * c.price]
    lines = [key for key in sizes if key.kind == "time"]
    lines += sorted(weighty, key=lambda key: -sizes[key])[:MOST_ADJUSTMENTS]
    columns = []
    for own in owns:
        rest = sum(amount for key, amount in own.items() if key not in lines)
        amounts = [*(own.get(key, 0) for key in lines), rest]
        columns.append(apportion(amounts, sum(amounts), unit))
    used = [place for place, row in enumerate(zip(*columns, strict=True)) if any(row)]
    keys = (*lines, None)
    return tuple(keys[place] for place in used), tuple(
        Adjusted(
            sale=other,
            values=c.facts
            | {own.feature: own.value for own in other.adjustments if own.kind == "column"}
            | dict(zip(shown, other.values, strict=False)),
            price=round(other.price, decimals),
            amounts=tuple(column[place] for place in used),
            adjusted=round(other.price, decimals) + sum(column),
        )
        for other, column in zip(c.comparables, columns, strict=True)
    )


def _agreement(c: Client, prices: Sequence[float]) -> Agreement:
    if not prices:
        return None
    if c.stands:
        return "all_lower" if c.stands == "above" else "all_higher"
    apart = log(max(median(prices) / c.price, 1e-9))
    one_sided = not min(prices) <= c.price <= max(prices) and abs(apart) > ALIKE
    if one_sided or abs(apart) > max(DISAGREES, min(c.fsd or 0, 2 * DISAGREES)):
        return "higher" if apart > 0 else "lower"
    return "scattered" if max(prices) > min(SCATTERED, c.high / c.low) * min(prices) else "agree"


def _side(r: Results, p: Position) -> Outside:
    feature = next(feature for feature in r.data.features if feature.name == p.feature)
    if not isinstance(p.value, float) or feature.min is None or feature.max is None:
        return "unseen"
    return "below" if p.value < feature.min else "above" if p.value > feature.max else "rare"


def _obstacle(r: Results, days: int) -> Obstacle:
    """Why the estimate may not set a price. A saved model may be asked about a far later day."""
    limit = next((check.limit for check in r.checks if check.code == "stale_data"), None)
    if limit and days / YEAR > limit:
        return "old"
    if r.verdict == "use":
        return None
    codes = r.answers.summary.obstacles if r.answers else ()
    if "error" in codes:
        return "error"
    return "old" if "stale_data" in codes else "undated" if "undated" in codes else "other"


def _day(spelled: str) -> date:
    """A table may give only a year, or a month."""
    return date.fromisoformat(f"{spelled}-01-01"[:10])
