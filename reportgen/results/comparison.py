"""Set one run's results against an earlier one's."""

from bisect import bisect_left, bisect_right
from collections import Counter
from math import expm1, hypot, log, sqrt

from reportgen.results.changes import Alarm, Changes, Drift, MarketMove, Move, Snapshot, Turnover
from reportgen.results.clients import LISTED, Client
from reportgen.results.data import Feature
from reportgen.results.models import Span
from reportgen.results.overview import Overview
from reportgen.results.report import Results
from reportgen.spelling import label_key

# Two years of weekly runs.
TREND_LENGTH = 104
# Moves below these are the everyday churn of a live table.
PRICE_MOVE = 0.02
ROWS_MOVE = 0.10
DRIFT_DISTANCE = 0.15
# The two-sample Kolmogorov-Smirnov factor at 0.1%: strict, since every feature is tested.
DRIFT_NOISE = 1.95
# A column matters if the error is this much larger without it.
MATTERS = 0.02
# It has lost its values if this share of the rows more is blank.
BLANKED = 0.5

_RANK = {"use": 0, "screen": 1, "avoid": 2, "note": 0, "warning": 1, "serious": 2}


def compare(previous: Results, current: Results, turnover: Turnover | None = None) -> Changes:
    """Say what moved, and whether it matters."""
    before, now = snapshot(previous), snapshot(current)
    comparable = all(
        getattr(previous.target, key) == getattr(current.target, key)
        for key in ("name", "currency")
    )
    same_data = previous.data.source.sha256 == current.data.source.sha256
    span = previous.headline.mdape_span
    error_comparable = previous.headline.basis == current.headline.basis
    error_moved = error_comparable and not span.low <= now.mdape <= span.high
    moves = _moves(previous, current) if comparable else ()
    market = _market_move(previous, current) if comparable else None
    turnover = turnover if comparable else None
    median_moved = abs(now.median_price / before.median_price - 1) >= PRICE_MOVE
    drifted = _drifted(previous, current)
    old, new = _warnings(previous), _warnings(current)
    raised = tuple(code for code, rank in new.items() if rank > old.get(code, 0))
    alarm = alarm_of(previous, current)
    attention = _RANK[now.verdict] > _RANK[before.verdict] or bool(raised or alarm)
    earlier = previous.changes.trend if previous.changes else (before,)
    had, has = _columns(previous), _columns(current)
    # The same file has the same columns, whatever another release or setting makes of them.
    added = () if same_data else tuple(name for name in has if name not in had)
    removed = () if same_data else tuple(name for name in had if name not in has)
    return Changes(
        previous=before,
        same_data=same_data,
        comparable=comparable,
        error_moved=error_moved,
        error_comparable=error_comparable,
        clients=moves,
        clients_gone=previous.client_count > 0 and not current.client_count,
        drifted=drifted,
        new_findings=raised,
        cleared_findings=tuple(code for code in old if code not in new),
        alarm=alarm,
        turnover=turnover,
        market=market,
        median_moved=median_moved and not (turnover and (turnover.new or turnover.repriced)),
        columns_added=added,
        columns_removed=removed,
        now_used=tuple(name for name, used in has.items() if used and had.get(name) is False),
        now_unused=tuple(name for name, used in has.items() if not used and had.get(name)),
        material=bool(
            attention
            or error_moved
            or drifted
            or added
            or removed
            or median_moved
            or not comparable
            or old != new
            or now.verdict != before.verdict
            or _client_names(previous) != _client_names(current)
            or _fingerprints(previous) != _fingerprints(current)
            or abs(now.rows / before.rows - 1) >= ROWS_MOVE
            or any(move.clear for move in moves)
            or _prices_moved(market, turnover)
        ),
        attention=attention,
        trend=(*(earlier if comparable else ()), now)[-TREND_LENGTH:],
    )


def alarm_of(sound: Results | Overview | None, current: Results | Overview) -> Alarm | None:
    """The signs that an export is broken, against the last table that was taken as sound."""
    if sound is None or _source(sound) == _source(current):
        return None
    rows = sound.target.count, current.target.count
    dates, columns = None, tuple[str, ...]()
    if isinstance(sound, Results) and isinstance(current, Results):
        dates, columns = _dates_gone_back(sound, current), _vanished(sound, current)
    shrank = 3 * rows[1] < 2 * rows[0]
    if not (shrank or dates or columns):
        return None
    return Alarm(rows=rows if shrank else None, last_date=dates, columns=columns)


def lost_markets(previous: Overview, current: Overview) -> tuple[str, ...]:
    """The markets that had a report, and now have none."""
    present = {label_key(market.name) for market in current.markets}
    return tuple(sorted(m.name for m in previous.markets if label_key(m.name) not in present))


def _source(results: Results | Overview) -> str:
    return (results.data.source if isinstance(results, Results) else results.source).sha256


def _dates_gone_back(sound: Results, current: Results) -> tuple[str, str] | None:
    before, now = sound.data.last_date, current.data.last_date
    if not (before and now) or sound.data.date_column != current.data.date_column:
        return None
    # Either may be only a year or a month.
    return (before, now) if now[: len(before)] < before[: len(now)] else None


