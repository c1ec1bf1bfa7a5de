"""What ticks decide, with reports made beforehand."""

import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace
from studies import ADMIN, OWNER, altered, write_study

from reportgen.errors import InputError
from reportgen.results.overview import Unmodelled
from reportgen.schedule import tick as ticking
from reportgen.schedule.worker import Stopped

DAILY, BOB = {"cron": "0 8 * * *"}, "bob@example.com"


def tick(desk, study, day, minutes=0):
    now = datetime.fromisoformat("2090-01-01T08:00Z") + timedelta(days=day, minutes=minutes)
    return desk("schedule", "tick", study, "--now", now.isoformat())


@pytest.fixture
def start(desk, server, tmp_path):
    def started(**tables):
        study = write_study(tmp_path, server, **{"schedule": DAILY} | tables)
        assert tick(desk, study, 0) == 0
        assert "The schedule has started" in desk.out
        assert desk.history(study) == []
        return study

    return started


def test_a_changed_rule_starts_afresh(desk, start, server, tmp_path):
    start()
    study = write_study(tmp_path, server, schedule={"cron": "0 7 * * *"})
    assert (tick(desk, study, 3), server.inbox) == (0, [])
    assert (tick(desk, study, 4), len(server.inbox)) == (0, 1)


def test_a_clock_set_back_sends_nothing(desk, start, server):
    study = start()
    assert [tick(desk, study, day) for day in (5, 2, 5)] == [0, 0, 0]
    assert len(server.inbox) == 1


def test_a_trial_in_the_future_does_not_hold_up_the_real_clock(desk, start, server):
    study = start()
    tick(desk, study, 1)
    assert desk("schedule", "tick", study) == 0
    assert "The schedule has started" in desk.out
    with closing(sqlite3.connect(study.parent / "output/sales/ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE schedule SET start = '2020-01-01T00:00:00+00:00'")
    assert (desk("schedule", "tick", study), len(server.inbox)) == (0, 2)


def test_a_failing_slot_is_retried_then_alerts_once(desk, start, server):
    study, desk.production = start(), InputError("sales.csv has no rows.")
    tried = [minute for minute in range(70) if tick(desk, study, 1, minute)]
    assert tried == [0, 1, 6, 31]
    (alert,) = server.inbox
    assert (alert.recipients, alert.attachments) == ([ADMIN], {})
    assert "sales.csv has no rows." in alert.text
    assert alert.message["Subject"].startswith("Failed: Town prices")
    assert [run["outcome"] for run in desk.history(study)] == ["failed"] * 4


def test_a_retry_that_works_alerts_nobody(desk, start, production, server):
    study, desk.production = start(), RuntimeError("hiccup")
    assert tick(desk, study, 1) == 1
    desk.production = production
    assert tick(desk, study, 1, 1) == 0
    assert [mail.recipients for mail in server.inbox] == [[OWNER]]


def test_a_slot_overtaken_by_the_next_still_alerts(desk, start, production, server):
    study, desk.production = start(), InputError("no rows")
    tick(desk, study, 1)
    desk.production = production
    tick(desk, study, 2)
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [ADMIN]]


def test_endless_interruptions_end_in_an_alert(desk, start, server):
    study, desk.production = start(), Stopped()
    for _ in range(ticking.MAX_INTERRUPTIONS + 3):
        tick(desk, study, 1)
    assert len(desk.previous) == ticking.MAX_INTERRUPTIONS
    assert [mail.recipients for mail in server.inbox] == [[ADMIN]]


def test_a_deferred_mail_is_retried_without_a_new_analysis(desk, start, server):
    study = start(email={"cc": BOB})
    server.faults[BOB] = ["451 greylisted"] * 2
    assert [tick(desk, study, 1, minute) for minute in (0, 0, 1, 2)] == [3, 0, 0, 0]
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [BOB]]
    assert [run["outcome"] for run in desk.history(study)] == ["done"]


def test_a_refused_address_alerts_at_once_and_is_not_retried(desk, start, server):
    study = start(email={"cc": BOB})
    server.faults[BOB] = ["550 who?"]
    assert [tick(desk, study, 1, minute) for minute in (0, 60)] == [3, 0]
    assert [mail.recipients for mail in server.inbox] == [[OWNER], [ADMIN]]
    assert BOB in server.inbox[1].text


def test_an_alert_waits_for_the_server_to_come_back(desk, start, server):
    study = start(schedule=DAILY | {"retries": 0})
    server.faults["CONNECT"] = ["421 down"] * 3
    for minute in range(0, 90, 5):
        tick(desk, study, 1, minute)
    assert [mail.recipients for mail in server.inbox] == [[ADMIN]]
    assert desk.history(study)[0]["outcome"] == "undelivered"


