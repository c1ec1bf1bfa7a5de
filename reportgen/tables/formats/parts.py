"""An export in several files: which files they are, and their rows as one table."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.results.data import Source
from reportgen.study.data import split_pattern
from reportgen.tables.cells import Cells, Grid, as_text, encode, recoded
from reportgen.tables.limits import check_bytes, check_shape
from reportgen.tables.names import fold, listed, quoted

_TABLE = re.compile(
    r"(?i)\.(csv|tsv|tab|txt|dat|psv|xls[xmb]?|ods|parquet|jsonl?|ndjson|dta|gz|zip)$"
)
_UNNAMED = r"Column \d+$"
# Hidden files, the lock files of open workbooks, documents, and what a report leaves behind.
_NOT_TABLE = re.compile(
    r"(?i)^__MACOSX/|(^|/)(\.|~\$|readme|licen[cs]e|(predictions\.csv|results\.json)$)[^/]*$"
    r"|/$|\.(pdf|md|docx?|html?|toml)$"
)


def table_names(names: Iterable[str]) -> list[str]:
    """Those of a folder's or a zip's files that hold tables, with "2.csv" before "10.csv"."""
    names = [name for name in names if not _NOT_TABLE.search(name)]
    names = [name for name in names if _TABLE.search(name)] or names
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name.casefold()))


def find_files(sources: Sequence[str], clients: Path | None) -> list[Path]:
    """The files that paths, folders and patterns stand for. A clients file is not among them."""
    files = []
    for source in sources:
        folder, pattern = split_pattern(source)
        try:
            if not pattern and not folder.is_dir():
                files.append(folder)
                continue
            paths = folder.glob(pattern) if pattern else folder.iterdir()
            spared = clients.resolve() if clients else None
            paths = (path for path in paths if path.is_file() and path.resolve() != spared)
            names = table_names(path.relative_to(folder).as_posix() for path in paths)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {source}: {getattr(error, 'strerror', error)}") from None
        if not names and pattern:
            raise InputError(
                f"cannot read {source}: no such file, and no table fits it as a pattern."
            )
        if not names:
            raise InputError(
                f"the folder {source} holds no table. For its subfolders, give a pattern in "
                f'quotes, such as "{folder.name}/*/*.csv".'
            )
        files += [folder / name for name in names]
    check_bytes(Path(sources[0]).name, sum(file.stat().st_size for file in files if file.is_file()))
    return files


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell them all apart."""
    parts = [PurePosixPath(path).parts for path in paths]
    depths = range(1, max(map(len, parts)) + 1)
    depth = next((n for n in depths if len({p[-n:] for p in parts}) == len(set(parts))), 1)
    return ["/".join(part[-depth:]) for part in parts]


def joined(parts: Iterable[Grid], name: str, sha256: str | None = None) -> Grid:
    """The rows of all parts, under the columns of the first."""
    grids: list[Grid] = []
    columns: dict[str, list[Cells]] = {}
    seen: dict[str, str] = {}
    runs, short, rows = [], [], 0
    for grid in parts:
        count, own = len(grid.columns[0].codes) if grid.columns else 0, grid.source
        if count and own.sha256 in seen:
            raise InputError(
                f"{quoted(seen[own.sha256])} and {quoted(own.name)} are the same table, and its "
                "rows would count twice. Leave one out."
            )
        seen[own.sha256] = own.name
        for key, cells in _matched(grid, grids[0] if grids else grid).items():
            columns.setdefault(key, []).append(cells)
        grids.append(grid)
        runs += [(rows + start, file, row) for start, file, row in grid.origins.runs]
        short += [rows + row for row in grid.short]
        rows += count
        check_shape(name, rows=rows, columns=len(columns))
    source = Source(
        name=name,
        sha256=sha256 or hashlib.sha256("".join(seen).encode()).hexdigest(),
        encoding=_encoding([grid.source.encoding for grid in grids]),
        sheet=grids[0].source.sheet,
    )
    whole = grids[0].columns if len(grids) == 1 else [*map(_stacked, columns.values())]
    return Grid(source, whole, [row for grid in grids for row in grid.ragged], short, runs)


def _encoding(found: Sequence[str | None]) -> str | None:
    """The parts' encoding, if they agree on one."""
    stated = set(found) - {None, "ascii"} or set(found) - {None}
    return stated.pop() if len(stated) == 1 else None


def _matched(grid: Grid, first: Grid) -> dict[str, Cells]:
    """A part's columns, by the names that they have in the first part."""
    own, wanted = _by_key(grid), _by_key(first)
    faults = [
        f"{verb} {listed(names)}"
        for verb, names in (
            ("lacks", [cells.name for key, cells in wanted.items() if key not in own]),
            ("adds", [cells.name for key, cells in own.items() if key not in wanted]),
        )
        if names
    ]
    if faults:
        raise InputError(
            f"{quoted(grid.source.name)} does not have the columns of {quoted(first.source.name)}: "
            f"it {' and '.join(faults)}. Give every file the same columns, or name only the files "
            "that belong together."
        )
    return {cells.name: own[key] for key, cells in wanted.items()}


def _by_key(grid: Grid) -> dict[str, Cells]:
    keyed: dict[str, Cells] = {}
    for cells in grid.columns:
        # A separator at the end of each line makes a column of nothing.
        if not len(cells.distinct) and cells is grid.columns[-1] and re.match(_UNNAMED, cells.name):
            continue
        key = fold(cells.name)
        keyed[cells.name + "\0" if key in keyed else key] = cells
    return keyed


def _stacked(parts: list[Cells]) -> Cells:
    filled = [cells for cells in parts if len(cells.distinct)] or parts
    numbers = all(cells.all_numbers for cells in filled)
    if numbers:
        alike = len({cells.distinct.type for cells in filled}) == 1
        values = [
            c.distinct if alike else c.distinct.cast(pa.float64(), safe=False) for c in filled
        ]
    else:
        values = [_spelled(cells) for cells in filled]
    merged, distinct = encode(pa.concat_arrays(values))
    stored, codes, start = np.full(len(distinct), np.nan), [], 0
    for cells in parts:
        places = merged[start : start + len(cells.distinct)]
        codes.append(recoded(cells.codes, places))
        if cells.stored is not None:
            stored[places] = np.fmax(stored[places], cells.stored)
        start += len(places)
    known = stored if numbers or np.isfinite(stored).any() else None
    pointed = any(cells.pointed for cells in parts)
    return Cells(parts[0].name, np.concatenate(codes), distinct, known, pointed)


def _spelled(cells: Cells) -> pa.Array:
    if not cells.all_numbers:
        return cells.text
    return pa.array(map(as_text, cells.distinct.to_pylist()), pa.large_string())
