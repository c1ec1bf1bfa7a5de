"""How the models and their ranges fared, and what the chosen one relies on."""

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import Accuracy
from reportgen.results.report import Results

FAR_WORSE = 1.5
# Bell-shaped errors give an MAE of 0.8 of the RMSE.
EVEN_ERRORS = 0.7
# Shortfalls in coverage that are worth a remark, over all rows and within a third of them.
SHORT, SHORT_THIRD = 0.03, 0.05
# Test rows below which a share is better given as a count, and an order of features says little.
COUNTED, RANKED = 100, 30
LEANING_SHORTFALLS = 0.15
LEAST_SAVING = 0.005
# One feature is of use if it leaves less than this of the median's error.
USEFUL = 0.98


def judge_accuracy(r: Results) -> Accuracy:
    """Answer from the test rows."""
    best, baseline, i = r.model(r.recommended), r.model("baseline"), r.interval
    short, lead, rest = i.level - i.coverage, r.importance[0], r.importance[1:]
    thirds = i.by_price if len(i.by_price) == 3 else ()
    weakest, leans = None, False
    if thirds:
        least = min(thirds, key=lambda third: third.coverage)
        if i.level - least.coverage > max(SHORT_THIRD, 3**0.5 * i.margin):
            weakest = thirds.index(least)
        noise = 2 * (0.5 / thirds[0].rows) ** 0.5
        leans = thirds[2].too_low - thirds[0].too_low >= max(LEANING_SHORTFALLS, noise)
    ratios = r.ratios.judged
    by_slope = "prb" in r.check("ratio_limits").columns
    return Accuracy(
        baseline=first(
            ("tie", baseline.standing == "tie"),
            ("better", baseline.standing == "better"),
            ("far_worse", best.mae and (baseline.mae or 0) >= FAR_WORSE * best.mae),
            otherwise="worse",
        ),
        tails=first(
            (None, not best.mae_to_rmse),
            ("hidden", r.check("large_rare_errors").severity),
            ("even", (best.mae_to_rmse or 0) >= EVEN_ERRORS),
            otherwise="heavy",
        ),
        coverage=first(
            ("short", short > i.margin),
            ("unproven", short > SHORT),
            ("safe", -short > i.margin),
            otherwise="held",
        ),
        few_tests=(i.rows or r.method.test_rows) < COUNTED,
        weakest_third=weakest,
        shortfalls_lean=leans,
        asking_helps=(r.under_pricing.asking_saving or 0) >= LEAST_SAVING,
        dear_valued="low" if ((ratios.prb or 0) < 0 if by_slope else ratios.prd > 1) else "high",
        reliance=first(
            ("none", not any(item.clear for item in r.importance)),
            ("unranked", not lead.clear or r.method.test_rows < RANKED),
            ("tied", rest and lead.ties_with(rest[0])),
            otherwise="single",
        ),
        useful_alone=any((s.mae or 0) < USEFUL * (baseline.mae or 0) for s in r.single_feature),
    )
