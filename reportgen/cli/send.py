"""The `send` command."""

import argparse
import sys
from pathlib import Path
lazy from threading import Event

from reportgen.cli.options import Commands
from reportgen.errors import DeliveryError, ReportgenError
lazy from reportgen.delivery.dispatch import deliver, latest_run, require_runs, write_drafts
lazy from reportgen.delivery.mailings import Reach
lazy from reportgen.delivery.outcomes import describe, trouble
lazy from reportgen.delivery.settings import check_mail, email_of
lazy from reportgen.ledger.database import Ledger, has_ledger
lazy from reportgen.ledger.records import Run
lazy from reportgen.runs.holding import hold_on, release
lazy from reportgen.runs.running import exclusive
lazy from reportgen.study import Study, load_study


def register(commands: Commands) -> None:
    """Add the command."""
    about = "mail a study's latest report to those who lack it, and release it if it is held"
    parser = commands.add_parser("send", help=about, description=about)
    add = parser.add_argument
    add("study", metavar="STUDY", type=Path, help="a study file")
    add("--again", action="store_true", help="also to those who have it")
    add("--dry-run", action="store_true", help="write the mail as an .eml file, and send nothing")
    parser.set_defaults(command=_send)


def _send(options: argparse.Namespace) -> int:
    study = load_study(options.study)
    # A study without readers may still have a held run to release.
    mailing = bool(study.email and study.email.has_readers)
    if mailing or not (study.file and has_ledger(study.home)):
        check_mail(study, dry_run=options.dry_run)
    require_runs(study)
    with exclusive(study, lambda stage: print(stage, file=sys.stderr)) as ledger:
        run = latest_run(ledger, study)
        if not hold_on(ledger, study, run):
            email_of(study)
        elif options.dry_run:
            print(f"Would release run {run.id}.")
        else:
            release(ledger, study, run)
            saved = f", and saved its model as {run.held_model}" if run.held_model else ""
            print(f"Released run {run.id}{saved}.")
        if mailing:
            reach: Reach = "all" if options.again else "lacking"
            mail(study, ledger, run, reach=reach, dry_run=options.dry_run)
    if run.error:
        raise ReportgenError(f"the latest run is incomplete: {run.error}")
    return 0


def mail(study: Study, ledger: Ledger, run: Run, *, reach: Reach, dry_run: bool) -> None:
    """Mail a run, and print what became of it. The caller holds the run lock."""
    if dry_run:
        for path, addresses in write_drafts(study, ledger, run, reach=reach).items():
            people = ", ".join(addresses) or "nobody, as all have it, or it is held or is no news"
            print(f"Would send to {people}:\n{path}")
        return
    dispatch = deliver(study, ledger, run, reach=reach, stop=Event())
    for line in describe(dispatch):
        print(line)
    if problem := trouble(dispatch):
        raise DeliveryError(problem)
