"""Checks on the fitted models."""

import numpy as np

from reportgen.analysis.checks.verdict import judged, skipped
from reportgen.analysis.evaluation.metrics import Bootstrap
from reportgen.analysis.evaluation.ratios import HOME_RANGES
from reportgen.analysis.evaluation.steadiness import UNSTEADY, chance_factor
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
# With half of the estimates further off than this, even a shortlist would mislead.
USELESS_ERROR = 0.35
# Dates closer together than this leave the market no time to move.
SHORTEST_DAYS = 60
# The test rows that a column needs a value in, to be set against the model.
FEWEST_COMPARED = 20


def weak_model(r: Results, evidence: Evidence) -> Check:
    """The model must cut the baseline's error by a tenth, and by more than noise."""
    headline = r.headline
    small, lucky = headline.gain < LEAST_GAIN, headline.gain_span.low <= 0
    case = "small_gain" if small else "within_noise" if lucky else None
    return judged(small or lucky, "serious", headline.gain, LEAST_GAIN, case=case)


def large_error(r: Results, evidence: Evidence) -> Check:
    """Flag a typical error too large for any use."""
    return judged(r.headline.mdape > USELESS_ERROR, "serious", r.headline.mdape, USELESS_ERROR)


def better_estimate(r: Results, evidence: Evidence) -> Check:
    """Flag a column that, taken as it stands, is closer to the test prices than the model is.

    The size is its typical error, and the limit the model's on the same rows.
    """
    table, test = evidence.table, evidence.test
    rivals = dict(table.amounts)
    if r.estimates and table.estimates is not None:
        rivals[r.estimates.column] = table.estimates
    compared, better = False, []
    for name, values in rivals.items():
        given = values[test.index] > 0
        if given.sum() < FEWEST_COMPARED:
            continue
        rows, compared = test.index[given], True
        theirs, ours = (
            np.abs(p / table.prices[rows] - 1) for p in (values[rows], test.prices[given])
        )
        # Counting the rows in which it is closer keeps one wild figure from deciding.
        closer, errors = np.sign(ours - theirs), (float(np.median(theirs)), float(np.median(ours)))
        if errors[0] < errors[1] and Bootstrap(table.items[rows]).span(closer).low > 0:
            better.append((*errors, name))
    if not compared:
        return skipped("no_amounts")
    if not better:
        return judged(False, "warning", None, 0)
    size, limit, name = min(better)
    return judged(True, "warning", size, limit, columns=(name,))


def unequal_treatment(r: Results, evidence: Evidence) -> Check:
    """Flag a serious tilt by price, or areas that are valued unlike the rest, by any valuation."""
    studies = [study for study in (r.ratios, r.estimates) if study]
    if not any(study.tilt or study.by_area for study in studies):
        return skipped("few_tests")
    tilts = sum(study.tilt == "serious" for study in studies)
    areas = sum(len(study.flagged_areas) for study in studies)
    case = "both" if tilts and areas else "price" if tilts else "area" if areas else None
    unsure = any(study.tilt in ("unclear", "scatter") for study in studies)
    return judged(bool(case), "warning", tilts + areas, 0, case=case, unsure=unsure)


def overfit(r: Results, evidence: Evidence) -> Check:
    """Flag a tuned tree that fits its training rows much better than unseen ones."""
    curve, at = r.tree.complexity_curve, r.tree.tuned_depth - 1
    gap = curve.training[at] - curve.validation[at]
    severity: Severity = "warning" if r.recommended == "tree" else "note"
    return judged(gap > OVERFIT_GAP, severity, gap, OVERFIT_GAP)


def unstable_price(r: Results, evidence: Evidence) -> Check:
    """Serious if the typical price wobbles beyond noise; a warning if many clients' do."""
    size, sure = r.steadiness.model, UNSTEADY * chance_factor(r.steadiness.refits)
    if size > sure:
        return judged(True, "serious", size, UNSTEADY)
    if sum(client.wobble > sure for client in r.clients) > r.client_count / 4:
        return judged(True, "warning", size, UNSTEADY, case="clients")
    case = "within_noise" if size > UNSTEADY else None
    return judged(False, "serious", size, UNSTEADY, case=case, unsure=bool(case))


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
    size, span = float(np.mean(shortfalls)), Bootstrap(groups).span(shortfalls)
    fired = size > SHORTFALL and span.low > 0
    case = "within_noise" if span.high > SHORTFALL and not fired else None
    return judged(fired, "warning", size, SHORTFALL, case=case, unsure=bool(case))


def time_drift(r: Results, evidence: Evidence) -> Check:
    """Flag a model that does clearly worse on the future than on a random split."""
    forward, dates = r.forward, evidence.table.dates
    if forward is None or dates is None:
        return skipped("no_dates" if dates is None else "few_dates")
    size, limit = forward.ratio, forward.limit
    if forward.failed and r.headline.basis == "later_sales":
        # The headline error is that of later rows already, and the verdict judges it.
        return judged(True, "note", size, limit, case="included")
    if not forward.failed and forward.ranges_fell_to is not None:
        return judged(True, "warning", forward.ranges_fell_to, r.interval.level, case="ranges")
    if not forward.failed and np.nanmax(dates) - np.nanmin(dates) < SHORTEST_DAYS:
        return skipped("short_span")
    case = "within_noise" if size > limit and not forward.failed else None
    return judged(forward.failed, "serious", size, limit, case=case, unsure=bool(case))


def weak_segment(r: Results, evidence: Evidence) -> Check:
    """Flag a category that is priced much worse, or a model lost outside the areas it knows."""
    segments, areas = r.weak_segments, r.new_areas
    if segments:
        size = segments[0].mdape / max(segments[0].usual_mdape, 1e-4)
        columns = (segments[0].column,)
        return judged(True, "warning", size, WEAK_SEGMENT, case="segment", columns=columns)
    if areas is not None:
        return judged(
            areas.failed,
            "warning",
            areas.ratio,
            areas.limit,
            case="area",
            unsure=areas.ratio > areas.limit,
        )
    if not evidence.segments_judged:
        return skipped("no_segments")
    return judged(False, "warning", None, WEAK_SEGMENT, case="segment")


def ratio_limits(r: Results, evidence: Evidence) -> Check:
    """Flag the figures whose whole interval lies outside what assessors accept for homes."""
    study = r.ratios.judged
    if study.outside is None:
        return skipped("not_homes")
    beyond = tuple(
        name
        for name in study.outside
        if study.spans[name].high < HOME_RANGES[name][0]
        or study.spans[name].low > HOME_RANGES[name][1]
    )
    return judged(
        bool(beyond), "warning", len(beyond), 0, columns=beyond, unsure=bool(study.outside)
    )
