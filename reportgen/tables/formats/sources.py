"""Fetch the cells of a study's table and of its clients, from wherever they are."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.tables.cells import Grid
from reportgen.tables.formats.files import read_file
from reportgen.tables.formats.frames import read_frame
from reportgen.tables.formats.parts import find_files, joined, short_names
from reportgen.tables.names import fold
from reportgen.tables.values.prices import is_price_name
lazy from reportgen.tables.formats.queries import read_query


def table_grid(study: Study, frame: pd.DataFrame | None) -> Grid:
    """The study's table. With a frame, `data.source` is only its name."""
    data = study.data
    if frame is not None:
        return read_frame(frame, Path(data.source).name)
    if "://" in data.source:
        return read_query(data, study.file.parent if study.file else Path.cwd())
    if data.query is not None:
        raise InputError("data.query needs a database as its source, such as sqlite:///sales.db.")
    target = fold(data.target or "")

    def expected(cell: str) -> bool:
        return fold(cell) == target if target else len(cell) < 40 and is_price_name(cell)

    files = find_files(data.sources, data.clients)
    grids = (
        read_file(file, expected, encoding=data.encoding, sheet=data.sheet, name=name)
        for file, name in zip(files, short_names([file.as_posix() for file in files]), strict=True)
    )
    if len(files) == 1:
        return next(grids)
    others = f"{len(files) - 1:,} more file{'s' * (len(files) > 2)}"
    return joined(grids, f"{files[0].name} and {others}")


def clients_grid(
    source: pd.DataFrame | Path, known: Callable[[str], bool], encoding: str | None
) -> Grid:
    """The rows to price. `known` tells the names of the table's columns."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, "the clients table")
    return read_file(source, lambda cell: fold(cell) == "name" or known(cell), encoding=encoding)
