"""The Python API."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from warnings import warn

from msgspec.structs import replace
lazy import pandas as pd

from reportgen.editions import FILE_NAMES, PREDICTIONS, RESULTS, Edition
from reportgen.errors import InputError, PdfUnavailableError, did_you_mean
from reportgen.processes import cores, few_collections
from reportgen.render.standby import drawn, expecting_report
from reportgen.results import Overview, Results, from_json
from reportgen.results.storage import listed
from reportgen.runs import single
from reportgen.runs.branding import presentation_of
from reportgen.runs.publishing import check_folder, publish
from reportgen.runs.sheets import draw_sheets, with_sheets
from reportgen.study import Study, load_study
from reportgen.study.data import Data
from reportgen.study.loading import revised
from reportgen.study.report import Report
lazy from reportgen.pricing.models.registry import RESERVED
lazy from reportgen.pricing.pricer import Pricer
lazy from reportgen.pricing.saved import MarketPricers, load
lazy from reportgen.tables import read_table

type Source = pd.DataFrame | str | Path | Sequence[str | Path] | Study

# The clients of `analyze` that get reasons and comparables. `Pricer.explain` has no such limit.
EXPLAINED = 1000


@few_collections()
def analyze(
    source: Source,
    *,
    target: str | None = None,
    clients: pd.DataFrame | str | Path | None = None,
    features: Sequence[str] | None = None,
    models: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Results:
    """Study a DataFrame, a table's path or those of its parts, a study file or a `Study`.

    `models` enters scikit-learn regressors in the comparison, by name. `settings` are keys of the
    study's `[data]` table, or its other tables as dicts: `analysis={"seed": 3}`.
    """
    usual = Report()
    with expecting_report((usual.colour, usual.paper), spare_core=(jobs or cores()) > 1):
        return _studied(source, target, clients, features, models, jobs, settings, keep=False)[0]


@few_collections()
def fit(
    source: Source,
    *,
    target: str | None = None,
    clients: pd.DataFrame | str | Path | None = None,
    features: Sequence[str] | None = None,
    models: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Pricer:
    """Choose, test and fit the pricer that a report would use. It takes what `analyze` takes."""
    pricer = _studied(source, target, clients, features, models, jobs, settings, keep=True)[1]
    assert pricer is not None
    return pricer


def load_pricer(path: str | Path) -> Pricer | MarketPricers:
    """Read a model file. That of a split study sends each row to its own market."""
    return load(Path(path).expanduser())


def _studied(
    source: Source,
    target: str | None,
    clients: pd.DataFrame | str | Path | None,
    features: Sequence[str] | None,
    models: Mapping[str, Any] | None,
    jobs: int | None,
    settings: Mapping[str, Any],
    *,
    keep: bool,
) -> tuple[Results, Pricer | None]:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}")
    if not isinstance(models or {}, Mapping) or not all(isinstance(n, str) for n in models or ()):
        raise InputError('models must be a dict by name, as in {"forest": RandomForestRegressor()}')
    if taken := set(models or ()) & set(RESERVED):
        raise InputError(f'models: "{min(taken)}" names a built-in model. Choose another name.')
    frame = source if isinstance(source, pd.DataFrame) else None
    client_frame = clients if isinstance(clients, pd.DataFrame) else None
    if clients is not None and not isinstance(clients, pd.DataFrame | str | Path):
        raise InputError(f"clients must be a DataFrame or a path, not {type(clients).__name__}")
    data = {
        "target": target,
        "features": features,
        "clients": Path(clients).absolute() if isinstance(clients, str | Path) else None,
    }
    study = _study(source if frame is None else "DataFrame", _overrides(data, settings))
    if study.data.split_by:
        raise InputError("analyze studies one market at a time. For all, use: reportgen run")
    presentation = presentation_of(study)
    table = read_table(study, frame=frame, clients=client_frame)
    return single.results_of(
        table,
        study,
        presentation,
        jobs=jobs or cores(),
        progress=lambda stage: None,
        guide=single.guide_of(table, study),
        models=models,
        detailed=EXPLAINED,
        keep=keep,
    )


@few_collections()
def write_report(
    results: Results | Overview,
    folder: str | Path,
    *,
    formats: Collection[str] = ("html", "pdf"),
    sheets: bool = False,
) -> list[Path]:
    """Write the report, `results.json`, any `predictions.csv` and sheets; return the paths."""
    edition = write_edition(results, Path(folder), formats, sheets=sheets)
    for notice in edition.notices:
        warn(notice, stacklevel=2)
    if edition.pdf_unavailable:
        raise PdfUnavailableError(edition.pdf_unavailable)
    return [Path(folder) / name for name in edition.files]


def load_results(path: str | Path) -> Results | Overview:
    """Read a `results.json`, or the one in a folder."""
    file = Path(path, RESULTS) if Path(path).is_dir() else Path(path)
    try:
        return from_json(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def write_edition(
    results: Results | Overview,
    folder: Path,
    formats: Collection[str],
    origin: Path | None = None,
    *,
    sheets: bool = False,
) -> Edition:
    """Draw and publish results. Drawn again in their own folder, they remove nothing.

    Results that were read from the folder `origin` bring its `predictions.csv` along, as they
    may list too few clients to write it.
    """
    if isinstance(formats, str) or not formats or set(formats) - {"html", "pdf"}:
        raise InputError(f'formats must be a list of "html" and "pdf", not {formats!r}')
    check_folder(folder)
    edition = single.edition_of(results, partial(drawn, formats=formats))
    if origin and results.client_count and (origin / PREDICTIONS).is_file():
        kept = {PREDICTIONS: (origin / PREDICTIONS).read_bytes()}
        edition = replace(edition, files=kept | edition.files)
    if sheets and isinstance(results, Results):
        edition = with_sheets(edition, draw_sheets([results]))
    publish(edition.files, folder, leave=FILE_NAMES if _holds(folder, results) else ())
    return edition


def _holds(folder: Path, results: Results | Overview) -> bool:
    try:
        there = load_results(folder / RESULTS)
    except InputError:
        return False
    stored = listed(results) if isinstance(results, Results) else results
    return replace(there, presentation=results.presentation) == stored


def _overrides(data: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    overrides: dict[str, Any] = {"data": data}
    tables = set(Study.__struct_fields__) - {"data", "file"}
    for key, value in settings.items():
        if key not in tables and key not in Data.__struct_fields__:
            hint = did_you_mean(key, [*tables, *Data.__struct_fields__])
            raise InputError(f'unknown setting "{key}".{hint}')
        (overrides if key in tables else data)[key] = value
    return {key: _plain(value) for key, value in overrides.items()}


def _plain(value: Any) -> Any:
    """NumPy's and pandas's numbers and lists as Python's own."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _study(source: object, overrides: Mapping[str, Any]) -> Study:
    if isinstance(source, Study):
        return revised(source, overrides)
    if isinstance(source, str | Path | list | tuple):
        return load_study(source, overrides)
    raise InputError(f"source must be a DataFrame, a path or a Study, not {type(source).__name__}")
