"""Each client's record: its quote, and for the first clients the reasons and the comparables."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.errors import did_you_mean
from reportgen.pricing.basis import hidden_columns
from reportgen.pricing.comparables import Comparer, are_poor
from reportgen.pricing.facts import differing, facts_of, unseen
from reportgen.pricing.periods import day_of, spelled
from reportgen.pricing.quoting import Quoter, Quotes
from reportgen.pricing.reasons import CANDIDATES, shares_of, typical_item
from reportgen.pricing.rows import Floats, Index, Layout, Mask, Matrix
from reportgen.pricing.sales import digests
from reportgen.results.clients import GRADES, Client, Confidence, Contribution, Position, Value
from reportgen.tables.names import quoted
from reportgen.tables.table import Clients

# The clients explained at once, and the strange labels in a column that get a suggestion.
BATCH, SUGGESTED = 200, 30
# A fact that would narrow the range by less than this is not worth asking for.
WORTH_ASKING = 0.02


def grades_of(fsd: Floats, doubtful: Mask | bool = False) -> list[Confidence]:
    """The confidence for each forecast standard deviation. A `doubtful` one is not high."""
    names: list[Confidence] = [*GRADES, "low"]
    places = np.maximum(np.searchsorted(list(GRADES.values()), fsd), doubtful)
    return [names[place] for place in places.tolist()]


class Accounts:
    """Writes a quoter's figures down."""

    def __init__(self, quoter: Quoter) -> None:
        self._quoter, self._layout, self._sales = quoter, quoter.layout, quoter.sales
        self._facts, self._latest = facts_of(quoter.layout), quoter.experience.latest or ""
        self._shown = [self._layout.names.index(name) for name in quoter.experience.shown]
        self._sorted = np.sort(self._sales.y)

    @cached_property
    def _comparer(self) -> Comparer:
        return Comparer(self._quoter, self._facts, self._shown)

    @cached_property
    def _typical(self) -> Matrix:
        market = self._quoter.basis.market
        end = market.end if market else np.nan
        return typical_item(self._sales, self._facts, self._quoter.price, end)

    def records(self, clients: Clients, quotes: Quotes, *, detailed: int) -> list[Client]:
        """One record for each client, of which the first `detailed` are explained."""
        layout, names = self._layout, list(clients.columns)
        days = quotes.x[:, layout.day].astype(float)
        distinct, which = np.unique(days, return_inverse=True)
        dates = [self._date(day) for day in distinct.tolist()]
        prices, lows, highs = quotes.prices.tolist(), quotes.low.tolist(), quotes.high.tolist()
        listed, fsd = clients.listed.tolist(), quotes.fsd.tolist()
        grades = grades_of(quotes.fsd, np.asarray((quotes.outside | quotes.clash).any(axis=1)))
        clashes = _named(quotes.clash, names)
        outside, missing = _named(quotes.outside, names), _named(quotes.missing, names)
        ranks = (np.searchsorted(self._sorted, quotes.prices) / len(self._sorted)).tolist()
        prints, problems = digests(quotes.x, layout).tolist(), self._problems(clients, quotes)
        prepared = self._quoter.likeness.layout.names if (quotes.helpful >= 0).any() else ()
        helps = (quotes.narrowing >= WORTH_ASKING).tolist()
        records = []
        for i, name in enumerate(clients.names):
            asked = listed[i] if listed[i] > 0 else None
            records.append(
                Client(
                    name=name,
                    named=clients.named[i],
                    fingerprint=f"{prints[i]:016x}",
                    ids={column: cells[i] for column, cells in clients.ids.items()},
                    as_of=dates[which[i]],
                    price=prices[i],
                    low=lows[i],
                    high=highs[i],
                    asking_price=None if quotes.asking is None else float(quotes.asking[i]),
                    fsd=fsd[i],
                    confidence=grades[i],
                    listed_price=asked,
                    gap=asked and asked / prices[i] - 1,
                    position=None
                    if asked is None
                    else "under"
                    if asked < lows[i]
                    else "over"
                    if asked > highs[i]
                    else "within",
                    outside_data=outside[i],
                    clash=clashes[i],
                    missing=missing[i],
                    would_help=prepared[quotes.helpful[i]] if helps[i] else None,
                    would_narrow=float(quotes.narrowing[i]) if helps[i] else None,
                    problem="; ".join(problems[i]) if i in problems else None,
                    own_row=bool(quotes.own[i] >= 0),
                    price_rank=ranks[i],
                )
            )
        for start in range(0, min(detailed, len(records)), BATCH):
            rows = np.arange(start, min(start + BATCH, detailed, len(records)))
            records[start : start + len(rows)] = self._explained(records, clients, quotes, rows)
        return records

    def _date(self, day: float) -> str | None:
        """A day that only stands for a month or a year, as in the table, is spelt as that."""
        short, market = spelled(day, self._latest), self._quoter.basis.market
        return short if short and market and day in (day_of(short), market.end) else spelled(day)

    def _problems(self, clients: Clients, quotes: Quotes) -> dict[int, list[str]]:
        """The cells that could not be read, the labels that the table lacks, and the clashes."""
        problems = {row: list(notes) for row, notes in clients.problems.items()}
        strange = unseen(quotes.x, self._layout) & quotes.outside
        for column in np.flatnonzero(strange.any(axis=0)).tolist():
            name, hints = self._layout.names[column], dict[str, str]()
            rows = np.flatnonzero(strange[:, column])
            for row, label in zip(rows.tolist(), clients.columns[name][rows], strict=True):
                if label not in hints:
                    hints[label] = self.suggestion(column, label) if len(hints) < SUGGESTED else ""
                note = f'the table has no {quoted(label)} under "{name}"'
                problems.setdefault(row, []).append(
                    f"{note}.{hints[label]}" if hints[label] else note
                )
        for row in np.flatnonzero(quotes.clash.any(axis=1)).tolist():
            one, other = (
                self._layout.names[column] for column in np.flatnonzero(quotes.clash[row])
            )
            problems.setdefault(row, []).append(f'"{one}" and "{other}" do not go together')
        return problems

    def suggestion(self, column: int, label: str) -> str:
        """The nearest label that may be printed, if this one may be a slip for it.

        Codes resemble one another, and so do the names of different places.
        """
        known = np.array(self._layout.levels[column], object)[self._sales.printable[column]]
        return "" if label.isdecimal() else did_you_mean(label, known, alike=0.8)

    def _explained(
        self, records: list[Client], clients: Clients, quotes: Quotes, rows: Index
    ) -> list[Client]:
        quoter, layout, facts = self._quoter, self._layout, self._facts
        x, unknown = quotes.filled[rows], quotes.unknown[rows]
        starts = np.tile(self._typical, (len(rows), 1))
        for column in layout.trailing:
            starts[:, column] += x[:, layout.day] - starts[:, layout.day]
        starts[:, layout.day] = x[:, layout.day]
        owners = np.zeros((len(rows), len(facts) + 1, x.shape[1]), bool)
        for place, fact in enumerate(facts):
            # What a known part of a fact implies of the rest, as a town does of the map, is its.
            given = ~unknown[:, fact.columns].all(axis=1, keepdims=True)
            owners[:, place, fact.columns] = given
        owners[:, -1] = ~owners.any(axis=1)
        first, amounts = shares_of(starts, x, owners, quoter.price)
        hidden = hidden_columns(unknown, layout)
        if hidden.any():
            own, usual = (
                quoter.guesser.implied(quoter.basis.prepare(r), hidden) for r in (x, starts)
            )
            implied = np.array([(own - usual)[:, fact.prepared].sum(axis=1) for fact in facts]).T
            scale = np.sqrt(first * quotes.plain[rows])
            amounts[:, :-1] += implied * scale[:, None]
            if (rough := _roughly_placed(unknown, layout)).any():
                amounts[rough, 0] = self._worth_of_area(quotes, rows[rough]) * scale[rough]
        barred = quoter.groups_of(quotes.own[rows])
        compared = self._comparer.compare(
            quotes.x[rows], hidden, barred, quotes.earlier[rows], quotes.plain[rows]
        )
        explained = []
        for i, row in enumerate(rows.tolist()):
            values = {name: _plain(column[row]) for name, column in clients.columns.items()}
            for column in layout.timing:
                del values[layout.names[column]]
            reasons = [
                self._reason(place, float(amount), values)
                for place, amount in enumerate(amounts[i, :-1])
                if amount
            ]
            reasons.sort(key=lambda reason: -abs(reason.amount))
            rest = quotes.plain[row] - first[i] - amounts[i, :-1].sum()
            if not unknown[i].any() and abs(rest) < 1e-9 * first[i]:
                rest = 0
            stages: dict[Any, float] = {
                "unknown" if unknown[i].any() else "time": rest,
                "own_row": quotes.unpulled[row] - quotes.plain[row],
                "earlier_sale": quotes.prices[row] - quotes.unpulled[row],
            }
            reasons += [
                Contribution(feature=k, kind=k, amount=float(a)) for k, a in stages.items() if a
            ]
            shown = dict.fromkeys((*quoter.experience.shown, *records[row].outside_data[:3]))
            explained.append(
                replace(
                    records[row],
                    facts={name: value for name, value in values.items() if value is not None},
                    positions=tuple(self._position(name, values[name]) for name in shown),
                    start=float(first[i]),
                    contributions=tuple(reasons),
                    comparables=compared[i],
                    poor_comparables=are_poor(compared[i]),
                )
            )
        return explained

    def _worth_of_area(self, quotes: Quotes, rows: Index) -> Floats:
        """Each estimate over that of the same facts in a middling area, in logs.

        One donor's exact place would be a matter of luck, and may even lie in another area.
        """
        quoter, located = self._quoter, self._facts[0].columns
        x, unknown = quotes.x[rows], quotes.unknown[rows]
        patterns, members = np.unique(unknown[:, located], axis=0, return_inverse=True)
        middling = np.array([self._middling_area(pattern) for pattern in patterns])[members]
        x[:, located] = np.where(unknown[:, located], x[:, located], middling)
        barred = quoter.groups_of(np.maximum(quotes.own, quotes.earlier)[rows])
        there = quoter.guesser.guess(x, unknown, barred).prices
        moved = differing(x, quotes.x[rows]).any(axis=1)
        return np.asarray(np.log(quotes.plain[rows] / there) * moved)

    def _middling_area(self, hidden: Mask) -> Matrix:
        """A place that, with these parts of it unknown, leaves the typical price about as it is."""
        quoter, located = self._quoter, self._facts[0].columns
        places = self._sales.x[:CANDIDATES, located]
        x = np.tile(self._typical, (len(places), 1))
        unknown = np.zeros(x.shape, bool)
        x[:, located], unknown[:, located] = places, hidden
        prices = quoter.guesser.guess(x, unknown, np.full(len(x), -1)).prices
        return np.asarray(places[np.abs(prices - quoter.price(self._typical[None])).argmin()])

    def _reason(self, place: int, amount: float, values: dict[str, Value]) -> Contribution:
        fact, layout = self._facts[place], self._layout
        value = typical = None
        if fact.kind == "location":
            value = next(
                filter(None, (values[layout.names[column]] for column in layout.finest)), None
            )
        else:
            value = values[fact.name]
            typical = (
                self._comparer.shown_value(self._typical, fact.columns[0])
                if fact.kind == "column"
                else None
            )
        return Contribution(
            feature=fact.name, kind=fact.kind, amount=amount, value=value, typical=typical
        )

    def _position(self, name: str, value: Value) -> Position:
        """The share of sales below a number (ties count half), or that have a label."""
        column, share, equal = self._layout.names.index(name), None, 0.0
        known, levels = self._sales.x[:5000, column], self._layout.levels[column] or ()
        if isinstance(value, str):
            share = float((known == levels.index(value)).mean()) if value in levels else 0.0
        elif value is not None:
            count = max(1, int((~np.isnan(known)).sum()))
            equal = int((known == np.float32(value)).sum()) / count
            share = int((known < np.float32(value)).sum()) / count + equal / 2
        return Position(feature=name, value=value, share=share, equal=equal)


def _roughly_placed(unknown: Mask, layout: Layout) -> Mask:
    """The clients of whose location an area is known, but not the exact place."""
    places = list(layout.places)
    vague = unknown[:, list(layout.coordinates or places)].any(axis=1)
    return np.asarray(vague & ~unknown[:, places].all(axis=1))


def _plain(value: Any) -> Value:
    return None if pd.isna(value) else value if isinstance(value, str) else float(value)


def _named(marks: Mask, names: list[str]) -> list[tuple[str, ...]]:
    """The names of the marked columns in each row."""
    named: list[tuple[str, ...]] = [()] * len(marks)
    for row in np.flatnonzero(marks.any(axis=1)).tolist():
        named[row] = tuple(names[column] for column in np.flatnonzero(marks[row]))
    return named
