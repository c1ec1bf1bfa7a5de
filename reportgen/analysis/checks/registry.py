"""The list of checks. Among findings of one severity, its order is the report's."""

from msgspec.structs import replace

from reportgen.analysis.checks import data_checks, model_checks, verdict
from reportgen.analysis.evidence import Evidence
from reportgen.results import Results
from reportgen.results.answers.answering import answered

# The words for each are in templates/check_NAME.j2.
CHECKS = (
    data_checks.open_doubts,
    model_checks.weak_model,
    model_checks.large_error,
    data_checks.leak,
    model_checks.unequal_treatment,
    model_checks.better_estimate,
    data_checks.near_price,
    data_checks.stale_data,
    model_checks.time_drift,
    data_checks.few_rows,
    data_checks.sensitive_feature,
    model_checks.outside_data,
    model_checks.unstable_price,
    data_checks.capped_target,
    model_checks.under_pricing,
    model_checks.suspect_prices,
    model_checks.large_rare_errors,
    model_checks.weak_segment,
    model_checks.ratio_limits,
    data_checks.repeated_rows,
    model_checks.overfit,
)


def judge(r: Results, evidence: Evidence) -> Results:
    """The results with their checks, findings, verdict and answers."""
    checks = tuple(replace(check(r, evidence), code=check.__name__) for check in CHECKS)
    findings, decided = verdict.findings(checks), verdict.verdict(r.headline, checks)
    return answered(replace(r, checks=checks, findings=findings, verdict=decided))
