"""To and from `results.json`."""

import msgspec
from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.results.answers.answering import answered
from reportgen.results.clients import LISTED
from reportgen.results.overview import Overview
from reportgen.results.report import SCHEMA, Results


class _Stamp(msgspec.Struct):
    schema: int


def listed(results: Results) -> Results:
    """The results as `results.json` and the report hold them: with the first clients only."""
    return replace(results, clients=results.clients[:LISTED])


def to_json(results: Results | Overview) -> bytes:
    """Write strict JSON."""
    stored = listed(results) if isinstance(results, Results) else results
    return msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"


def from_json(raw: bytes) -> Results | Overview:
    """Read what `to_json` wrote, in this release or an earlier one."""
    try:
        schema = msgspec.json.decode(raw, type=_Stamp).schema
        if schema > SCHEMA:
            raise InputError(
                f"these results have format {schema} and this release reads up to {SCHEMA}. "
                "Upgrade reportgen."
            )
        fields = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
        # Answers follow from the figures, and each release words cases of its own.
        fields.pop("answers", None)
        figures = msgspec.json.encode(fields)
        results: Results | Overview = msgspec.json.decode(figures, type=Results | Overview)
    except msgspec.MsgspecError as error:
        raise InputError(f"not a results.json of reportgen: {error}") from None
    return answered(results) if isinstance(results, Results) else results
