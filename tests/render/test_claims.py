"""Over hundreds of varied results, each claim in the text is held against its figures."""

import ast
import inspect
import random
import re
from functools import partial
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from invented import dated, homes
from jinja2 import TemplateRuntimeError, nodes
from msgspec.structs import replace
from reading import prose_of

import reportgen
from reportgen.analysis.checks import verdict
from reportgen.analysis.checks.registry import CHECKS
from reportgen.render.templates import Templates, jinja
from reportgen.results import from_json
from reportgen.results.answers import record
from reportgen.results.answers.answering import answered
from reportgen.results.models import Span

STORED = Path(__file__).parents[1] / "stored/results-1.json"
DRAWS = 300
TRADE_WORDS = (
    r"(?i)\b(shuffl\w+|MAE|RMSE|R²|the study|features?|folds?|train\w+|refit\w*|cross-valid\w+)\b"
)


@pytest.fixture(scope="module")
def bases(boston):
    frame = dated(homes(900, noise=0.1), days=900).rename(columns={"quality": "district"})
    return boston, from_json(STORED.read_bytes()), reportgen.analyze(frame, currency="EUR")


def varied(r, seed):
    """The results with new figures, drawn so as to fall on both sides of every limit."""
    draw = random.Random(seed)
    between, pick = draw.uniform, draw.choice

    def around(value, reach):
        return Span(low=value - between(0, reach), high=value + between(0, reach))

    def line(link):
        count, bend = len(link.bands), between(-2, 2)
        slope, rough = between(-1, 1), pick([0, 0.05, 0.6])
        xs = [2 * i / max(1, count - 1) - 1 for i in range(count)]
        levels = [400 + 100 * (slope * x + bend * x * x + between(-rough, rough)) for x in xs]
        bands = [replace(b, median=m) for b, m in zip(link.bands, levels, strict=True)]
        direction = pick(["none", "mixed", "up" if slope > 0 else "down"])
        return replace(link, bands=tuple(bands), direction=direction)

    def curve(c):
        ceiling, lag = between(-0.1, 0.95), pick([0, 0.3])
        scores = [ceiling - lag * (1 - step / c.steps[-1]) for step in c.steps]
        return replace(c, validation=tuple(scores))

    def model(m):
        if m.id == "tree":
            m = replace(m, r2=between(-0.2, 1))
        return replace(m, mae=m.mae * pick([1, 1, 1, 1, 1e-5])) if m.id == r.recommended else m

    mdape, gain, growth = (
        pick([between(0.09, 0.11), between(0.02, 0.1), between(0, 0.5)]),
        between(-0.1, 0.8),
        between(-0.1, 0.3),
    )
    headline = replace(
        r.headline,
        mdape=mdape,
        mdape_span=around(mdape, 0.01),
        gain=gain,
        gain_span=around(gain, 0.2),
    )
    moves, index = pick([0.005, between(-0.1, 0.1)]), r.index
    if index:
        index = replace(
            index, annual_change=moves, annual_change_span=around(moves, pick([0.02, 0.1]))
        )
    r = replace(
        r,
        headline=headline,
        index=index,
        target=replace(r.target, mean=r.target.median * between(0.7, 1.4)),
        relationships=tuple(map(line, r.relationships)),
        models=tuple(map(model, r.models)),
        growth=replace(r.growth, gain=growth, gain_span=around(growth, 0.12)),
        interval=replace(r.interval, coverage=between(0.75, 1), margin=between(0.01, 0.08)),
        importance=tuple(replace(i, noise=abs(i.rise) * between(0, 0.8)) for i in r.importance),
        steadiness=replace(r.steadiness, model=between(0, 0.12), tree=between(0, 0.12)),
        tree=replace(r.tree, learning_curves=tuple(map(curve, r.tree.learning_curves))),
    )
    again = [
        check
        for check in CHECKS
        if check.__name__ in ("weak_model", "large_error", "unstable_price")
    ]
    checks = {c.code: c for c in r.checks}
    checks |= {check.__name__: replace(check(r, None), code=check.__name__) for check in again}
    checks = tuple(checks.values())
    decided = verdict.verdict(headline, checks)
    return answered(replace(r, checks=checks, findings=verdict.findings(checks), verdict=decided))


