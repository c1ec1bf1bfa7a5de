"""What features are worth, other things equal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.describe.hedonic import Hedonic, within
from reportgen.analysis.describe.strata import FEWEST_ITEMS
from reportgen.analysis.describe.terms import Curve, Kinds, Term, nested, term_of
from reportgen.pricing.rows import Floats, Index
from reportgen.results.market import Effect
from reportgen.tables.table import Table

MOST_COLUMNS, ROWS_PER_COLUMN = 110, 6
# The first few features get curves with more bends.
SUPPLE = 4
# A fact says nothing of its own if other facts explain this share of it, or place does.
EXPLAINED = 0.9
# Correlations: of numbers too close to part, of two sizes likewise, and of any worth a word.
TWINS, TWIN_SIZES, RELATED = 0.92, 0.8, 0.3
# A plain correlation with price below this has no sign to contradict.
FAINT = 0.1
# Shares of the price: one that is none, however sure, and one too small for a line in the report.
LEAST_SHARE, LEAST_SHOWN = 0.0005, 0.005
# Standard errors, for a curve's misfit.
SURE = 2.5
# Rows must span a step to correct it: half the variance of an even spread over it.
SPANNED = 1 / 24
MOST_SHOWN, SHOWN_KINDS = 10, 3


class Choice(Struct, frozen=True):
    """The terms to fit, and the correlations within places of the `numbers` and, last, of price."""

    terms: list[Term]
    numbers: dict[str, int]
    links: Floats
    # By term: the features that were folded into it.
    includes: dict[str, list[str]]


def choose_terms(
    table: Table, names: Sequence[str], rows: Index, prices: Floats, places: Index
) -> Choice:
    """Take features in the given order. One that repeats an earlier one is folded into it."""
    found = [
        term
        for i, name in enumerate(names)
        if (term := term_of(table, name, rows, supple=i < SUPPLE))
    ]
    curves = [term for term in found if isinstance(term, Curve)]
    plain = np.array([*(curve.plain(rows) for curve in curves), prices])
    centred = within(plain, places)
    gram = centred @ centred.T
    spread = np.maximum(gram.diagonal(), 1e-300) ** 0.5
    links = gram / spread / spread[:, None]
    position = {curve.name: i for i, curve in enumerate(curves)}
    own = gram.diagonal() > (1 - EXPLAINED) * len(rows) * plain.var(axis=1)
    terms: list[Term] = []
    includes: dict[str, list[str]] = {term.name: [] for term in found}
    room = min(MOST_COLUMNS, len(rows) // ROWS_PER_COLUMN)
    for term in found:
        if term.name in position and not own[position[term.name]]:
            continue
        if isinstance(term, Curve):
            twin = _twin(table, term, terms, position, links)
        else:
            twin = next((other for other in terms if _same_kinds(term, other, rows)), None)
        if twin:
            includes[twin.name].append(term.name)
        elif term.width <= room:
            terms.append(term)
            room -= term.width
    numbers = {term.name: position[term.name] for term in terms if term.name in position}
    return Choice(terms, numbers, links, includes)


def _twin(
    table: Table, curve: Curve, terms: list[Term], position: dict[str, int], links: Floats
) -> Term | None:
    earlier = [term for term in terms if term.name in position]
    if not earlier:
        return None
    at = [position[term.name] for term in earlier]
    with_each = links[position[curve.name], at]
    nearest, link = earlier[np.abs(with_each).argmax()], np.abs(with_each).max()
    sizes = table.is_size(curve.name) and table.is_size(nearest.name)
    explained = with_each @ np.linalg.solve(links[np.ix_(at, at)], with_each)
    return nearest if link > (TWIN_SIZES if sizes else TWINS) or explained > EXPLAINED else None


def _same_kinds(one: Term, other: Term, rows: Index) -> bool:
    if isinstance(one, Kinds) and isinstance(other, Kinds) and one.labels and other.labels:
        return nested(one.labels, other.labels, rows)
    return False


def effects_of(table: Table, choice: Choice, model: Hedonic, typical: float) -> tuple[Effect, ...]:
    """Each feature's effects, from the feature that accounts for most of the price."""
    spans = dict(zip((term.name for term in model.terms), model.spans, strict=True))

    def reach(term: Term) -> float:
        part = model.weights[spans[term.name]] @ model.design[spans[term.name]]
        return float(np.abs(part - part.mean()).mean())

    asked = [
        (term, start, to, contrast)
        for term in sorted(choice.terms, key=reach, reverse=True)
        for start, to, contrast in _contrasts(term, spans[term.name], model)
    ]
    if not asked:
        return ()
    contrasts = np.array([contrast for *_, contrast in asked])
    # Among many effects some pass the usual test by luck, so a clear one must pass a stricter.
    margins = model.margins(contrasts, [0.05, 0.05 / len(asked)])
    figures = np.vstack([contrasts @ model.weights, margins]).T
    # Where other facts give one away, no two items differ in it alone.
    stand_ins = {
        term.name: other.name or table.date_column
        for (term, *_, contrast), (gap, _, strict) in zip(asked, figures, strict=True)
        if abs(gap) > strict and (other := model.stand_in(contrast, EXPLAINED))
    }
    effects = []
    for (term, start, to, _), (gap, margin, strict) in zip(asked, figures, strict=True):
        if misfit := _misfit(term, model):
            gap, margin, strict = gap + misfit, margin + abs(misfit), strict + abs(misfit)
        low, share, high = np.expm1(np.clip([gap - margin, gap, gap + margin], -20, 20)).tolist()
        clear = abs(gap) > max(strict, LEAST_SHARE)
        partner, against = _partner(table, term.name, choice, gap)
        if term.name in stand_ins:
            partner, against = stand_ins[term.name], True
        change = _change(term)
        effects.append(
            Effect(
                feature=term.name,
                change=change,
                start=start,
                to=to,
                step=float(f"{float(to) - float(start):.9g}") if change == "step" else None,
                typical_price=typical,
                share=share,
                amount=typical * share,
                low=typical * low,
                high=typical * high,
                case="unclear" if not clear else "tangled" if against else "clear",
                partner=partner,
                includes=tuple(choice.includes[term.name]),
            )
        )
    return _with_shown(effects)