def _vanished(sound: Results, current: Results) -> tuple[str, ...]:
    """The date, and the columns that moved prices, if they are absent or have lost their values."""
    least = MATTERS * sound.headline.mae
    mattered = {n for i in sound.importance if i.clear and i.rise >= least for n in i.features}
    present = _columns(current)
    hollow = {each.name for each in current.data.excluded if each.reason in ("empty", "constant")}
    blanks = {f.name: f.missing / sound.data.rows_used for f in sound.data.features}
    hollow |= {
        f.name
        for f in current.data.features
        if f.missing / current.data.rows_used - blanks.get(f.name, 1) > BLANKED
    }
    return tuple(
        name
        for name in _columns(sound)
        if name in mattered or name == sound.data.date_column
        if name not in present or (name in hollow and name != current.data.date_column)
    )


def _columns(results: Results) -> dict[str, bool]:
    """Every column but the price, and whether the model uses it."""
    data = results.data
    unused = [*(each.name for each in data.excluded), *filter(None, [data.date_column])]
    return dict.fromkeys(unused, False) | {feature.name: True for feature in data.features}


def _market_move(previous: Results, current: Results) -> MarketMove | None:
    """Both levels come from the current index, as each run revises the earlier periods."""
    known = previous.data.last_date
    if current.index is None or known is None:
        return None
    *earlier, last = current.index.periods
    begun = [period for period in earlier if period.start[: len(known)] <= known]
    if not begun or last.start[: len(known)] <= known:
        return None
    first = begun[-1]
    move = log(last.level / first.level)
    # This takes the two errors for independent. What they share only makes the move surer.
    margin = hypot(*(log(period.high / period.low) / 2 for period in (first, last)))
    return MarketMove(
        since=first.start,
        until=last.start,
        change=expm1(move),
        span=Span(low=expm1(move - margin), high=expm1(move + margin)),
        direction="unclear" if abs(move) <= margin else "up" if move > 0 else "down",
    )


def _prices_moved(market: MarketMove | None, turnover: Turnover | None) -> bool:
    """The index overrules the new rows' prices, which mostly follow the mix of what was sold."""
    if market:
        return market.direction != "unclear"
    return bool(turnover and turnover.new and turnover.new.prices in ("higher", "lower"))


def snapshot(results: Results) -> Snapshot:
    """One run's headline figures."""
    return Snapshot(
        created=results.created,
        rows=results.data.rows_used,
        median_price=results.target.median,
        mae=results.headline.mae,
        mdape=results.headline.mdape,
        verdict=results.verdict,
    )


def _warnings(results: Results) -> dict[str, int]:
    return {f.code: _RANK[f.severity] for f in results.findings if f.severity not in (None, "note")}


def _client_names(results: Results) -> tuple[int, Counter[str]]:
    return results.client_count, Counter(client.name for client in results.clients[:LISTED])


def _fingerprints(results: Results) -> set[str]:
    return {client.fingerprint for client in results.clients[:LISTED]}


def _moves(previous: Results, current: Results) -> tuple[Move, ...]:
    """Pair clients by name, largest clear move first. A name used twice identifies nobody."""
    uses = _client_names(previous)[1] | _client_names(current)[1]
    before = {client.name: client for client in previous.clients[:LISTED]}
    moves = (
        _move(before[now.name], now)
        for now in current.clients[:LISTED]
        if now.name in before and uses[now.name] == 1
        # "Client 3" is only a position in the file, which another client may have taken.
        if now.named or now.fingerprint == before[now.name].fingerprint
    )
    return tuple(sorted(moves, key=lambda move: (not move.clear, -abs(move.now / move.before - 1))))


def _move(before: Client, now: Client) -> Move:
    noise = max(PRICE_MOVE, 2 * before.wobble, 2 * now.wobble)
    clear = abs(now.price / before.price - 1) > noise
    return Move(name=now.name, before=before.price, now=now.price, clear=clear)


def _drifted(previous: Results, current: Results) -> tuple[Drift, ...]:
    earlier = {feature.name: feature for feature in previous.data.features}
    found = []
    for now in current.data.features:
        before = earlier.get(now.name)
        # Dates move on by their nature.
        if before is None or before.kind != now.kind or now.name == current.data.date_column:
            continue
        rows = previous.data.rows_used - before.missing, current.data.rows_used - now.missing
        noise = DRIFT_NOISE * sqrt(sum(1 / max(count, 1) for count in rows))
        distance = _distance(before, now)
        if now.kind != "date" and distance >= max(DRIFT_DISTANCE, noise):
            found.append(Drift(feature=now.name, distance=distance, median_before=before.median))
    return tuple(sorted(found, key=lambda drift: -drift.distance))


def _distance(before: Feature, now: Feature) -> float:
    """The largest change in one category's share, or in the share of rows below a value."""
    if not now.quantiles:
        old, new = ({share.value: share.share for share in f.shares} for f in (before, now))
        return max((abs(old.get(v, 0) - new.get(v, 0)) for v in old | new), default=0.0)
    gaps = (
        abs(side(before.quantiles, value) - side(now.quantiles, value))
        for value in before.quantiles + now.quantiles
        for side in (bisect_left, bisect_right)
    )
    return max(gaps) / len(now.quantiles)
