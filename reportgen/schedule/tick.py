"""One tick of one study: take up the slot that is due, and see it through exactly once."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Event

from msgspec import Struct
from msgspec.structs import replace

from reportgen.delivery.alerts import send_alert
from reportgen.delivery.dispatch import deliver
from reportgen.delivery.outcomes import describe, trouble
from reportgen.delivery.settings import check_mail
from reportgen.errors import DeliveryError, InputError, ReportgenError, cause_of
from reportgen.ledger.database import Ledger, open_ledger, run_lock
from reportgen.ledger.records import Run, Slot
from reportgen.ledger.runs import begin_run, finish_run, list_runs, mark_interrupted
from reportgen.ledger.slots import save_slot, start_schedule, unsettled_slots
from reportgen.runs.holding import hold_on
from reportgen.runs.previous import previous_results
from reportgen.runs.running import Start, publish_run, recording_failure, tidy
from reportgen.schedule import slots
from reportgen.schedule.worker import Stopped, WorkerDiedError, produce_apart
from reportgen.staging import check_model_file
from reportgen.study import Study
from reportgen.study.schedule import Schedule

# Minutes before each retry; the last repeats. Half an hour outlasts a restart or greylisting.
RETRY_MINUTES = (1, 5, 25)
# A reboot is not the run's fault and uses up no retry. This many in a row are no accident.
MAX_INTERRUPTIONS = 30
# An alert that cannot be sent is offered again at this pace until it is no longer news.
ALERT_PAUSE, ALERT_PATIENCE = timedelta(minutes=15), timedelta(days=7)


class Listener(Struct, frozen=True, kw_only=True):
    """Where a tick's results, notices and errors go."""

    result: Callable[[str], None]
    notice: Callable[[str], None]
    error: Callable[[str], None]


class Tick(Struct, frozen=True, kw_only=True):
    """What every step of a tick needs. The run lock is held throughout."""

    study: Study
    schedule: Schedule
    ledger: Ledger
    now: datetime
    stop: Event
    tell: Listener
    flaw: InputError | None

    def later(self, pause: timedelta) -> datetime:
        """On the minute, so that a timer that fires a moment early does not miss it."""
        return self.now.replace(second=0, microsecond=0) + pause


def tick(
    study: Study,
    given: datetime | None,
    stop: Event,
    tell: Listener,
    flaw: InputError | None = None,
) -> int:
    """Do what is due, unless another process is at it, and return the exit status.

    With a `flaw`, the study was salvaged from a broken file, and each run fails with that.
    """
    schedule = slots.schedule_of(study)
    with run_lock(study.home, wait=False) as held:
        if not held:
            return 0
        with open_ledger(study.home) as ledger:
            now = slots.moment_for(schedule, given)
            agenda = slots.agenda_for(ledger, schedule, now)
            this = Tick(
                study=study,
                schedule=schedule,
                ledger=ledger,
                now=now.time,
                stop=stop,
                tell=tell,
                flaw=flaw,
            )
            return _follow(this, agenda) if agenda else 0


def _follow(this: Tick, agenda: slots.Agenda) -> int:
    mark_interrupted(this.ledger)
    statuses = [0]
    if agenda.start:
        start_schedule(this.ledger, slots.rule_of(this.schedule), this.now)
        first = slots.in_words(next(slots.slots_after(this.schedule, this.now)), this.schedule)
        this.tell.result(f"The schedule has started. Its first run is on {first}.")
    if agenda.new:
        for slot in unsettled_slots(this.ledger):
            if slot.state == "open" and slot.time < agenda.new:
                _give_up(this, slot, slot.cause or "it was interrupted until the next slot came.")
        save_slot(this.ledger, Slot(time=agenda.new, next_try=agenda.new))
    try:
        for slot in unsettled_slots(this.ledger):
            if slot.state == "open" and slot.next_try <= this.now:
                statuses.append(_attempt(this, slot))
        statuses.append(_send_alerts(this))
    except Stopped:
        mark_interrupted(this.ledger)
        this.tell.notice("Stopped. The next tick takes the run up again.")
    tidy(this.ledger, this.study)
    return max(statuses)


