"""The two documents that `results.json` can hold: a study's results, or a markets overview."""

from typing import Any, Literal

from reportgen.results.answers.record import Answers
from reportgen.results.changes import Changes
from reportgen.results.checks import Check, Verdict
from reportgen.results.clients import Client, ClientSummary, Grade, Steadiness
from reportgen.results.data import DataSummary, Target
from reportgen.results.dataframes import frame_of
from reportgen.results.index import Backtest, NoIndex, PriceIndex, Valuation
from reportgen.results.market import Areas, Effect, Geography
from reportgen.results.models import (
    Growth,
    Headline,
    Importance,
    Interval,
    Misses,
    Model,
    Recipe,
    Segment,
    SingleFeature,
    StressTest,
    Suspects,
    UnderPricing,
)
from reportgen.results.ratios import Estimates, Ratios
from reportgen.results.record import Record
from reportgen.results.relationships import Relationship
from reportgen.results.tree import Tree

SCHEMA = 1


class Presentation(Record, frozen=True, kw_only=True):
    """How the document looks. `logo` is a data URL; `templates` the user's own folder."""

    colour: str
    paper: Literal["A4", "Letter"]
    author: str | None = None
    logo: str | None = None
    templates: str | None = None
    item: str | None = None
    items: str | None = None
    credit: str | None = None


class Background(Record, frozen=True, kw_only=True):
    """What the study says about the data."""

    collected: str | None
    place: str | None
    used_in: str | None
    missing: tuple[str, ...]
    homes_for_sale: bool

    @property
    def elsewhere(self) -> bool:
        """Whether the model is meant for a place that the data is said not to come from."""
        return bool(self.place and self.used_in and self.used_in.lower() != self.place.lower())


class Method(Record, frozen=True, kw_only=True):
    """Settings, seeds and how much of the table each step saw."""

    split: Literal["shuffled", "ordered"]
    test_share: float
    seed: int
    cv_seed: int
    tree_seed: int
    model_rows: int
    training_rows: int
    test_rows: int
    folds: int
    folds_run: int
    repeats: int
    tree_rows: int
    search_splits: int
    trial_splits: int
    importance_rows: int
    versions: dict[str, str]


class Document(Record, frozen=True, kw_only=True, tag_field="document"):
    """What both kinds of report begin with."""

    schema: int = SCHEMA
    title: str
    created: str
    presentation: Presentation


class Results(Document, frozen=True, kw_only=True, tag="report"):
    """Everything that a report says. In Python `clients` has all; in JSON, the first 100."""

    market: str | None = None
    verdict: Verdict
    headline: Headline
    # Where the headline rests on later sales: the same figures on shuffled rows.
    shuffled: Headline | None = None
    backtest: Backtest | None = None
    findings: tuple[Check, ...]
    checks: tuple[Check, ...]
    data: DataSummary
    target: Target
    context: Background
    as_of: str | None = None
    valuation: Valuation | None = None
    index: PriceIndex | None = None
    # Why a dated table has no index.
    no_index: NoIndex | None = None
    areas: Areas | None = None
    effects: tuple[Effect, ...] = ()
    geography: Geography | None = None
    relationships: tuple[Relationship, ...]
    single_feature: tuple[SingleFeature, ...]
    models: tuple[Model, ...]
    recommended: str
    recipe: Recipe
    misses: Misses
    suspects: Suspects | None = None
    interval: Interval
    grades: tuple[Grade, ...] = ()
    under_pricing: UnderPricing
    importance: tuple[Importance, ...]
    ratios: Ratios
    estimates: Estimates | None
    forward: StressTest | None
    new_areas: StressTest | None
    weak_segments: tuple[Segment, ...]
    growth: Growth | None = None
    tree: Tree
    shown_features: tuple[str, ...]
    client_count: int
    client_summary: ClientSummary | None
    clients: tuple[Client, ...]
    steadiness: Steadiness
    changes: Changes | None = None
    method: Method
    answers: Answers | None = None

    def __repr__(self) -> str:
        h, names = self.headline, ", ".join(finding.code for finding in self.findings)
        return (
            f"Results: {self.title}\n"
            f"  verdict        {self.verdict}\n"
            f"  typical error  {h.mdape:.1%} ({h.basis}); MAE {h.mae:,.6g}\n"
            f"  rows           {self.data.rows_used:,}; median price {self.target.median:,.10g}\n"
            f"  model          {self.recommended}\n"
            f"  clients        {self.client_count:,}\n"
            f"  findings       {names or 'none'}"
        )

    def frame(self, name: str) -> Any:
        """One of the tables as a DataFrame, such as "models", "clients" or "index.periods"."""
        return frame_of(self, name)

    def model(self, id: str) -> Model:
        """The model with this id."""
        return {model.id: model for model in self.models}[id]

    def check(self, code: str) -> Check:
        """The outcome of the check with this code."""
        return {check.code: check for check in self.checks}[code]
