"""The part of the results that travels with a pricer."""

import msgspec
from msgspec.structs import replace

from reportgen.results import Results
from reportgen.results.checks import Check


def card_of(r: Results) -> msgspec.Raw:
    """The results as JSON, without the clients and without any column that was left out."""
    used = {*(feature.name for feature in r.data.features), *r.data.texts, *r.ratios.spans}

    def bare(check: Check) -> Check:
        return replace(check, columns=tuple(name for name in check.columns if name in used))

    doubts = tuple(d if d.column in used else replace(d, column="") for d in r.data.doubts)
    nameless = tuple(replace(item, name=None) for item in r.steadiness.items)
    card = replace(
        r,
        data=replace(r.data, excluded=(), doubts=doubts, item_column=None),
        checks=tuple(map(bare, r.checks)),
        findings=tuple(map(bare, r.findings)),
        estimates=None,
        client_count=0,
        client_summary=None,
        clients=(),
        steadiness=replace(r.steadiness, items=nameless),
        answers=None,
    )
    return msgspec.Raw(msgspec.json.encode(card))
