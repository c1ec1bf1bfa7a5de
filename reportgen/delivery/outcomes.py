"""Record what becomes of a message, and put it into words for the terminal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from reportgen.ledger.database import Ledger
from reportgen.ledger.deliveries import record_deliveries
from reportgen.ledger.records import Delivery, Kind, Outcome

UNKNOWN_ADVICE = (
    "A mail marked unknown may have arrived, so it is not sent again unasked. "
    "`reportgen send --again` sends it to everyone."
)


class Dispatch(Struct, frozen=True, kw_only=True):
    """Where each recipient stands: by this command's doing, or since `earlier`."""

    new: tuple[Delivery, ...] = ()
    earlier: tuple[Delivery, ...] = ()

    @property
    def standing(self) -> tuple[Delivery, ...]:
        """One outcome for each recipient of each edition."""
        return self.new + self.earlier


class Receipts:
    """Writes one message's outcomes to the ledger as they come, and keeps the last of each."""

    def __init__(
        self, ledger: Ledger, run: int, market: str | None = None, kind: Kind = "report"
    ) -> None:
        self.ledger, self.run, self.market, self.kind = ledger, run, market, kind
        self.message_id: str | None = None
        self.last: dict[str, Delivery] = {}

    def __call__(self, addresses: Sequence[str], outcome: Outcome, detail: str) -> None:
        """Record one outcome for these addresses."""
        deliveries = [
            Delivery(
                kind=self.kind,
                market=self.market,
                address=address,
                outcome=outcome,
                detail=detail,
                time=datetime.now(UTC),
                message_id=self.message_id,
            )
            for address in addresses
        ]
        record_deliveries(self.ledger, self.run, deliveries)
        self.last |= {delivery.address: delivery for delivery in deliveries}


def describe(dispatch: Dispatch) -> list[str]:
    """What went well, a line for each kind of outcome."""
    lines = [
        f"Sent to {people}." if outcome == "sent" else f"Skipped {people}: {detail}."
        for outcome, detail, people in _grouped(d for d in dispatch.new if d.fine)
    ]
    served = _grouped(d for d in dispatch.earlier if d.outcome == "sent")
    return lines + [f"Already sent to {people}." for _, _, people in served]


def trouble(dispatch: Dispatch) -> str | None:
    """Who lacks the mail and why, or nothing if nobody does."""
    groups = _grouped(delivery for delivery in dispatch.standing if not delivery.fine)
    if not groups:
        return None
    lines = [f"  {people}: {outcome}, {detail}" for outcome, detail, people in groups]
    advice = [UNKNOWN_ADVICE] if any(outcome == "unknown" for outcome, _, _ in groups) else []
    return "\n".join(["the mail did not reach everyone.", *lines, *advice])


def _grouped(deliveries: Iterable[Delivery]) -> list[tuple[Outcome, str, str]]:
    people: defaultdict[tuple[Outcome, str], list[str]] = defaultdict(list)
    for d in deliveries:
        name = d.address if d.market is None else f"{d.address} ({d.market})"
        people[d.outcome, "" if d.outcome == "sent" else d.detail].append(name)
    return [(outcome, detail, ", ".join(names)) for (outcome, detail), names in people.items()]
