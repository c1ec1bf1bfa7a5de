"""Ask a saved model for prices. Nothing is fitted."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reportgen.editions import FILE_NAMES, PREDICTIONS, RESULTS, SHEETS
from reportgen.errors import InputError, did_you_mean
from reportgen.pricing.pricer import Pricer
from reportgen.pricing.saved import MarketPricers, load
from reportgen.render.predictions import to_csv
from reportgen.render.templates import Templates
from reportgen.results import Results, from_json
from reportgen.results.answers.answering import answered
from reportgen.results.answers.quotes import account_of
from reportgen.results.clients import LISTED, Client
from reportgen.results.dataframes import Cell, market_columns, prediction_columns
from reportgen.runs.ownership import is_report_file, unedited_sheets
from reportgen.runs.publishing import check_folder, publish
from reportgen.runs.sheets import check_sheets
from reportgen.tables.clients import (
    LABELS,
    OWN_DATE,
    ClientCells,
    clients_by_market,
    clients_in,
    read_clients,
)
from reportgen.tables.names import listed, match_columns, quoted
from reportgen.terminal import aligned

# The rows that the terminal shows when a file has them all.
SHOWN_IF_WRITTEN = 10


class Answer(Struct, frozen=True, kw_only=True):
    """Each client's record, and by market the pricer's results with its own clients in them."""

    names: list[str]
    markets: list[str | None] | None
    records: list[Client | None]
    results: dict[str | None, Results]
    # The templates folder that the model names, if it is not on this machine.
    lost_templates: str | None

    @property
    def unpriced(self) -> list[int]:
        """The rows whose market has no model."""
        return [row for row, record in enumerate(self.records) if record is None]


def ask(
    model: Path,
    what: Path | dict[str, str],
    *,
    as_of: str | None,
    detailed: int,
    sheets: bool,
    templates: Path | None,
) -> Answer:
    """Price a file of clients, or one item from its facts. With `sheets`, all are explained."""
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
    if sheets:
        detailed = len(given.names)
        check_sheets(detailed)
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
    results, lost = {}, None
    for market, clients in own.items():
        card = (pricer[market or ""] if isinstance(pricer, MarketPricers) else pricer).results
        folder = str(templates.absolute()) if templates else card.presentation.templates
        if folder and not templates and not (Path(folder).is_absolute() and Path(folder).is_dir()):
            folder, lost = None, folder
        look = replace(card.presentation, templates=folder)
        results[market] = replace(
            card, clients=tuple(clients), client_count=len(clients), presentation=look
        )
    return Answer(
        names=given.names,
        markets=markets if split else None,
        records=records,
        results=results,
        lost_templates=lost,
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


def in_words(answer: Answer, *, written: bool) -> str:
    """What the terminal shows."""
    today, texts = datetime.now().astimezone().date(), []
    most = max(1, (SHOWN_IF_WRITTEN if written else LISTED) // len(answer.results))
    for results in map(answered, answer.results.values()):
        texts.append(
            Templates(results).render(
                "price.txt.j2",
                a=account_of(results, results.clients[0]) if len(answer.records) == 1 else None,
                clients=results.clients[:most],
                age=(today - datetime.fromisoformat(results.created).date()).days,
                written=written,
                table=partial(aligned, left=1),
            )
        )
    return "\n".join(text.rstrip() + "\n" for text in texts)


def as_json(answer: Answer) -> str:
    """The clients as `results.json` has them. One with no price has only a name and a problem."""
    clients: list[object] = list(answer.records)
    if answer.unpriced:
        problems = _columns(answer)["problem"]
        for row in answer.unpriced:
            clients[row] = {"name": answer.names[row], "price": None, "problem": problems[row]}
    return msgspec.json.format(msgspec.json.encode(clients)).decode()


def new_folder() -> Path:
    """Where sheets go if no folder is named. It is never one that holds earlier prices."""
    stamp = f"{datetime.now().astimezone():%Y-%m-%d-%H%M%S}"
    folders = (Path("prices", stamp + f"-{number}" * (number > 1)) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def check_destination(folder: Path, inputs: list[Path]) -> None:
    """Refuse a folder where the prices would replace somebody's file, or those of a report."""
    check_folder(folder, inputs=inputs, names=[PREDICTIONS])
    if is_report_file(folder / RESULTS) and from_json((folder / RESULTS).read_bytes()).client_count:
        raise InputError(
            f"{folder} holds a report with client prices of its own, which these would replace. "
            "Choose another --out."
        )


def write(answer: Answer, folder: Path, sheets: Mapping[str, bytes]) -> None:
    """Write `predictions.csv` and the sheets. A report and other clients' sheets stay."""
    typical = min(results.target.median for results in answer.results.values())
    new = {name.casefold() for name in sheets}
    earlier = {f"{SHEETS}/{path.name}": path for path in unedited_sheets(folder) if sheets}
    # Published again, they stay on the list by which a later command knows its own.
    kept = {name: path.read_bytes() for name, path in earlier.items() if name.casefold() not in new}
    files = {PREDICTIONS: to_csv(_columns(answer), typical), **kept, **sheets}
    publish(files, folder, leave=FILE_NAMES)


def _columns(answer: Answer) -> dict[str, list[Cell]]:
    if answer.markets is None:
        return prediction_columns([record for record in answer.records if record])
    return market_columns(answer.names, answer.markets, answer.records)
