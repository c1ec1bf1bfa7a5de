"""Load a model file: one pricer, or one for each market of a split study."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.pricing import model_file
from reportgen.pricing.pricer import Pricer
from reportgen.results.clients import Client
from reportgen.results.dataframes import market_columns, prediction_frame
from reportgen.staging import save_model
from reportgen.tables.clients import ClientCells, ClientSource, clients_by_market, clients_in
from reportgen.tables.schema import Schema
from reportgen.tables.values.forms import Form

DIRECTORY = "markets.json"


class Directory(msgspec.Struct, frozen=True):
    """The column that names each row's market, the whole table's schema, and each one's folder."""

    column: Form
    schema: Schema
    folders: dict[str, str]


class MarketPricers:
    """Sends each row to its own market's pricer, which is loaded when first needed."""

    def __init__(self, path: Path, members: Mapping[str, bytes]) -> None:
        self._path, self._members, self._loaded = path, members, dict[str, Pricer]()
        self.directory = msgspec.json.decode(members[DIRECTORY], type=Directory)

    def __getitem__(self, market: str) -> Pricer:
        if market not in self._loaded:
            folder = self.directory.folders[market]
            self._loaded[market] = _pricer(self._path, self._members, folder)
        return self._loaded[market]

    def clients(
        self, given: ClientCells, as_of: object = None, *, detailed: int = 0
    ) -> tuple[list[str | None], list[Client | None]]:
        """Each client's market and record. One whose market has no pricer has no record."""
        markets: list[str | None] = [None] * len(given.names)
        records: list[Client | None] = [None] * len(given.names)
        for market, rows in clients_by_market(given, self.directory.column).items():
            own: list[Client] | list[None] = [None] * len(rows)
            if market in self.directory.folders:
                count = int(np.count_nonzero(rows < detailed))
                own = self[market].clients(given.take(rows), as_of, detailed=count)
            for row, record in zip(rows.tolist(), own, strict=True):
                markets[row], records[row] = market, record
        return markets, records

    def quote(self, rows: ClientSource, *, as_of: object = None) -> pd.DataFrame:
        """As `Pricer.quote`, with each row's market last."""
        given = clients_in(rows, self.directory.schema, every_row=True)
        markets, records = self.clients(given, as_of) if given else ([], [])
        columns = market_columns(given.names if given else [], markets, records)
        frame: pd.DataFrame = prediction_frame(columns)
        return frame.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else frame

    def save(self, path: str | Path) -> None:
        """Write the model file again."""
        save_model(model_file.packed(self._members), Path(path).expanduser())

    def __repr__(self) -> str:
        return f'Pricers for {len(self.directory.folders)} values of "{self.directory.column.name}"'


def pack_markets(column: Form, schema: Schema, markets: Mapping[str, Mapping[str, bytes]]) -> bytes:
    """One model file from each market's `Pricer.members`."""
    folders = {market: str(number) for number, market in enumerate(markets)}
    members = {
        f"{folders[market]}/{name.partition('/')[2]}": content
        for market, own in markets.items()
        for name, content in own.items()
    }
    bare = replace(schema, features=())
    return model_file.packed(
        {DIRECTORY: msgspec.json.encode(Directory(column, bare, folders))} | members
    )


def load(path: Path) -> Pricer | MarketPricers:
    """Read a model file, or say why it cannot be used."""
    members = model_file.unpacked(path)
    if DIRECTORY not in members:
        return _pricer(path, members, "0")
    try:
        return MarketPricers(path, members)
    except model_file.FAULTS:
        raise model_file.damaged(path) from None


def _pricer(path: Path, members: Mapping[str, bytes], folder: str) -> Pricer:
    try:
        pricer = model_file.read_members(members, folder, Pricer)
        if pricer.experience is None or not pricer.price(pricer.experience.sales.x[:1])[0] > 0:
            raise model_file.damaged(path)
    except model_file.FAULTS:
        raise model_file.damaged(path) from None
    return pricer
