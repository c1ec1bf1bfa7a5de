"""The sales that a valuer would set beside a client: near, recent and alike, and adjusted to it."""

import numpy as np

from reportgen.pricing.facts import Fact, differing, kilometres, value_of
from reportgen.pricing.periods import spelled
from reportgen.pricing.quoting import Quoter
from reportgen.pricing.rows import Floats, Index, Mask, Matrix
from reportgen.results.clients import Comparable, Contribution, Value

COMPARABLES = 5
# Enough to find that many different items among.
CANDIDATES = 40
# What a neighbourhood's width, a year, and any feature that a reader sees weigh, in usual errors.
NEARNESS, RECENCY, SHOWN = 0.8, 0.6, 0.2
# Among sales that are alike in what is known, those that the rest makes dear or cheap come last.
ORDINARY = 0.05
# Comparables are poor if most need adjustments, time aside, of over this share of their price.
POOR = 0.35


class Comparer:
    """Adjustments are the linear model's, so one difference is worth the same share in each."""

    def __init__(self, quoter: Quoter, facts: list[Fact], shown: list[int]) -> None:
        likeness, basis, error = quoter.likeness, quoter.basis, quoter.error
        self._quoter, self._likeness, self._facts, self._shown = quoter, likeness, facts, shown
        spread = basis.parts(likeness.z[:2000]).std(axis=0)
        self.weights: Floats = spread / (1 if basis.log_price else np.median(likeness.sales.y))
        self.weights[shown] = np.maximum(self.weights[shown], SHOWN * error)
        self.weights[basis.layout.day] = 0

    def compare(
        self, x: Matrix, hidden: Mask, barred: Index, earlier: Index, prices: Floats
    ) -> list[tuple[Comparable, ...]]:
        """Each client's comparables. `hidden` marks its unknown prepared columns."""
        likeness, sales = self._likeness, self._likeness.sales
        located = likeness.layout.coordinates
        chosen: list[list[int]] = [[] for _ in x]
        patterns, members = np.unique(hidden, axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            rows = np.flatnonzero(members == number)
            found, squares = likeness.nearest(
                x[rows],
                self.weights * ~pattern,
                count=CANDIDATES,
                among=len(sales.y),
                barred=barred[rows],
                nearness=NEARNESS * self._quoter.error
                if located and not pattern[located[0]]
                else 0,
                recency=RECENCY * self._quoter.error,
            )
            if pattern.any():
                worth = np.log(prices[rows] / likeness.basis.level(x[rows]))[:, None]
                squares += ORDINARY * (likeness.restated[found] - worth) ** 2
                found = np.take_along_axis(found, np.argsort(squares, kind="stable"), axis=1)
            for client, near in zip(rows.tolist(), found.tolist(), strict=True):
                items = (
                    {sales.groups[earlier[client]]: earlier[client]} if earlier[client] >= 0 else {}
                )
                for row in near:
                    items.setdefault(sales.groups[row], row)
                chosen[client] = list(items.values())[:COMPARABLES]
        clients = np.repeat(np.arange(len(x)), [len(rows) for rows in chosen])
        rows = np.concatenate(chosen)
        described = iter(
            self._adjusted(x[clients], hidden[clients], rows, rows == earlier[clients])
        )
        return [tuple(next(described) for _ in own) for own in chosen]

    def _adjusted(self, x: Matrix, hidden: Mask, rows: Index, same: Mask) -> list[Comparable]:
        basis, sales = self._likeness.basis, self._likeness.sales
        layout, theirs, prices = basis.layout, sales.x[rows], sales.y[rows]
        timely, pair = (
            prices * basis.level(x) / basis.level(theirs),
            (basis.prepare(x), self._likeness.z[rows]),
        )
        apart = (basis.parts(pair[0]) - basis.parts(pair[1])) * ~hidden
        if not basis.log_price:
            apart *= (basis.level(x) / timely)[:, None]
        if hidden.any():
            apart += np.subtract(*(self._quoter.guesser.implied(z, hidden) for z in pair))
        moves = np.array([apart[:, fact.prepared].sum(axis=1) for fact in self._facts]).T
        net = moves.sum(axis=1)
        # Shares that multiply are put in money so that they add up. Plain ones only have a floor.
        change = np.expm1(net) if basis.log_price else np.maximum(net, -0.9)
        amounts = (
            moves * (timely * np.divide(change, net, np.ones(len(x)), where=net != 0))[:, None]
        )
        distances = np.full(len(x), np.nan)
        if layout.coordinates:
            distances = np.linalg.norm(kilometres(x, layout) - kilometres(theirs, layout), axis=1)
        # A fact that differs is listed even where its curve is level, so that all others are equal.
        unequal = differing(x, theirs)[:, : layout.day] & ~hidden[:, : layout.day]
        unequal &= np.isin(np.arange(layout.day), list(basis.linear.terms.spans))
        described = []
        for i, row in enumerate(rows.tolist()):
            time = Contribution(feature="time", kind="time", amount=float(timely[i] - prices[i]))
            others = (
                Contribution(
                    feature=fact.name,
                    kind=fact.kind,
                    amount=amount,
                    value=self.shown_value(theirs[i], fact.columns[0])
                    if fact.kind == "column"
                    else None,
                )
                for fact, amount in zip(self._facts, amounts[i].tolist(), strict=True)
                if amount or (fact.kind == "column" and unequal[i, fact.columns[0]])
            )
            ranked = sorted(others, key=lambda other: -abs(other.amount))
            adjustments = (time, *ranked) if time.amount else tuple(ranked)
            described.append(
                Comparable(
                    price=float(prices[i]),
                    values=tuple(self.shown_value(theirs[i], column) for column in self._shown),
                    identity=(sales.identities[row] or None) if sales.identities else None,
                    date=spelled(
                        float(theirs[i, layout.day]), self._quoter.experience.latest or ""
                    ),
                    distance_km=None if np.isnan(distances[i]) else float(distances[i]),
                    adjustments=adjustments,
                    adjusted_price=float(prices[i]) + sum(own.amount for own in adjustments),
                    same_item=bool(same[i]),
                    place=self.place(theirs[i]),
                    words=self._words(theirs[i]),
                )
            )
        return described

    def shown_value(self, row: Matrix, column: int) -> Value:
        """A sale's value, unless it is a label that would point to one item."""
        sales = self._likeness.sales
        value = value_of(row, column, sales.layout)
        hidden = isinstance(value, str) and not sales.printable[column][int(row[column])]
        return None if hidden else value

    def place(self, row: Matrix) -> str | None:
        """The finest area that may be named."""
        finest = self._likeness.sales.layout.finest
        return next((str(name) for c in finest if (name := self.shown_value(row, c))), None)

    def _words(self, row: Matrix) -> str | None:
        for text in self._likeness.sales.layout.texts[:1]:
            numbers = row[text.slots].astype(np.intp)[::-1].tolist()
            found = [text.words[n] for n in numbers if n < len(text.words)]
            return " ".join(w for w in found if len(w) > 1) or None
        return None


def are_poor(comparables: tuple[Comparable, ...]) -> bool:
    """Whether most of them needed large adjustments."""
    gross = [
        sum(abs(own.amount) for own in other.adjustments if own.kind != "time")
        / max(other.price, other.adjusted_price or 0)
        for other in comparables
    ]
    return bool(np.median(gross) > POOR)