def _misfit(term: Term, model: Hedonic) -> float:
    """What a smooth curve misses over the reported step, as beside a jump, as far as it is sure."""
    if not isinstance(term, Curve) or _change(term) != "step":
        return 0
    along = (term.values[model.rows] - term.start) / (term.to - term.start)
    inside = (along >= 0) & (along <= 1)
    along, misses = along[inside], model.misses[inside]
    if len(along) < 3 * FEWEST_ITEMS or along.var() < SPANNED:
        return 0
    along -= along.mean()
    slope, variance = along @ misses / (along @ along), misses.var() / (along @ along)
    return float(slope - SURE**2 * variance / slope) if slope**2 > SURE**2 * variance else 0


def _change(term: Term) -> Literal["step", "some", "flag", "kind"]:
    if isinstance(term, Curve):
        return "some" if term.zero_apart and term.start == 0 else "step"
    return "kind" if isinstance(term, Kinds) and term.labels else "flag"


def _contrasts(
    term: Term, span: slice, model: Hedonic
) -> Iterator[tuple[float | str, float | str, Floats]]:
    """The values to compare, and the difference that they make to the columns."""
    if isinstance(term, Curve):
        contrast = np.zeros(len(model.weights))
        contrast[span] = np.diff(term.basis(np.array([term.start, term.to])))[:, 0]
        needed = span.stop - 1 if _change(term) == "some" else span.start
        if needed in model.kept:
            yield term.start, term.to, contrast
    elif isinstance(term, Kinds):
        for column, kind in enumerate(term.kinds[1:], span.start):
            if column in model.kept:
                yield term.kinds[0], kind, np.eye(1, len(model.weights), column)[0]


def _partner(table: Table, name: str, choice: Choice, gap: float) -> tuple[str | None, bool]:
    """The number that this one moves with, and whether holding it still turned the sign."""
    if name not in choice.numbers:
        return None, False
    links, price = choice.links[choice.numbers[name]], choice.links[-1]
    related = [n for n, i in choice.numbers.items() if n != name and abs(links[i]) >= RELATED]
    if not related:
        return None, False
    partner = max(related, key=lambda n: abs(links[choice.numbers[n]] * price[choice.numbers[n]]))
    plain = {"up": 1.0, "down": -1.0}.get(table.expects.get(name, ""), links[-1])
    return partner, bool(plain * np.sign(gap) < -FAINT)


def _with_shown(effects: list[Effect]) -> tuple[Effect, ...]:
    """Mark a line for as many features as fit, then further kinds; the surest kinds come first."""
    rank = {name: i for i, name in enumerate(dict.fromkeys(e.feature for e in effects))}
    effects.sort(key=lambda e: (rank[e.feature], -abs(e.amount) / max(e.high - e.low, 1e-300)))
    seen: Counter[str] = Counter()
    turns = []
    for i, effect in enumerate(effects):
        notable = abs(effect.share) >= LEAST_SHOWN or rank[effect.feature] < 3
        if effect.case == "clear" and notable and seen[effect.feature] < SHOWN_KINDS:
            turns.append((rank[effect.feature] + 2.5 * seen[effect.feature], i))
            seen[effect.feature] += 1
    shown = {i for _, i in sorted(turns)[:MOST_SHOWN]}
    return tuple(replace(effect, shown=i in shown) for i, effect in enumerate(effects))
