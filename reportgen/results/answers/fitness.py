"""The four questions about whether to use the model, and what would improve it."""

from reportgen.results.answers.choice import first
from reportgen.results.answers.learning import growth
from reportgen.results.answers.record import Fitness, Improvement, Lean
from reportgen.results.models import StressTest
from reportgen.results.report import Results

# A smaller lean, or one seen in fewer rows, is not worth a sentence.
LEAN, LEAN_ROWS = 0.02, 50
# Up to this multiple of its usual error, a model copes with areas that it has not seen.
COPES = 1.15


def judge_fitness(r: Results) -> Fitness:
    """Answer from the checks and the stress tests."""
    h, forward, areas = r.headline, r.forward, r.new_areas
    weak, stale, drift, unsteady = map(
        r.check, ("weak_model", "stale_data", "time_drift", "unstable_price")
    )
    accurate, wobbles = h.mdape <= h.mdape_limit, unsteady.severity == "serious"
    serious = any(finding.severity == "serious" for finding in r.findings)
    return Fitness(
        gain=first(
            ("none", h.gain <= 0),
            ("small", weak.case == "small_gain"),
            ("luck", weak.severity),
            otherwise="clear",
        ),
        accurate=accurate,
        close_call=not serious
        and stale.size is not None
        and h.mdape_span.low <= h.mdape_limit < h.mdape_span.high,
        recent=first(
            ("no", stale.severity),
            ("for_now", drift.severity and stale.size is not None),
            ("unknown", stale.size is None),
            otherwise="yes",
        ),
        forward=first(
            ("ranges", drift.case == "ranges"),
            ("decays", drift.severity),
            ("no_worse", forward.ratio <= 1),
            ("modest", forward.beyond_noise),
            otherwise="noise",
        )
        if forward
        else None,
        forward_lean=_lean(forward),
        described=first(
            ("no", r.verdict == "avoid"),
            ("unknown", r.check("leak").case == "kept"),
            ("partly", not accurate or r.context.missing),
            otherwise="largely",
        ),
        consistent=first(
            ("no", wobbles),
            ("mostly", unsteady.outcome != "passed" or r.weak_segments),
            otherwise="yes",
        ),
        steady=first(
            ("over", wobbles),
            ("borderline", r.steadiness.model > (unsteady.limit or 0)),
            otherwise="within",
        ),
        portable=first(
            ("unlikely", areas and areas.failed),
            ("untested", r.context.elsewhere),
            otherwise="unknown",
        ),
        new_areas=first(
            ("lost", areas.failed),
            ("copes", areas.ratio <= COPES),
            ("loss", areas.beyond_noise),
            otherwise="chance",
        )
        if areas
        else None,
        new_areas_lean=_lean(areas),
        improvements=_improvements(r),
    )


def _lean(test: StressTest | None) -> Lean:
    if test is None or abs(test.drift) < LEAN or test.rows < LEAN_ROWS:
        return None
    return "low" if test.drift < 0 else "high"


def _improvements(r: Results) -> tuple[Improvement, ...]:
    """The three that would help most."""
    stale, few = r.check("stale_data"), r.check("few_rows").severity
    rough = r.headline.mdape > r.headline.mdape_limit or r.verdict == "avoid"
    grows = growth(r) in ("yes", "probably") and r.method.model_rows == r.data.rows_used
    wanted: dict[Improvement, object] = {
        "drop_leak": r.check("leak").case == "kept",
        "recent_prices": stale.severity,
        "local_rows": r.context.elsewhere,
        "named_columns": r.context.missing,
        "telling_columns": rough and not r.context.missing,
        "enough_rows": few,
        "more_rows": grows and not few,
        "steadying_rows": r.check("unstable_price").severity == "serious" and not (few or grows),
        "dates": stale.size is None,
        "refits": r.check("time_drift").severity,
        "area_rows": r.new_areas and r.new_areas.failed,
    }
    return tuple(step for step, helps in wanted.items() if helps)[:3] or ("upkeep",)
