"""Checks on the fitted models."""

import numpy as np

from reportgen.analysis.checks.verdict import judged, skipped
from reportgen.analysis.evaluation.metrics import Bootstrap
from reportgen.analysis.evaluation.ratios import HOME_RANGES
from reportgen.analysis.evaluation.steadiness import UNSTEADY
from reportgen.analysis.evaluation.stress import WEAK_SEGMENT
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.tree.curves import OVERFIT_GAP
from reportgen.results import Results
from reportgen.results.checks import Check, Severity

# A model that saves less of the baseline's error than this is not worth its upkeep.
LEAST_GAIN = 0.10
# Bell-shaped errors give 0.8, and ordinary price tables 0.5 to 0.75.
RARE_ERRORS_RATIO = 0.5
# A large miss in money may only be a dear item. One this far off is wrong as well.
RARE_ERRORS_SHARE = 0.25
# One or two bad misses in a small test are an anecdote.
FEWEST_MISSES = 3
# Suspect prices that carry this share of all the error visibly raise the average miss.
DISTORTING_SHARE = 0.10
# A shortfall of this share of the total value is half of the error that `use` allows.
SHORTFALL = 0.05


def weak_model(r: Results, evidence: Evidence) -> Check:
    """The model must cut the baseline's error by a tenth, and by more than noise."""
    headline = r.headline
    small, lucky = headline.gain < LEAST_GAIN, headline.gain_span.low <= 0
    case = "small_gain" if small else "within_noise" if lucky else None
    return judged(small or lucky, "serious", headline.gain, LEAST_GAIN, case=case)


def overfit(r: Results, evidence: Evidence) -> Check:
    """Flag a tuned tree that fits its training rows much better than unseen ones."""
    curve, at = r.tree.complexity_curve, r.tree.tuned_depth - 1
    gap = curve.training[at] - curve.validation[at]
    severity: Severity = "warning" if r.recommended == "tree" else "note"
    return judged(gap > OVERFIT_GAP, severity, gap, OVERFIT_GAP)


def unstable_price(r: Results, evidence: Evidence) -> Check:
    """Serious if the typical price wobbles; a warning if only many of the clients' do."""
    steadiness = r.steadiness
    if steadiness.model <= UNSTEADY and steadiness.unsteady_clients > r.client_count / 4:
        return judged(True, "warning", steadiness.model, UNSTEADY, case="clients")
    fired = steadiness.model > UNSTEADY
    return judged(fired, "serious", steadiness.model, UNSTEADY)


def outside_data(r: Results, evidence: Evidence) -> Check:
    """Flag clients with a value that no row has."""
    clients = r.clients
    if not clients:
        return skipped("no_clients")
    count = sum(bool(client.outside_data) for client in clients)
    columns = tuple(dict.fromkeys(name for client in clients for name in client.outside_data))
    return judged(count > 0, "warning", count, 0, columns=columns)


def large_rare_errors(r: Results, evidence: Evidence) -> Check:
    """Flag an average that hides a few disasters."""
    model, misses = r.model(r.recommended), r.misses
    if misses.worst_rows < FEWEST_MISSES:
        return skipped("few_tests")
    ratio = model.mae_to_rmse or 1.0
    uneven, wrong = ratio < RARE_ERRORS_RATIO, misses.worst_mdape > RARE_ERRORS_SHARE
    case = "dear_items" if uneven and not wrong else None
    return judged(uneven and wrong, "warning", ratio, RARE_ERRORS_RATIO, case=case)


def suspect_prices(r: Results, evidence: Evidence) -> Check:
    """Flag prices that look mistyped; a warning if they distort the error figures."""
    suspects = r.suspects
    assert suspects is not None
    severity: Severity = "warning" if suspects.error_share >= DISTORTING_SHARE else "note"
    return judged(suspects.rows > 0, severity, suspects.rows, 0)


def under_pricing(r: Results, evidence: Evidence) -> Check:
    """Flag estimates that add up to clearly less than the prices."""
    table, test = evidence.table, evidence.test
    actual, groups = table.prices[test.index], table.items[test.index]
    shortfalls = (actual - test.prices) / actual.mean()
    size, sure = float(np.mean(shortfalls)), Bootstrap(groups).span(shortfalls).low > 0
    case = "within_noise" if size > SHORTFALL and not sure else None
    return judged(size > SHORTFALL and sure, "warning", size, SHORTFALL, case=case)


def time_drift(r: Results, evidence: Evidence) -> Check:
    """Flag a model that does clearly worse on the future than on a random split."""
    forward, has_dates = r.forward, evidence.table.dates is not None
    if forward is None:
        return skipped("few_dates" if has_dates else "no_dates")
    case = "within_noise" if forward.ratio > forward.limit and not forward.failed else None
    return judged(forward.failed, "serious", forward.ratio, forward.limit, case=case)


def weak_segment(r: Results, evidence: Evidence) -> Check:
    """Flag a category that is priced much worse, or a model lost outside the areas it knows."""
    segments, areas = r.weak_segments, r.new_areas
    if segments:
        size = segments[0].mdape / max(segments[0].usual_mdape, 1e-4)
        columns = (segments[0].column,)
        return judged(True, "warning", size, WEAK_SEGMENT, case="segment", columns=columns)
    if areas is not None:
        return judged(areas.failed, "warning", areas.ratio, areas.limit, case="area")
    if not evidence.segments_judged:
        return skipped("no_segments")
    return judged(False, "warning", None, WEAK_SEGMENT, case="segment")


def ratio_limits(r: Results, evidence: Evidence) -> Check:
    """Flag the figures whose whole interval lies outside what assessors accept for homes."""
    study = r.ratios
    if study.outside is None:
        return skipped("not_homes")
    beyond = tuple(
        name
        for name in study.outside
        if study.spans[name].high < HOME_RANGES[name][0]
        or study.spans[name].low > HOME_RANGES[name][1]
    )
    return judged(bool(beyond), "warning", len(beyond), 0, columns=beyond)
