"""Fit a pricer to one side of a split, and price the other."""

from collections.abc import Collection, Mapping
from concurrent.futures import Executor, Future
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import cause_of
from reportgen.pricing.models.base import Answer, Asked, Model, Training
from reportgen.pricing.pricer import Plan, Pricer
from reportgen.pricing.rows import Floats, Rows, pick
from reportgen.pricing.splits import Split


class Attempt(Struct, frozen=True, dict=True):
    """A pricer of one side of a split, with each model's `answer` for the other side."""

    split: Split
    pricer: Pricer
    answers: dict[str, Answer]
    errors: dict[str, str] = {}

    @cached_property
    def _blended(self) -> tuple[Floats, Floats]:
        return self.pricer.plan.blended(self.answers)

    @property
    def prices(self) -> Floats:
        """The pricer's own prices."""
        return self._blended[0]

    @property
    def doubts(self) -> Floats:
        """Its doubts about them."""
        return self._blended[1]

    def under(self, plan: Plan) -> Attempt:
        """An attempt at every model and setting, cut down to those of this plan."""
        models, answers = {name: self.pricer.models[name] for name in plan.weights}, {}
        for name, model in models.items():
            path, doubts = self.answers[name]
            answers[name] = Answer(path[[model.choices.index(plan.settings[name])]], doubts)
        return Attempt(self.split, replace(self.pricer, plan=plan, models=models), answers)


def attempt(rows: Rows, plan: Plan, custom: Mapping[str, Any], split: Split) -> Attempt:
    """Fit and try the models that make the plan's price."""
    pricer = Pricer.fit(rows.take(split.train), plan, custom)
    asked = pricer.basis.ask(pick(rows.x, split.test))
    return Attempt(split, pricer, {name: pricer.answer(name, asked) for name in pricer.models})


class Contest:
    """Rival models at one split. Each is a task of its own, and one that fails stops no other."""

    def __init__(
        self, rows: Rows, plan: Plan, custom: Mapping[str, Any], split: Split, pool: Executor
    ) -> None:
        def begin() -> tuple[Pricer, Training, Asked]:
            pricer, training = Pricer.begun(rows.take(split.train), plan)
            return pricer, training, pricer.basis.ask(pick(rows.x, split.test))

        self._custom, self._split, self._pool, self._plan = custom, split, pool, plan
        self._begun = pool.submit(begin)
        self._entries: dict[str, Future[tuple[Model, Answer] | str]] = {}

    def enter(self, plan: Plan, names: Collection[str]) -> None:
        """Queue those of these models that are not in yet. The last `plan` is the result's."""
        self._plan = plan
        for name in names:
            if name not in self._entries:
                self._entries[name] = self._pool.submit(self._tried, plan, name)

    def _tried(self, plan: Plan, name: str) -> tuple[Model, Answer] | str:
        """The model and its answer, or why it failed."""
        pricer, training, asked = self._begun.result()
        try:
            model = plan.fitted(name, training, self._custom)
            return model, replace(pricer, plan=plan, models={name: model}).answer(name, asked)
        except Exception as error:
            return cause_of(error).strip().partition("\n")[0][:200]

    def result(self, names: Collection[str]) -> Attempt:
        """Wait for these models."""
        models, answers, errors = {}, {}, {}
        for name in names:
            if isinstance(outcome := self._entries[name].result(), str):
                errors[name] = outcome
            else:
                models[name], answers[name] = outcome
        pricer = replace(self._begun.result()[0], plan=self._plan, models=models)
        return Attempt(self._split, pricer, answers, errors)
