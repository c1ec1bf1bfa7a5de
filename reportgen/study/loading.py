"""Build a validated `Study` from a TOML file, options or keyword arguments."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect as types
from msgspec.structs import replace

from reportgen.errors import InputError, did_you_mean
from reportgen.study.data import unreadable
from reportgen.study.model import Study

# Options by table, as in {"data": {"target": "price"}}. `None` values override nothing.
Overrides = Mapping[str, Any]

_BACKSLASHES = " Write Windows paths in 'single quotes', or with / for each backslash."
_TOML_WORDS = {"str": "text in quotes", "int": "a whole number", "float": "a number"} | {
    "bool": "true or false",
    "array": "a list in [brackets]",
    "object": "a table",
    "date": "a date",
}


def load_study(
    source: str | Path | Sequence[str | Path], overrides: Overrides | None = None
) -> Study:
    """Read a study file, or make the default study of a table. `overrides` win over the file."""
    if not isinstance(source, str | Path) or Path(source).suffix.lower() != ".toml":
        return make_study(_merged({"data": {"source": source}}, overrides or {}))
    path = Path(source)
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text)
    except OSError as error:
        raise InputError(unreadable(path, error)) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None
    try:
        study = make_study(_merged(settings, overrides or {}), folder=path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return replace(study, file=path.absolute())


def make_study(settings: Mapping[str, Any], *, folder: Path | None = None) -> Study:
    """Validate settings laid out like the study file. Relative paths start at `folder`."""
    base = folder or Path.cwd()

    def to_path(_: type, value: object) -> Path:
        if not isinstance(value, str | Path):
            raise TypeError("Expected a path in quotes")
        path = base / Path(value).expanduser()
        # In double quotes, the "\t" and "\n" of "C:\temp\new.csv" are a tab and a line break.
        if re.search(r"[\x00-\x1f]", str(value)) and not os.path.lexists(path):
            raise ValueError(f"a backslash has changed the path to {str(value)!r}.{_BACKSLASHES}")
        return path

    if "file" in settings:
        raise InputError('unknown key "file". The table goes in data.source.')
    try:
        study = msgspec.convert(_with_dates(_with_sources(settings)), Study, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise InputError(_explained(str(error))) from None
    try:
        first, *others = (s if "://" in s else str(to_path(Path, s)) for s in study.data.sources)
    except ValueError as error:
        raise InputError(f"data.source: {error}") from None
    data = replace(study.data, source=first, other_sources=tuple(others))
    return replace(study, data=data)


def revised(study: Study, overrides: Overrides) -> Study:
    """The study with `overrides` on top, checked afresh."""
    settings = msgspec.to_builtins(replace(study, file=None), enc_hook=str)
    del settings["file"], settings["data"]["other_sources"]
    settings["data"]["source"] = study.data.sources
    return replace(make_study(_merged(settings, overrides)), file=study.file)


def _hint(text: str, error: str) -> str:
    """The likely cause of a syntax error, from the line that it is on."""
    at = re.search(r"at line (\d+)", error)
    line = text.rstrip().split("\n")[int(at[1]) - 1 if at else -1 :][:1]
    if re.search(r"[“”„‘’‚«»]", "".join(line)):
        return ' The line has curly ("smart") quotes. Type straight ones, in a plain text editor.'
    return _BACKSLASHES if "\\" in "".join(line) else ""


def _with_sources(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings with a list under `data.source` as its first entry and the others."""
    data = settings.get("data")
    if not isinstance(data, Mapping):
        return settings
    if "other_sources" in data:
        raise InputError('unknown key "data.other_sources". Give data.source a list.')
    given = data.get("source")
    if not isinstance(given, list | tuple | Path):
        return settings
    entries = [given] if isinstance(given, Path) else given
    if not entries or not all(isinstance(entry, str | Path) for entry in entries):
        raise InputError("data.source must be a path, or a list of paths.")
    first, *others = sources = [str(entry) for entry in entries]
    if others and any("://" in entry or entry.lower().endswith(".toml") for entry in sources):
        raise InputError("only a table's files can be given together, not a study or a database.")
    return {**settings, "data": {**data, "source": first, "other_sources": others}}