def test_a_study_broken_by_an_edit_alerts_at_its_slot(desk, start, server, tmp_path):
    start()
    study = write_study(tmp_path, server, schedule=DAILY | {"retries": 0}, data={"tagret": "x"})
    assert (tick(desk, study, 0, 5), server.inbox) == (2, [])
    assert (tick(desk, study, 1), tick(desk, study, 1, 1), desk.previous) == (2, 2, [])
    (alert,) = server.inbox
    assert alert.recipients == [ADMIN]
    assert "data.tagret" in alert.text


def test_one_broken_study_stops_no_other(desk, start, server, tmp_path):
    (tmp_path / "broken.toml").write_text("[data")
    assert desk("schedule", "tick", "broken.toml", start(), "--now", "2090-01-02T08:00Z") == 2
    assert len(server.inbox) == 1


def test_a_failed_market_is_retried_and_the_others_mailed_once(
    desk, start, split_production, server
):
    people = {"North": "north@example.com", "Süd/Ost": "south@example.com"}
    study = start(data={"split_by": "town"}, email={"markets": people})
    overview = split_production.editions[0].results
    broken = altered(
        split_production,
        markets=tuple(market for market in overview.markets if market.name != "North"),
        failed=(Unmodelled(name="North", rows=60),),
    )
    editions = tuple(edition for edition in broken.editions if edition.market != "North")
    desk.production = replace(broken, editions=editions, failures={"North": "out of memory"})
    assert tick(desk, study, 1) == 1
    desk.production = split_production
    assert tick(desk, study, 1, 1) == 0
    assert [m.recipients for m in server.inbox] == [[OWNER], [people["Süd/Ost"]], [people["North"]]]
    assert desk.previous == [{}, {}]


def mailed(desk, study, server, productions, first_day=1):
    """Tick once a day, and say on which days a report went out."""
    days = []
    for day, desk.production in enumerate(productions, first_day):
        before = len(server.to(OWNER))
        tick(desk, study, day)
        days += [day] * (len(server.to(OWNER)) - before)
    return days


def dearer(production, factor, market=None):
    target = next(e for e in production.editions if e.market == market).results.target
    target = replace(target, median=target.median * factor)
    return altered(production, market, target=target)


def test_changed_skips_the_same_and_notices_a_slow_creep(desk, start, production, server):
    study = start(email={"when": "changed"}, keep=1)
    steps = [dearer(production, factor) for factor in (1, 1, 1.015, 1.03, 1.03)]
    assert mailed(desk, study, server, steps) == [1, 4]
    assert [d["outcome"] for d in desk.history(study)[-1]["deliveries"]] == ["skipped"]


@pytest.mark.parametrize("first_seen", ["by hand", "with the server down"])
def test_a_change_is_not_lost(desk, start, production, server, first_seen):
    study = start(email={"when": "changed"}, schedule=DAILY | {"retries": 0})
    mailed(desk, study, server, [production])
    desk.production = risen = dearer(production, 1.5)
    if first_seen == "by hand":
        desk("run", study)
    else:
        server.faults[OWNER] = ["451 later"]
        assert tick(desk, study, 2) == 3
    assert mailed(desk, study, server, [risen, risen], first_day=3) == [3]
    assert "50%" in server.to(OWNER)[-1].text


def test_attention_mails_a_worse_verdict_and_a_relapse(desk, start, production, server):
    verdicts = ["screen", "screen", "avoid", "avoid", "use", "screen"]
    steps = [altered(production, verdict=verdict) for verdict in verdicts]
    assert mailed(desk, start(email={"when": "attention"}), server, steps) == [1, 3, 6]


def test_the_overview_is_news_when_a_market_is(desk, start, split_production, server):
    people = {"North": BOB, "Süd/Ost": "south@example.com"}
    study = start(data={"split_by": "town"}, email={"when": "changed", "markets": people})
    steps = [split_production, split_production, dearer(split_production, 2, "North")]
    assert mailed(desk, study, server, steps) == [1, 3]
    assert (len(server.to(BOB)), len(server.to("south@example.com"))) == (2, 1)
    first, second = server.to(OWNER)
    assert "What changed" not in first.text + first.html
    for body in (second.text, second.html):
        assert re.search(r"North: median price from \$\S+ to \$\S+; rows still ", body)
        assert "Ost: median price" not in body


def test_next_speaks_in_words(desk, tmp_path):
    study = write_study(tmp_path, schedule={"cron": "0 8 * * 1", "timezone": "America/New_York"})
    assert desk("schedule", "next", "sales.toml", "--now", "2030-03-01T00:00", "--count", 2) == 0
    assert desk.out.splitlines() == [
        "sales.toml: At 08:00 on Monday (America/New_York)",
        "  Monday 4 March 2030 at 08:00 EST",
        "  Monday 11 March 2030 at 08:00 EDT",
    ]
    assert not (study.parent / "output").exists()
