"""From typed clients to their prices and ranges, as arrays."""

from collections.abc import Callable
from functools import cached_property
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from reportgen.pricing.basis import Basis
from reportgen.pricing.clashes import Clashes
from reportgen.pricing.coding import matrix_of
from reportgen.pricing.facts import blanks, unseen
from reportgen.pricing.likeness import Likeness
from reportgen.pricing.periods import day_of
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Floats, Index, Mask, Matrix, Part, pick
from reportgen.pricing.sales import Sales
from reportgen.pricing.unknowns import Guesser
from reportgen.tables.schema import Schema
from reportgen.tables.table import Clients

# A blank often means "none". In a client that lacks this share of the facts that every row of the
# table has, it means "not known"; so it does in a column with a run of blanks as unlikely as this.
SKETCHY, UNLIKELY = 1 / 3, 1e-4
# An earlier price further than this many usual errors from its estimate was no market price.
BELIEVABLE = 3
# Beyond the table, the doubt is this share of the change that the trend would bring.
BEYOND_DOUBT = 0.5
# Where two facts clash, it is this share of the change that mending one would bring.
CLASH_DOUBT = 0.6

Pricing = Callable[[Matrix], tuple[Floats, Floats]]


class Experience(Part, frozen=True, kw_only=True):
    """What a pricer needs, beside its models, to answer a client."""

    schema: Schema
    ranges: Ranges
    sales: Sales
    # The features that stand beside comparables, and the table's latest date as it spells it.
    shown: tuple[str, ...]
    latest: str | None
    # The study's valuation date, which may be "today".
    as_of: str | None


class Quotes(Struct, frozen=True, kw_only=True):
    """The stages of each client's price, from `plain` to `prices`, and its range."""

    x: Matrix
    # Which coded cells are unknown, and the rows with a donor's facts in them.
    unknown: Mask
    filled: Matrix
    # By the clients' columns.
    missing: Mask
    outside: Mask
    clash: Mask
    # Positions among the sales, or -1.
    own: Index
    earlier: Index
    plain: Floats
    unpulled: Floats
    prices: Floats
    low: Floats
    high: Floats
    fsd: Floats
    asking: Floats | None
    helpful: Index
    narrowing: Floats


