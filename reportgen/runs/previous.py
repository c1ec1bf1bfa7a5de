"""What a new run is set against: the report that its readers last got."""

from datetime import datetime
from functools import cache

from msgspec.structs import replace

from reportgen.editions import Baseline, Previous, market_key
from reportgen.ledger import baselines
from reportgen.ledger.database import Ledger
from reportgen.results import Results, compare
from reportgen.results.comparison import alarm_of
from reportgen.study import Study
lazy from reportgen.runs.turnover import Marks, turnover_of
lazy from reportgen.tables.table import Table


def previous_results(ledger: Ledger, study: Study, slot: datetime | None = None) -> Previous:
    """Each edition's baseline for a run by hand, or for an attempt at `slot`."""
    lists = study.email.lists if study.email else set()
    read = cache(lambda run, market: baselines.stored(ledger, run, market))
    return {
        key: Baseline(
            told=read(told.run, told.market) if told else None,
            marks=baselines.marks_of(ledger, told.run, told.market) if told else None,
            sound=read(sound.run, sound.market),
        )
        for key, (told, sound) in baselines.choose(ledger, lists, slot).items()
    }


def baseline_of(study: Study, previous: Previous, market: str | None) -> Baseline | None:
    """One edition's baseline: empty on a first run, and none for a table without a study file."""
    return previous.get(market_key(market), Baseline()) if study.file else None


def with_changes(results: Results, table: Table, baseline: Baseline) -> tuple[Results, bytes]:
    """The results with what changed, and the marks by which the next run will know the rows."""
    marks, alarm = Marks.of(table), alarm_of(baseline.sound, results)
    # Those who have had no report yet are told of no earlier one, unless to warn them.
    earlier = baseline.told or (baseline.sound if alarm else None)
    if isinstance(earlier, Results):
        turnover = turnover_of(table, marks, results, earlier, baseline.marks)
        changes = replace(compare(earlier, results, turnover), alarm=alarm)
        results = replace(results, changes=changes)
    return results, marks.to_bytes()
