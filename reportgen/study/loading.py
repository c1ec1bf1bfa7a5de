"""Build a validated `Study` from a TOML file, options or keyword arguments."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect as types

from reportgen.errors import InputError, did_you_mean
from reportgen.study.model import Study

# Options by table, as in {"data": {"target": "price"}}. `None` values override nothing.
Overrides = Mapping[str, Any]

_TOML_WORDS = {"str": "text in quotes", "int": "a whole number", "float": "a number"} | {
    "bool": "true or false",
    "array": "a list in [brackets]",
    "object": "a table",
    "date": "a date",
}


def load_study(source: str | Path, overrides: Overrides | None = None) -> Study:
    """Read a study file, or make the default study of a table. `overrides` win over the file."""
    path = Path(source)
    if path.suffix.lower() != ".toml":
        return make_study(_merged({"data": {"source": str(source)}}, overrides or {}))
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = (
            " Write Windows paths in 'single quotes'."
            if re.search("hex|escape", str(error))
            else ""
        )
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from None
    try:
        study = make_study(_merged(settings, overrides or {}), folder=path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return msgspec.structs.replace(study, file=path.absolute())


def make_study(settings: Mapping[str, Any], *, folder: Path | None = None) -> Study:
    """Validate settings laid out like the study file. Relative paths start at `folder`."""
    base = folder or Path.cwd()

    def to_path(_: type, value: object) -> Path:
        if not isinstance(value, str | Path):
            raise TypeError("Expected a path in quotes")
        return base / Path(value).expanduser()

    try:
        if "file" in settings:
            raise InputError('unknown key "file". The table goes in data.source.')
        study = msgspec.convert(settings, Study, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise InputError(_explained(str(error))) from None
    source = study.data.source
    if "://" not in source:
        source = str(to_path(Path, source))
    return msgspec.structs.replace(study, data=msgspec.structs.replace(study.data, source=source))


def revised(study: Study, overrides: Overrides) -> Study:
    """The study with `overrides` on top, checked afresh."""
    settings = msgspec.to_builtins(msgspec.structs.replace(study, file=None), enc_hook=str)
    del settings["file"]
    return msgspec.structs.replace(make_study(_merged(settings, overrides)), file=study.file)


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

    return {key: kind for key, kind in walk(types.type_info(Study), "").items() if key != "file"}


def _choices(kind: types.Type) -> list[object]:
    if isinstance(kind, types.UnionType):
        return [value for option in kind.types for value in _choices(option)]
    if isinstance(kind, types.VarTupleType):
        return _choices(kind.item_type)
    return list(kind.values) if isinstance(kind, types.LiteralType) else []
