from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.errors import InputError
from reportgen.schedule.slots import latest_slot, slots_after
from reportgen.study import make_study
from reportgen.study.schedule import Schedule

at = datetime.fromisoformat
CHANGES = [
    ("America/New_York", at("2030-03-10T07:00Z")),
    ("America/New_York", at("2030-11-03T06:00Z")),
    ("Europe/Berlin", at("2030-03-31T01:00Z")),
    ("Europe/Berlin", at("2030-10-27T01:00Z")),
    # The clock moves by half an hour on this island, and at midnight in Chile.
    ("Australia/Lord_Howe", at("2030-04-06T15:00Z")),
    ("Australia/Lord_Howe", at("2030-10-05T15:30Z")),
    ("America/Santiago", at("2030-04-07T03:00Z")),
    ("America/Santiago", at("2030-09-08T04:00Z")),
]


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("0 8 * * 1", "2030-01-01T00:00Z", ["2030-01-07T13:00Z", "2030-01-14T13:00Z"]),
        ("@daily", "2030-01-01T05:00Z", ["2030-01-02T05:00Z"]),
        ("30 2 * * *", "2030-03-10T00:00Z", ["2030-03-10T07:00Z", "2030-03-11T06:30Z"]),
        ("30 1 * * *", "2030-11-03T00:00Z", ["2030-11-03T05:30Z", "2030-11-04T06:30Z"]),
        ("30 1 * * *", "2030-11-03T06:10Z", ["2030-11-04T06:30Z"]),
        ("@hourly", "2030-11-03T04:30Z", ["2030-11-03T05:00Z", "2030-11-03T06:00Z"]),
    ],
)
def test_slots_in_new_york(cron, after, expected):
    slots = slots_after(Schedule(cron=cron, timezone="America/New_York"), at(after))
    assert list(islice(slots, len(expected))) == [at(time) for time in expected]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(CHANGES), st.sampled_from([23, 0, 1, 2, 3]), st.integers(0, 59))
def test_ticking_through_a_clock_change_takes_one_slot_a_day(change, hour, minute):
    zone, instant = change
    assert (
        len(
            {
                (instant + timedelta(minutes=m)).astimezone(ZoneInfo(zone)).utcoffset()
                for m in (-1, 0)
            }
        )
        == 2
    )
    schedule = Schedule(cron=f"{minute} {hour} * * *", timezone=zone)
    last = start = instant - timedelta(hours=36)
    taken = []
    for step in range(72 * 3 + 1):
        now = start + timedelta(minutes=20 * step)
        if slot := latest_slot(schedule, last, now):
            assert now - timedelta(minutes=20) < slot <= now
            taken.append(last := slot)
    assert taken == list(takewhile(lambda slot: slot <= now, slots_after(schedule, start)))
    days = [slot.astimezone(schedule.zone).toordinal() for slot in taken]
    assert days == list(range(days[0], days[0] + 3))


def test_after_ten_years_only_the_last_slot_is_due():
    now = datetime(2040, 1, 1, 12, 0, 30, tzinfo=UTC)
    due = latest_slot(Schedule(cron="* * * * *"), at("2030-01-01T00:00Z"), now)
    assert due == at("2040-01-01T12:00Z")


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"cron": "0 0 8 * * 1"}, "cron must be five fields"),
        ({"cron": "@reboot"}, "or one of @hourly"),
        ({"cron": "0 25 * * *"}, "has a bad hour"),
        ({"cron": "0 0 30 2 *"}, "has a bad day-of-month"),
        ({"cron": "@daily", "timezone": "America/NewYork"}, 'Did you mean "America/New_York"'),
        ({"cron": "@daily", "timezone": "../passwd"}, "is unknown"),
        ({"cron": "@daily", "timezone": "Europe"}, "is unknown"),
    ],
)
def test_bad_schedules(table, complaint):
    with pytest.raises(InputError, match=complaint):
        make_study({"data": {"source": "x.csv"}, "schedule": table})
