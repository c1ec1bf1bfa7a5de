"""The instants that a schedule names, in UTC, and whether a tick has anything to do."""

from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cronsim import CronSim
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.ledger.database import Ledger, has_ledger, open_ledger
from reportgen.ledger.records import Slot
from reportgen.ledger.slots import last_slot, schedule_start, unsettled_slots
from reportgen.study import Study
from reportgen.study.schedule import Schedule


class Moment(Struct, frozen=True):
    """The time of a tick: the clock's, or one given with --now."""

    time: datetime
    given: bool = False


class Agenda(Struct, frozen=True, kw_only=True):
    """What a tick has to do: record the start, take up a new slot, go on with earlier ones."""

    start: bool = False
    new: datetime | None = None
    waiting: tuple[Slot, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.start or self.new or self.waiting)


def schedule_of(study: Study) -> Schedule:
    """The study's schedule, which it must have."""
    if study.file is None:
        raise InputError("a schedule needs a study file (.toml). `reportgen init` writes one.")
    if study.schedule is None:
        raise InputError(
            f'{study.file} has no [schedule]. Add one with, say, cron = "0 8 * * 1" and '
            'timezone = "America/New_York".'
        )
    return study.schedule


def moment_for(schedule: Schedule, given: datetime | None) -> Moment:
    """The present, or the given time. One without an offset is on the schedule's clock."""
    if given is None:
        return Moment(datetime.now(UTC))
    return Moment(given.replace(tzinfo=given.tzinfo or schedule.zone).astimezone(UTC), given=True)


def rule_of(schedule: Schedule) -> str:
    """What makes it this schedule and not a new one."""
    return f"{schedule.expression} {schedule.timezone}"


def slots_after(schedule: Schedule, moment: datetime) -> Iterator[datetime]:
    """The slots later than `moment`, in order."""
    for local in CronSim(schedule.expression, moment.astimezone(schedule.zone)):
        # In the repeated hour cronsim can name a past instant, which only shows in UTC.
        if (slot := local.astimezone(UTC)) > moment:
            yield (moment := slot)


def latest_slot(schedule: Schedule, after: datetime, until: datetime) -> datetime | None:
    """The last slot later than `after` and not later than `until`."""
    # Looking back in widening steps spares walking through every minute of a long outage.
    for reach in (timedelta(hours=2), timedelta(days=32), until - after):
        passed: deque[datetime] = deque(maxlen=1)
        for slot in slots_after(schedule, max(after, until - reach)):
            if slot > until:
                break
            passed.append(slot)
        if passed:
            return passed[0]
    return None


def agenda_for(ledger: Ledger, schedule: Schedule, now: Moment) -> Agenda:
    """Decide what is due. A trial with --now in the future does not hold up the real clock."""
    waiting = tuple(slot for slot in unsettled_slots(ledger) if slot.next_try <= now.time)
    start = schedule_start(ledger, rule_of(schedule))
    if start is None or (start > now.time and not now.given):
        return Agenda(start=True, waiting=waiting)
    last = last_slot(ledger, until=None if now.given else now.time)
    return Agenda(new=latest_slot(schedule, max(start, last or start), now.time), waiting=waiting)


def is_idle(study: Study, given: datetime | None) -> bool:
    """Whether a tick would do nothing. It takes no lock and writes nothing."""
    schedule = schedule_of(study)
    if not has_ledger(study.home):
        return False
    with open_ledger(study.home) as ledger:
        return not agenda_for(ledger, schedule, moment_for(schedule, given))


def in_words(slot: datetime, schedule: Schedule) -> str:
    """A slot on the schedule's own clock: Monday 4 January 2027 at 08:00 EST."""
    local = slot.astimezone(schedule.zone)
    return f"{local:%A} {local.day} {local:%B %Y at %H:%M %Z}"


def rule_in_words(schedule: Schedule) -> str:
    """The schedule as a whole: At 08:00 on Monday (America/New_York)."""
    return f"{CronSim(schedule.expression, datetime.now(UTC)).explain()} ({schedule.timezone})"
