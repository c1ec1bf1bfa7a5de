"""Ask a saved model for prices. Nothing is fitted."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from reportgen.editions import PREDICTIONS
from reportgen.errors import InputError, did_you_mean
from reportgen.pricing.pricer import Pricer
from reportgen.pricing.saved import MarketPricers, load
from reportgen.render.predictions import to_csv
from reportgen.render.templates import Templates
from reportgen.results import Results
from reportgen.results.clients import Client
from reportgen.results.dataframes import market_columns, prediction_columns
from reportgen.runs.publishing import check_folder, publish
from reportgen.tables.clients import (
    LABELS,
    OWN_DATE,
    ClientCells,
    clients_by_market,
    clients_in,
    read_clients,
)
from reportgen.tables.names import listed, match_columns, quoted


@dataclass(frozen=True, kw_only=True)
class Answer:
    """Each client's record, and by market the pricer's results with its own clients in them."""

    names: list[str]
    markets: list[str | None] | None
    records: list[Client | None]
    results: dict[str | None, Results]


def ask(model: Path, what: Path | dict[str, str], *, as_of: str | None, detailed: int) -> Answer:
    """Price a file of clients, or one item from its facts."""
    pricer = load(model)
    split = isinstance(pricer, MarketPricers)
    schema = (
        pricer.directory.schema
        if isinstance(pricer, MarketPricers)
        else pricer.quoter.experience.schema
    )
    given = clients_in(what, schema, every_row=True)
    if given is None:
        raise InputError(f"{what} has no rows to price.")
    if isinstance(what, dict):
        given = ClientCells("the item", given.names, given.named, given.columns)
        _check_facts(_own_pricer(pricer, given), given)
    markets: list[str | None] = [None] * len(given.names)
    records: list[Client | None]
    if isinstance(pricer, MarketPricers):
        markets, records = pricer.clients(given, as_of, detailed=detailed)
    else:
        records = list(pricer.clients(given, as_of, detailed=detailed))
    own: dict[str | None, list[Client]] = {}
    for market, record in zip(markets, records, strict=True):
        if record:
            own.setdefault(market, []).append(record)
    if not own:
        raise InputError(f"{model.name} has no model for the market of any of these rows.")
    results = {
        market: replace(
            (pricer[market or ""] if isinstance(pricer, MarketPricers) else pricer).results,
            clients=tuple(clients),
            client_count=len(clients),
        )
        for market, clients in own.items()
    }
    return Answer(
        names=given.names, markets=markets if split else None, records=records, results=results
    )


def _own_pricer(pricer: Pricer | MarketPricers, given: ClientCells) -> Pricer:
    if isinstance(pricer, Pricer):
        return pricer
    column, folders = pricer.directory.column, pricer.directory.folders
    market = next(iter(clients_by_market(given, column)), "")
    if market not in folders:
        hint = did_you_mean(market, folders) or f" It has {listed(list(folders))}."
        raise InputError(f'the model has no market {quoted(market)} under "{column.name}".{hint}')
    return pricer[market]


def _check_facts(pricer: Pricer, given: ClientCells) -> None:
    """Whoever types facts can mend a slip at once, so none passes for a fact that is unknown."""
    schema, layout = pricer.quoter.experience.schema, pricer.basis.layout
    names = [form.name for form in (*schema.features, *schema.texts)]
    for cells in given.columns:
        if not (
            schema.knows(cells.name) or match_columns(cells.name, [*names, *LABELS, OWN_DATE.name])
        ):
            hint = did_you_mean(cells.name, names) or f" It has {listed(names)}."
            raise InputError(f"the model has no column {quoted(cells.name)}.{hint}")
    typed = read_clients(given, schema)
    if typed.problems:
        raise InputError("; ".join(typed.problems[0]) + ".")
    worded = {text.name for text in layout.texts}
    for column, (name, levels) in enumerate(zip(layout.names, layout.levels, strict=True)):
        label = typed.columns[name][0]
        strange = isinstance(label, str) and label not in (levels or ()) and name not in worded
        if strange and (hint := pricer.accounts.suggestion(column, label)):
            raise InputError(
                f'the table has no {quoted(label)} under "{name}".{hint} '
                "For one that is new, leave it out."
            )


def in_words(answer: Answer, *, written: bool, most: int) -> str:
    """What the terminal shows."""
    today, texts = datetime.now().astimezone().date(), []
    for results in answer.results.values():
        age = (today - datetime.fromisoformat(results.created).date()).days
        shown = results.clients[: 10 if written else most]
        values = {"age": age, "clients": shown, "alone": len(answer.records) == 1}
        texts.append(Templates(results).render("price.txt.j2", **values))
    return "\n".join(texts)


def write(answer: Answer, folder: Path, inputs: list[Path]) -> list[Path]:
    """Write `predictions.csv`."""
    check_folder(folder, inputs=inputs)
    columns = (
        prediction_columns([record for record in answer.records if record])
        if answer.markets is None
        else market_columns(answer.names, answer.markets, answer.records)
    )
    files = {PREDICTIONS: to_csv(columns, min(r.target.median for r in answer.results.values()))}
    publish(files, folder)
    return [folder / name for name in files]
