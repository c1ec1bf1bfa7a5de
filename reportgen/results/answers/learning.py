"""Whether more rows or a deeper tree would help, and which model is the steadier."""

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import Growth, Learner, Learning
from reportgen.results.report import Results
from reportgen.results.tree import SIGNAL, LearningCurve

# Cuts in the average miss, from doubling the rows, that are large, worth having, and slight.
LARGE_GAIN, WORTHWHILE, SLIGHT = 0.10, 0.05, 0.01
# In R²: a weak score, a wide gap, a score near the best, a noisy curve and the least real loss.
WEAK, WIDE_GAP, NEAR, NOISY, LOSS = 0.4, 0.2, 0.02, 0.15, 0.01
# An average miss under this share of the median price leaves nothing to learn.
EXACT = 0.001
# Two scores of one tree that differ by more than this need explaining.
APART = 0.05
# One model is the steadier if it moves by less than this share of the other's move.
STEADIER = 0.75


def growth(r: Results) -> Growth | None:
    """Would more rows help the recommended model?"""
    if r.growth is None:
        return None
    gain, span = r.growth.gain, r.growth.gain_span
    return first(
        ("exact", (r.model(r.recommended).mae or 0) < EXACT * r.target.median),
        ("yes", span.low >= LARGE_GAIN),
        ("probably", span.low > 0 and gain >= WORTHWHILE),
        ("little", span.low > 0 and gain >= SLIGHT),
        ("slight", span.low > 0),
        ("no_sign", gain <= 0),
        ("hardly", span.high < WORTHWHILE),
        otherwise="perhaps",
    )


def judge_learning(r: Results) -> Learning:
    """Answer from the curves and the trials."""
    tree, moves = r.tree, r.steadiness
    curves, by_depth = tree.learning_curves, tree.complexity_curve
    steps, score = curves[0].steps, by_depth.validation[tree.tuned_depth - 1]
    halfway = max(1, sum(step <= steps[-1] / 2 for step in steps)) - 1
    before, now = (max(curve.validation[at] for curve in curves) for at in (halfway, -1))
    tested = r.model("tree").r2
    return Learning(
        growth=growth(r),
        halfway=halfway,
        trees=first(
            ("lost", now < SIGNAL),
            ("gain", now - before >= NEAR),
            ("level_unlike", growth(r) in ("yes", "probably")),
            otherwise="level",
        ),
        tree_gap=first(
            (None, tested is None or abs(max(tested, 0) - max(score, 0)) <= APART),
            ("sample", r.method.tree_rows < r.method.model_rows and (tested or 0) > score),
            otherwise="chance",
        ),
        curves=tuple(_learner(curve, max(by_depth.validation)) for curve in curves),
        depth=first(
            ("none", score < SIGNAL),
            ("simpler", tree.simplest_depth < tree.tuned_depth),
            ("peak", tree.tuned_depth > 1),
            otherwise="stump",
        ),
        deeper=first(
            (None, tree.tuned_depth >= by_depth.steps[-1]),
            ("flatters", score - by_depth.validation[-1] > max(LOSS, tree.standard_error)),
            otherwise="level",
        ),
        steadier=first(
            ("model", moves.model < STEADIER * moves.tree),
            ("tree", moves.tree < STEADIER * moves.model),
            otherwise="neither",
        ),
    )


def _learner(curve: LearningCurve, peak: float) -> Learner:
    score, right = curve.validation[-1], curve.diagnosis == "about_right"
    near_best = peak >= SIGNAL and peak - score < NEAR
    return Learner(
        fit=first(
            ("weak", right and score < WEAK),
            ("wide_gap", right and curve.training[-1] - score > WIDE_GAP),
            ("memorising_well", curve.diagnosis == "memorising" and near_best),
            otherwise=curve.diagnosis,
        ),
        levelling=first(
            ("flat", score < SIGNAL),
            ("noisy", curve.validation_spread[-1] > NOISY),
            ("from_start", curve.levels_off_at == curve.steps[0]),
            ("levels", curve.levels_off_at),
            otherwise="climbing",
        ),
    )
