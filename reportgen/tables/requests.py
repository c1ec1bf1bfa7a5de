"""The columns that a study names, in the table's own spelling."""

from msgspec import Struct

from reportgen.errors import InputError
from reportgen.study import Study
from reportgen.study.columns import Role
from reportgen.tables.cells import Grid
from reportgen.tables.names import find_column
from reportgen.tables.values.prices import choose_target


class Requests(Struct, frozen=True, kw_only=True):
    """Every name here is a column of the table."""

    target: str
    features: frozenset[str] | None
    exclude: frozenset[str]
    estimates: str | None
    split_by: str | None
    date: str | None
    identify: tuple[str, ...]
    labels: dict[str, str]
    expects: dict[str, str]
    kinds: dict[str, Role]
    formats: dict[str, str]


def resolve_requests(grid: Grid, study: Study) -> Requests:
    """Match the study's names to the table's, and refuse those that contradict each other."""
    data, names, source = study.data, grid.names, grid.source.name

    def find(wanted: str, option: str) -> str:
        return find_column(wanted, names, source=source, option=option)

    estimates = find(data.estimates, "--estimates") if data.estimates else None
    split_by = find(data.split_by, "--split-by") if data.split_by else None
    exclude = frozenset(find(name, "--exclude") for name in data.exclude)
    features = None
    if data.features is not None:
        features = frozenset(find(name, "--features") for name in data.features)
    if data.target is None:
        spoken_for = {estimates, split_by, *exclude, *(features or ())}
        target = choose_target([c for c in grid.columns if c.name not in spoken_for], source)
    else:
        target = find(data.target, "--target")
    for option, named in (
        ("--features", features or ()),
        ("--exclude", exclude),
        ("--estimates", [estimates]),
        ("--split-by", [split_by]),
    ):
        if target in named:
            raise InputError(f'"{target}" is the price, so {option} cannot name it.')
    if features and estimates in features:
        raise InputError(f'"{estimates}" is the valuation to audit, so --features cannot name it.')
    described = {find(key, f"[columns.{key}]"): column for key, column in study.columns.items()}
    return Requests(
        target=target,
        features=features,
        exclude=exclude,
        estimates=estimates,
        split_by=split_by,
        date=find(data.date, "--date") if data.date else None,
        identify=tuple(dict.fromkeys(find(name, "data.identify") for name in data.identify)),
        labels={name: column.label for name, column in described.items() if column.label},
        expects={name: column.expect for name, column in described.items() if column.expect},
        kinds={name: column.kind for name, column in described.items() if column.kind},
        formats={name: column.format for name, column in described.items() if column.format},
    )