def claims(r):
    """Each sentence that may appear, and whether the figures allow it."""
    h, g, i, moves = r.headline, r.growth, r.interval, r.steadiness
    serious = [f for f in r.findings if f.severity == "serious"]
    exact = r.model(r.recommended).mae < 0.001 * r.target.median
    lead, second = r.importance[:2]
    search = r.tree.complexity_curve.validation[r.tree.tuned_depth - 1]
    year = r.index and r.index.annual_change_span
    return {
        "Use this model to price": h.mdape <= 0.1 and not serious and r.data.last_date,
        "but not to set a price": h.gain >= 0.1 and h.mdape <= 0.35,
        "Do not price": h.gain < 0.1 or h.gain_span.low <= 0 or h.mdape > 0.35,
        "is over the 10% limit": h.mdape > 0.1,
        "half of its estimates miss by more than": h.mdape > 0.35,
        "does at least as well": h.gain <= 0,
        "it misses by only": 0 < h.gain < 0.1,
        "but chance could explain that": h.gain_span.low <= 0 < h.gain,
        "That is a close call": h.mdape_span.low <= 0.1 <= h.mdape_span.high,
        "estimates are off by more than 10%": h.mdape > 0.1,
        "Flat move over": year and -0.03 <= year.low <= 0 <= year.high <= 0.03,
        "prices were flat in the year": year and -0.03 <= year.low <= 0 <= year.high <= 0.03,
        "Unclear move over": year and year.low <= 0 <= year.high,
        "above the median of": r.target.mean > 1.1 * r.target.median,
        "below the median of": r.target.mean < 0.9 * r.target.median,
        "is close to the median": abs(r.target.mean / r.target.median - 1) <= 0.1,
        "read them as too narrow": i.coverage < i.level - i.margin,
        "cannot show that they are too narrow": i.level - i.margin <= i.coverage < i.level,
        "err on the safe side": i.coverage > i.level + i.margin,
        "data help? Yes.": g.gain_span.low >= 0.1 and not exact,
        "data help? No.": exact,
        "data help? There is no sign": g.gain <= 0,
        "data help? Hardly.": g.gain_span.high < 0.05,
        "the last doubling of the": g.gain_span.low > 0 and not exact,
        "is within noise: going by": g.gain_span.low <= 0,
        "These small trees have stopped learning": g.gain_span.low > 0,
        "On the test rows the tuned tree explains": abs(r.model("tree").r2 - search) > 0.05,
        "the chosen model is the steadier": moves.model < moves.tree,
        "the trial trees are the steadier": moves.tree < moves.model,
        "within the 5% allowed": moves.model <= 0.05,
        "which is over the 5% allowed": moves.model > 0.05,
        "consistent? No.": moves.model > 0.06,
        "too close to rank the two": abs(lead.rise - second.rise)
        < 3 * max(lead.noise, second.noise),
        "No shuffle raised": all(item.rise <= 2 * item.noise for item in r.importance),
    }


def holds_its_shape(movement, medians):
    first, last, top, bottom = medians[0], medians[-1], max(medians), min(medians)
    near_the_ends = abs(last - first) >= 0.4 * (top - bottom)
    return {
        "rises": last > first and near_the_ends,
        "falls": last < first and near_the_ends,
        "peaks": top > max(first, last) and min(first, last) - bottom <= 0.3 * (top - bottom),
        "dips": bottom < min(first, last) and top - max(first, last) <= 0.3 * (top - bottom),
    }.get(movement, True)