def _attempt(this: Tick, slot: Slot) -> int:
    if slot.attempts - slot.failures >= MAX_INTERRUPTIONS:
        _give_up(this, slot, f"it was interrupted {MAX_INTERRUPTIONS} times.")
        return 1
    slot = save_slot(this.ledger, replace(slot, attempts=slot.attempts + 1))
    try:
        fault, worth_retrying = _run_and_mail(this, slot)
    except this.ledger.Error:
        raise
    except Exception as error:
        fault = error if isinstance(error, ReportgenError) else ReportgenError(cause_of(error))
        worth_retrying = True
    if fault is None:
        save_slot(this.ledger, replace(slot, state="done", cause=None))
        return 0
    slot = replace(slot, failures=slot.failures + 1, cause=str(fault))
    if worth_retrying and slot.failures <= this.schedule.retries:
        minutes = RETRY_MINUTES[min(slot.failures, len(RETRY_MINUTES)) - 1]
        pause = timedelta(minutes=0 if isinstance(fault, WorkerDiedError) else minutes)
        slot = save_slot(this.ledger, replace(slot, next_try=this.later(pause)))
        again = slots.in_words(slot.next_try, this.schedule)
        this.tell.error(f"{fault}\nIt will be tried again from {again}.")
    else:
        _give_up(this, slot, str(fault))
    return fault.exit_status


def _run_and_mail(this: Tick, slot: Slot) -> tuple[ReportgenError | None, bool]:
    """Do what is left of a slot. Returns what fell short, and whether trying again may help."""
    runs = list_runs(this.ledger, this.study.home, slot=slot.time)
    run = next((run for run in runs if run.outcome == "done"), None) or _run(this, slot)
    faults, worth_retrying = [run.error] if run.error else [], bool(run.error)
    if held := hold_on(this.ledger, this.study, run):
        faults.append(str(held))
    if this.study.email and this.study.email.has_readers:
        dispatch = deliver(this.study, this.ledger, run, reach="due", stop=this.stop)
        for line in describe(dispatch):
            this.tell.result(line)
        if this.stop.is_set():
            raise Stopped
        faults += filter(None, [trouble(dispatch)])
        worth_retrying |= any(d.outcome == "deferred" for d in dispatch.standing)
    if not faults:
        return None, False
    return (ReportgenError if run.error else DeliveryError)("\n".join(faults)), worth_retrying


def _run(this: Tick, slot: Slot) -> Run:
    start = Start()
    number = begin_run(this.ledger, start.time, slot.time)
    with recording_failure(this.ledger, this.study, number, start):
        if this.flaw:
            raise this.flaw
        if this.study.email and this.study.email.has_readers:
            check_mail(this.study)
        if this.study.model.file:
            check_model_file(this.study.model.file)
        previous = previous_results(this.ledger, this.study, slot.time)
        production = produce_apart(
            this.study, previous, minutes=this.schedule.timeout_minutes, stop=this.stop
        )
        published = publish_run(this.ledger, this.study, number, production, previous, start)
    for notice in dict.fromkeys(n for edition in production.editions for n in edition.notices):
        this.tell.notice(notice)
    this.tell.result(f"Wrote {published.folder} for {slots.in_words(slot.time, this.schedule)}.")
    if published.model:
        this.tell.result(f"Saved the model as {published.model}.")
    assert published.run is not None
    return published.run


def _give_up(this: Tick, slot: Slot, cause: str) -> None:
    if not list_runs(this.ledger, this.study.home, slot=slot.time):
        # Killed before it recorded a run. The history and the alert both need one.
        number = begin_run(this.ledger, Start().time, slot.time)
        finish_run(this.ledger, number, "interrupted", None)
    save_slot(this.ledger, replace(slot, state="alerting", cause=cause, next_try=this.now))
    this.tell.error(f"gave up on {slots.in_words(slot.time, this.schedule)}: {cause}")


def _send_alerts(this: Tick) -> int:
    status, unreachable = 0, False
    for slot in unsettled_slots(this.ledger):
        if slot.state != "alerting" or slot.next_try > this.now or this.stop.is_set():
            continue
        if not unreachable:
            when = slots.in_words(slot.time, this.schedule)
            (run,) = list_runs(this.ledger, this.study.home, slot=slot.time, limit=1)
            dispatch = send_alert(
                this.study,
                this.ledger,
                run,
                this.stop,
                cause=slot.cause or "",
                when=when,
                attempts=slot.attempts,
            )
            if problem := trouble(dispatch):
                this.tell.error(f"on_failure: {problem}")
                status = ReportgenError.exit_status
            unreachable = any(d.outcome == "deferred" for d in dispatch.standing)
            if not unreachable or this.now - slot.time > ALERT_PATIENCE:
                save_slot(this.ledger, replace(slot, state="failed"))
                continue
        save_slot(this.ledger, replace(slot, next_try=this.later(ALERT_PAUSE)))
    return status