def _with_dates(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings with each date, however it was given, as the study holds it."""
    dated = dict(settings)
    for table, key, other in (("analysis", "as_of", '"today"'), ("context", "collected", "a year")):
        section = settings.get(table)
        if not isinstance(section, Mapping) or (value := section.get(key)) is None:
            continue
        text = str(value).strip().lower()
        if key == "collected" and re.fullmatch(r"\d{4}", text):
            value = int(text)
        elif key == "as_of" and text == "today":
            value = text
        else:
            try:
                day = datetime.fromisoformat(text.upper().replace("/", "-")).date()
            except ValueError:
                raise InputError(
                    f"{table}.{key} (--{key.replace('_', '-')}) must be {other} or a date written "
                    f'like 2026-03-31, not "{value}".'
                ) from None
            value = day.isoformat()
        dated[table] = {**section, key: value}
    return dated


def _merged(settings: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    merged = dict(settings)
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            if isinstance(inner := merged.get(key) or {}, Mapping):
                merged[key] = _merged(inner, value)
        elif value is not None:
            merged[key] = value
    return merged


def _explained(message: str) -> str:
    """Reword msgspec's complaint in the terms of the study file."""
    problem, _, location = message.partition(" - at `$")
    key = location.strip("`.").replace("[...]", ".NAME")
    prefix = f"{key}." if key else ""
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        name, known = found[1], study_keys()
        siblings = [k.removeprefix(prefix) for k in known if k.rpartition(".")[0] == key]
        elsewhere = next((k for k in known if k.rpartition(".")[2] == name), None)
        hint = f' Did you mean "{elsewhere}"?' if elsewhere else did_you_mean(name, siblings)
        return f'unknown key "{prefix}{name}".{hint or " Known here: " + ", ".join(siblings)}'
    if found := re.fullmatch(r"Object missing required field `(.*)`", problem):
        name = "data.source" if prefix + found[1] == "data" else prefix + found[1]
        return f"{name} is required."
    if found := re.fullmatch(r"Invalid enum value (.*)", problem):
        choices = " or ".join(f'"{value}"' for value in _choices(study_keys()[key.split("[")[0]]))
        return f"{key} must be {choices}, not {found[1]}."
    problem = re.sub(
        r"`([a-z |]+)`",
        lambda m: " or ".join(_TOML_WORDS.get(w, w) for w in m[1].split(" | ") if w != "null"),
        problem.replace("Expected", "expected", 1),
    )
    return f"{key}: {problem}" if key else problem


def study_keys() -> dict[str, types.Type]:
    """Every table and key of the study file, by its dotted name."""

    def walk(kind: types.Type, name: str) -> dict[str, types.Type]:
        if isinstance(kind, types.UnionType):
            return {k: v for option in kind.types for k, v in walk(option, name).items()}
        if isinstance(kind, types.DictType):
            return walk(kind.value_type, f"{name}.NAME")
        found: dict[str, types.Type] = {}
        for field in kind.fields if isinstance(kind, types.StructType) else ():
            key = f"{name}.{field.encode_name}".removeprefix(".")
            found |= {key: field.type} | walk(field.type, key)
        return found

    keys = walk(types.type_info(Study), "")
    return {key: kind for key, kind in keys.items() if key not in ("file", "data.other_sources")}


def _choices(kind: types.Type) -> list[object]:
    if isinstance(kind, types.UnionType):
        return [value for option in kind.types for value in _choices(option)]
    if isinstance(kind, types.VarTupleType):
        return _choices(kind.item_type)
    return list(kind.values) if isinstance(kind, types.LiteralType) else []