def test_every_claim_holds_against_its_figures(bases):
    said, shapes = set(), set()
    for seed in range(DRAWS):
        r = varied(bases[seed % len(bases)], seed)
        text = prose_of(r)
        made = {words: holds for words, holds in claims(r).items() if words in text}
        assert [words for words, holds in made.items() if not holds] == [], seed
        said |= set(made)
        for link in r.relationships:
            if link.bands:
                movement = r.answers.description.links[link.feature].movement
                assert holds_its_shape(movement, [band.median for band in link.bands]), seed
                shapes.add(movement)
        broken = r"\b(nan|inf|Undefined)\b|[a-z%][.:][A-Z]| [.,;:] |: \.|\.\.|\(\)"
        assert re.findall(rf".{{0,30}}(?:{broken}).{{0,20}}", text) == [], seed
    assert said == set(claims(r))
    assert shapes >= {"rises", "falls", "peaks", "dips", "uneven"}


def test_page_one_and_part_one_use_no_word_of_the_trade(bases):
    for seed in range(20):
        text = prose_of(replace(varied(bases[seed % 3], seed), clients=(), client_count=0))
        lay = text.rpartition("Part two: the evidence")[0]
        assert "Should this model be used?" in lay
        assert re.findall(TRADE_WORDS, lay) == []


def test_a_case_without_wording_stops_the_rendering():
    source = '{% case x %}{% when "a", none %}one{% when "b" %}two{% endcase %}'
    template = jinja(None, escaped=False).from_string(source)
    assert [template.render(x=x) for x in ("a", None, "b")] == ["one", "one", "two"]
    with pytest.raises(TemplateRuntimeError, match="'c' has no wording"):
        template.render(x="c")


def cases_of(hint):
    if get_origin(hint) is Literal:
        return set(get_args(hint))
    return set().union(*map(cases_of, get_args(hint)))


def test_every_coded_answer_is_worded_wherever_it_is_used():
    parts = (record.Summary, record.Fitness, record.Description, record.Link, record.Accuracy)
    hints = {}
    for part in (*parts, record.Learner, record.Learning):
        hints |= {name: cases_of(hint) for name, hint in get_type_hints(part).items()}
    bundled, judged = jinja(None, escaped=False), set()
    for name in bundled.list_templates(["j2"]):
        tree = bundled.parse(bundled.loader.get_source(bundled, name)[0])
        uses = [
            (f.node, f.args[0].items) for f in tree.find_all(nodes.Filter) if f.name == "unworded"
        ]
        uses += [
            (lookup.arg, [pair.key for pair in lookup.node.items])
            for lookup in tree.find_all(nodes.Getitem)
            if isinstance(lookup.node, nodes.Dict)
        ]
        for answer, worded in uses:
            field = getattr(answer, "attr", None)
            # A finding rules out a clear gain, and a tree with no good depth is worded apart.
            spared = {"gain": {"clear"}, "depth": {"none"}}.get(field, set())
            if hints.get(field):
                assert hints[field] - spared <= {case.value for case in worded}, (name, field)
                judged.add(field)
    assert len(judged) >= 20


def constants(node):
    if isinstance(node, ast.IfExp):
        return constants(node.body) | constants(node.orelse)
    return {node.value} - {None} if isinstance(node, ast.Constant) else set()


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_every_check_is_worded_in_every_case(check, boston):
    source, name = inspect.getsource(check), f"check_{check.__name__}.j2"
    skips, cases = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "skipped":
            skips |= constants(node.args[0])
        elif (isinstance(node, ast.keyword) and node.arg == "case") or (
            isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "case"
        ):
            cases |= constants(node.value)
    template = Templates(boston).get_template(name)
    has = partial(hasattr, template.module)
    assert all(map(has, ("name", "title", "evidence", "advice", "measured")))
    assert skips == set(getattr(template.module, "skipped", ()))
    if re.search('(?<!== )"serious"', source):
        assert has("obstacle")
        assert has("remedy") or check.__name__ in verdict.DISQUALIFYING
    wording = Path(template.filename).read_text(encoding="utf-8")
    # A small gain is worded by `answers.fitness.gain`, which also knows when there is none.
    assert {case for case in cases - {"small_gain"} if f'"{case}"' not in wording} == set()
