"""What is left of a study file that no longer loads, so that its slots fail aloud."""

import tomllib
from pathlib import Path

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.ledger.database import has_ledger
from reportgen.study import Study, make_study

NEEDED_FOR_ALERTS = ("schedule", "email", "smtp")


def salvage(file: Path) -> Study | None:
    """The study's schedule and mail settings, if those are sound and it has been in use."""
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        sound = {table: settings[table] for table in NEEDED_FOR_ALERTS}
        study = make_study(sound | {"data": {"source": file.name}}, folder=file.absolute().parent)
    except OSError, ValueError, KeyError, InputError:
        return None
    study = replace(study, file=file.absolute())
    return study if has_ledger(study.home) else None