class Quoter:
    """Prices clients. What only some of them need is worked out when first asked for."""

    def __init__(self, basis: Basis, priced: Pricing, experience: Experience) -> None:
        self.basis, self._priced, self.experience = basis, priced, experience
        self.layout, self.sales, self.ranges = basis.layout, experience.sales, experience.ranges
        # The usual log error, as a yardstick for distances.
        self.error = max(self.ranges.unit, 0.01)

    def price(self, x: Matrix) -> Floats:
        """The price of each row, with all its facts as they stand."""
        return self._priced(x)[0]

    @cached_property
    def likeness(self) -> Likeness:
        """The sales, ready to be searched."""
        return Likeness(self.basis, self.sales)

    @cached_property
    def guesser(self) -> Guesser:
        """What fills in unknown facts."""
        return Guesser(self.likeness, self.price, self.error)

    @cached_property
    def _clashes(self) -> Clashes:
        return Clashes(self.sales)

    @cached_property
    def _blank_shares(self) -> Floats:
        return np.asarray(blanks(self.sales.x, self.layout).mean(axis=0))

    def quote(self, clients: Clients, as_of: object = None) -> Quotes:
        """Price each client as of its own date, `as_of`, the study's date or the table's latest."""
        market, layout, sales, ranges = self.basis.market, self.layout, self.sales, self.ranges
        days = np.full(len(clients.names), np.nan)
        as_of = self.experience.as_of if as_of is None else as_of
        default = None if as_of is None else day_of(as_of)
        if market:
            days = np.nan_to_num(clients.days, nan=default or market.end)
        x = matrix_of(clients.columns, days, layout)
        own, earlier = sales.recognise(x, clients.keys, clients.listed)
        unknown = self._unknown(clients, x, own)
        filled = x.copy(order="F")
        variances, helpful, relief = np.zeros(len(x)), np.full(len(x), -1), np.zeros(len(x))
        vague, guessed = np.asarray(unknown.any(axis=1)), np.empty(0)
        if vague.any():
            barred = self.groups_of(np.maximum(own, earlier))[vague]
            guesses = self.guesser.guess(x[vague], unknown[vague], barred)
            guessed, variances[vague] = guesses.prices, guesses.variances
            filled[vague] = guesses.filled
            helpful[vague], relief[vague] = guesses.helpful, guesses.relief
        plain, unsure = self._priced(filled)
        plain[vague] = guessed
        unsure += market.variance(days) if market else 0
        unpulled, prices = self._with_own_sales(plain, own, earlier)
        outside, doubt = self._outside(x, unknown, prices)
        pairs, moves = self._clashes.find(x, filled, self.price)
        # A clash that hardly moves the price is not worth the user's time.
        telling, clash = np.flatnonzero(moves >= self.error), np.zeros_like(outside)
        clash[telling[:, None], pairs[telling]] = True
        doubt[telling] += (CLASH_DOUBT * moves[telling]) ** 2
        sizes = ranges.sizes(filled[:, : layout.day], prices, unsure)
        # Where the model has no experience, it has no grounds for a narrower range than usual.
        sizes = np.where(outside.any(axis=1), np.maximum(sizes, ranges.unit), sizes)

        untested = market.untested(days) if market else 0

        def widened(multiple: Floats, share: float, added: Floats) -> Floats:
            normal = NormalDist().inv_cdf(share) ** 2
            # However quiet the tested months were, those after them may not be.
            owed = np.maximum(normal - multiple**2, 0) * untested
            return np.sqrt((multiple * sizes) ** 2 + normal * added + owed)

        share, cost = (1 + ranges.level) / 2, ranges.cost
        wide, deviation, lean = ranges.multiples(market.end - days if market else days)
        reach = widened(wide, share, variances + doubt)
        narrower = widened(wide, share, variances * (1 - relief) + doubt)
        asking = None
        if cost is not None:
            margin = widened(lean, cost / (1 + cost), variances + doubt)
            asking = prices * np.exp(np.sign(lean) * margin)
        return Quotes(
            x=x,
            unknown=unknown,
            filled=filled,
            missing=clients.missing & vague[:, None],
            outside=outside,
            clash=clash,
            own=own,
            earlier=earlier,
            plain=plain,
            unpulled=unpulled,
            prices=prices,
            low=prices / np.exp(reach),
            high=prices * np.exp(reach),
            fsd=widened(deviation, NormalDist().cdf(1), variances + doubt),
            asking=asking,
            helpful=helpful,
            narrowing=(reach - narrower) / np.maximum(reach, 1e-12),
        )

    def groups_of(self, rows: Index) -> Index:
        """The item of each of these sales, or -1 for none."""
        return np.where(rows >= 0, self.sales.groups[rows], -1)

    def _unknown(self, clients: Clients, x: Matrix, own: Index) -> Mask:
        layout, unknown = self.layout, np.zeros(x.shape, bool)
        plain, blank = clients.missing[:, : layout.day].copy(), blanks(x, layout)
        if blank.any():
            usual = self._blank_shares < 0.05
            sketchy = plain[:, usual].sum(axis=1) >= max(2, SKETCHY * usual.sum())
            emptied = blank.all(axis=0) & (self._blank_shares ** len(x) < UNLIKELY)
            plain |= blank & (sketchy[:, None] | emptied)
            # A row of the table has its gaps as the models know them.
            plain[own >= 0] &= ~blanks(self.sales.x[own[own >= 0]], layout)
        unknown[:, : layout.day] = plain | unseen(x, layout)
        unknown[:, layout.timing] = False
        if layout.coordinates:
            unknown[:, layout.coordinates] = unknown[:, layout.coordinates].any(
                axis=1, keepdims=True
            )
        columns = list(clients.columns)
        for text in layout.texts:
            unknown[:, text.slots] = clients.missing[:, columns.index(text.name), None]
        return unknown

    def _with_own_sales(self, prices: Floats, own: Index, earlier: Index) -> tuple[Floats, Floats]:
        """Take out the pull of an item's own rows, then allow for what its last sale says."""
        sales, rows = self.sales, np.where(own >= 0, own, earlier)
        unpulled, known = prices.copy(), rows >= 0
        if known.any():
            unpulled[known] *= sales.estimates[rows[known]] / self.price(pick(sales.x, rows[known]))
        surprises = np.log(sales.y[earlier] / sales.estimates[earlier])
        believed = (earlier >= 0) & (np.abs(surprises) <= BELIEVABLE * self.ranges.unit)
        return unpulled, unpulled * np.exp(sales.lasting * surprises * believed)

    def _outside(self, x: Matrix, unknown: Mask, prices: Floats) -> tuple[Mask, Floats]:
        """The features outside the table, and the variance that this adds to the log price."""
        basis, layout, sales = self.basis, self.layout, self.sales
        plain, outside = x[:, : layout.day], unseen(x, layout)
        for text in layout.texts:
            if text.name in layout.names:
                outside[x[:, text.first] < len(text.hashes), layout.names.index(text.name)] = False
        numeric = np.array([levels is None for levels in layout.levels], bool)
        numeric[[*layout.timing, *layout.trailing]] = False
        excess = np.nan_to_num(np.abs(plain - plain.clip(sales.low, sales.high)))
        excess *= numeric & ~unknown[:, : layout.day]
        doubt, far = np.zeros(len(x)), np.flatnonzero(excess.any(axis=1))
        if far.size:
            sample, beyond = self.likeness.z[:2000], excess[far]
            # How far the outcome moves over the table's whole range, and at most twice that.
            spans = np.minimum(beyond / np.maximum(sales.high - sales.low, 1e-9), 2)
            moves = np.ptp(basis.parts(sample), axis=0)[: layout.day] * spans
            moves[:, [tail.column for tail in basis.tails]] = 0
            moves = np.hypot(np.linalg.norm(moves, axis=1), basis.beyond(basis.prepare(x[far])))
            doubt[far] = (BEYOND_DOUBT * moves / (1 if basis.log_price else prices[far])) ** 2
        return outside | (excess > 0), np.minimum(doubt, 1)
