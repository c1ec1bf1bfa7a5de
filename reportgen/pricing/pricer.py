"""The one thing that makes a price: in a fold, in the report, and later from a file."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from msgspec import Raw, Struct
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.pricing import model_file
from reportgen.pricing.accounts import Accounts
from reportgen.pricing.basis import Basis
from reportgen.pricing.market import guided
from reportgen.pricing.models.base import Answer, Asked, Model, Training
from reportgen.pricing.models.registry import MODELS, BuiltIn
from reportgen.pricing.models.simple import Custom
from reportgen.pricing.models.terms import BLOCK
from reportgen.pricing.quoting import Experience, Quoter
from reportgen.pricing.rows import Floats, Matrix, Part, Rows
from reportgen.pricing.workers import steady_sums
from reportgen.results import Results, from_json
from reportgen.results.clients import Client
from reportgen.results.dataframes import prediction_columns, prediction_frame
from reportgen.staging import save_model
from reportgen.tables.clients import ClientCells, ClientSource, clients_in, read_clients
from reportgen.tables.guide import Guide

# Any model may be fitted, but a file holds only the built-in ones.
if TYPE_CHECKING:
    Held = Model
else:
    Held = BuiltIn


# Where the models of a blend disagree, its error is larger: by this multiple of their variance.
DISAGREEMENT = 2


class Plan(Struct, frozen=True, kw_only=True):
    """How to fit a pricer. The price is the mean of the models in `weights`."""

    log_price: bool
    depth: int
    seed: int
    weights: dict[str, float] = {}
    # Each model's setting. One that is not here gives a price for every choice.
    settings: dict[str, int] = {}

    def fitted(self, name: str, training: Training, custom: Mapping[str, Any]) -> Model:
        """One model, at its setting or else for all its choices."""
        if name in custom:
            return Custom.of(custom[name], training.raw)
        return MODELS[name].fit(training, self.settings.get(name, max(MODELS[name].choices)))

    def blended(self, answers: Mapping[str, Answer]) -> tuple[Floats, Floats]:
        """The prices and doubts, from those of the models."""
        own = [(weight, answers[name]) for name, weight in self.weights.items()]
        prices = sum(weight * path[0] for weight, (path, _) in own)
        doubts = sum(
            weight * (doubts + DISAGREEMENT * np.log(path[0] / prices) ** 2)
            for weight, (path, doubts) in own
        )
        return np.asarray(prices), np.asarray(doubts)


class Pricer(Part, frozen=True, kw_only=True):
    """Fitted models, and the plan by which they make one price.

    The pricer of a fold ends there. One that is to answer clients also has the `experience` of the
    folds, and the `card` of its report: the results, less all that a model file may not hold.
    """

    plan: Plan
    basis: Basis
    models: dict[str, Held]
    bounds: tuple[float, float]
    experience: Experience | None = None
    card: Raw = Raw(b"null")

    @classmethod
    def begun(cls, raw: Rows, plan: Plan) -> tuple[Self, Training]:
        """A pricer that has no models yet, and the rows as they will learn from them."""
        basis, training = Basis.fit(raw, log_price=plan.log_price, depth=plan.depth, seed=plan.seed)
        dearest = (raw.y / np.minimum(basis.level(raw.x), 1)).max()
        bounds = float(raw.y.min() / 2), float(dearest * 2)
        return cls(plan=plan, basis=basis, models={}, bounds=bounds), training

    @classmethod
    def fit(cls, raw: Rows, plan: Plan, custom: Mapping[str, Any]) -> Self:
        """Fit the models that make the price."""
        pricer, training = cls.begun(raw, plan)
        models = {name: plan.fitted(name, training, custom) for name in plan.weights}
        return replace(pricer, models=models)

    def following(self, guide: Guide | None) -> Self:
        """The pricer that moves with the user's own index past the table's end."""
        return replace(self, basis=replace(self.basis, market=guided(self.basis.market, guide)))

    def price(self, x: Matrix) -> Floats:
        """One price for each row."""
        return self.priced(x)[0]

    def priced(self, x: Matrix) -> tuple[Floats, Floats]:
        """The prices, and the models' doubts about them."""
        blocks = []
        for start in range(0, len(x), BLOCK):
            asked = self.basis.ask(x[start : start + BLOCK])
            answers = {name: self.answer(name, asked) for name in self.plan.weights}
            blocks.append(self.plan.blended(answers))
        prices, doubts = np.hstack(blocks)
        return prices, doubts

    def answer(self, name: str, asked: Asked) -> Answer:
        """One model's prices and doubts."""
        model, settings = self.models[name], self.plan.settings
        prices, doubts = model.answer(
            asked, (settings[name],) if name in settings else model.choices
        )
        if prices.shape[1] != len(asked.x) or not np.isfinite(prices).all():
            raise ValueError("it did not give one finite price for each row")
        low, high = self.bounds
        if not model.member:
            return Answer(
                prices.clip(low, high) * (1 if model.yardstick else asked.carried), doubts
            )
        if self.plan.log_price:
            prices = np.exp(prices.clip(np.log(low), np.log(high)) + asked.beyond)
        else:
            prices = np.maximum(prices.clip(low, high) + asked.beyond, low)
            doubts = doubts / prices[0] ** 2
        return Answer(prices * asked.level, np.minimum(doubts, 1))

    @cached_property
    def quoter(self) -> Quoter:
        """What gives typed clients their prices and ranges."""
        assert self.experience is not None
        return Quoter(self.basis, self.priced, self.experience)

    @cached_property
    def accounts(self) -> Accounts:
        """What makes records of those, with reasons and comparables."""
        return Accounts(self.quoter)

    @cached_property
    def results(self) -> Results:
        """The figures of the report that this pricer came with."""
        results = from_json(bytes(self.card))
        assert isinstance(results, Results)
        return results

    def clients(
        self, given: ClientCells, as_of: object = None, *, detailed: int = 0
    ) -> list[Client]:
        """A record for each client. The first `detailed` have their reasons and comparables."""
        typed = read_clients(given, self.quoter.experience.schema)
        with steady_sums():
            return self.accounts.records(typed, self.quoter.quote(typed, as_of), detailed=detailed)

    def quote(self, rows: ClientSource, *, as_of: object = None) -> pd.DataFrame:
        """The columns of `predictions.csv` for a DataFrame, a file, or a dict of facts."""
        given = clients_in(rows, self.quoter.experience.schema, every_row=True)
        clients = self.clients(given, as_of) if given else []
        frame: pd.DataFrame = prediction_frame(prediction_columns(clients))
        return frame.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else frame

    def explain(self, rows: ClientSource, *, as_of: object = None) -> list[Client]:
        """The same rows as the clients of `results.json`, with reasons and comparables."""
        given = clients_in(rows, self.quoter.experience.schema, every_row=True)
        return self.clients(given, as_of, detailed=len(given.names)) if given else []

    def members(self, folder: str = "0") -> dict[str, bytes]:
        """The pricer as members of a model file."""
        if own := [name for name, model in self.models.items() if isinstance(model, Custom)]:
            raise InputError(
                f'"{own[0]}" is your own estimator, and a model file holds no code. '
                "Fit without it to save the pricer."
            )
        return model_file.members_of(self, folder)

    def save(self, path: str | Path) -> None:
        """Write the model file, replacing an earlier one whole."""
        save_model(model_file.packed(self.members()), Path(path).expanduser())

    def __repr__(self) -> str:
        if bytes(self.card) == b"null":
            return f"Pricer({self.plan.weights})"
        return repr(self.results).replace("Results", "Pricer", 1)
