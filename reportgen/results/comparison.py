"""Set one run against the one before, from their results alone."""

from bisect import bisect_left, bisect_right
from collections import Counter
from math import sqrt

from reportgen.results.changes import Changes, Drift, Move, Snapshot
from reportgen.results.clients import LISTED
from reportgen.results.data import Feature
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

_RANK = {"use": 0, "screen": 1, "avoid": 2, "note": 0, "warning": 1, "serious": 2}


def compare(previous: Results, current: Results) -> Changes:
    """Say what moved, and whether it matters."""
    before, now = _snapshot(previous), _snapshot(current)
    comparable = all(
        getattr(previous.target, key) == getattr(current.target, key)
        for key in ("name", "currency")
    )
    span = previous.headline.mdape_span
    error_moved = not span.low <= now.mdape <= span.high
    moves = _moves(previous, current) if comparable else ()
    drifted = _drifted(previous, current)
    old, new = _warnings(previous), _warnings(current)
    raised = tuple(code for code, rank in new.items() if rank > old.get(code, 0))
    attention = _RANK[now.verdict] > _RANK[before.verdict] or bool(raised)
    earlier = previous.changes.trend if previous.changes else (before,)
    return Changes(
        previous=before,
        same_data=previous.data.source.sha256 == current.data.source.sha256,
        comparable=comparable,
        error_moved=error_moved,
        clients=moves,
        drifted=drifted,
        new_findings=raised,
        cleared_findings=tuple(code for code in old if code not in new),
        material=bool(
            attention
            or error_moved
            or drifted
            or not comparable
            or old != new
            or now.verdict != before.verdict
            or _client_names(previous) != _client_names(current)
            or _fingerprints(previous) != _fingerprints(current)
            or abs(now.rows / before.rows - 1) >= ROWS_MOVE
            or abs(now.median_price / before.median_price - 1) >= PRICE_MOVE
            or any(abs(move.now / move.before - 1) >= PRICE_MOVE for move in moves)
        ),
        attention=attention,
        trend=(*(earlier if comparable else ()), now)[-TREND_LENGTH:],
    )


def lost_markets(previous: Overview, current: Overview) -> tuple[str, ...]:
    """The markets that had a report, and now have none."""
    present = {label_key(market.name) for market in current.markets}
    return tuple(sorted(m.name for m in previous.markets if label_key(m.name) not in present))


def _snapshot(results: Results) -> Snapshot:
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
    """Pair clients by name, largest move first. A name used twice identifies nobody."""
    uses = _client_names(previous)[1] | _client_names(current)[1]
    before = {client.name: client for client in previous.clients[:LISTED]}
    moves = (
        Move(name=now.name, before=before[now.name].price, now=now.price)
        for now in current.clients[:LISTED]
        if now.name in before and uses[now.name] == 1
        # "Client 3" is only a position in the file, which another client may have taken.
        if not now.name.startswith("Client ") or now.fingerprint == before[now.name].fingerprint
    )
    return tuple(sorted(moves, key=lambda move: -abs(move.now / move.before - 1)))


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
