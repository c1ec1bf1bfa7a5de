"""The list of checks. Among findings of one severity, its order is the report's."""

from msgspec.structs import replace

from reportgen.analysis.checks import data_checks, model_checks, verdict
from reportgen.analysis.evidence import Evidence
from reportgen.results import Results


def judge(r: Results, evidence: Evidence) -> Results:
    """The results with their checks, findings and verdict."""
    table, segments = evidence.table, r.weak_segments if evidence.segments_judged else None
    checks = (
        model_checks.check_weak_model(r.headline),
        data_checks.check_leak(table),
        data_checks.check_near_price(table),
        data_checks.check_stale_data(evidence.study.context.collected, r.data, evidence.today),
        model_checks.check_time_drift(r.forward, has_dates=table.dates is not None),
        data_checks.check_few_rows(r.data),
        data_checks.check_sensitive_feature(r.data),
        model_checks.check_outside_data(r.clients),
        model_checks.check_unstable_price(r.steadiness, r.client_count),
        data_checks.check_capped_target(table.prices),
        model_checks.check_under_pricing(evidence),
        model_checks.check_suspect_prices(r),
        model_checks.check_large_rare_errors(r.model(r.recommended), r.misses),
        model_checks.check_weak_segment(segments, r.new_areas),
        model_checks.check_ratio_limits(r.ratios),
        data_checks.check_repeated_rows(r.data),
        model_checks.check_overfit(r.tree, r.recommended),
    )
    return replace(
        r,
        checks=checks,
        findings=verdict.findings(checks),
        verdict=verdict.verdict(r.headline, checks),
    )
