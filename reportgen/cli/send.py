"""The `send` command."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Commands
from reportgen.errors import DeliveryError, InputError, ReportgenError

if TYPE_CHECKING:
    from reportgen.delivery.mailings import Reach
    from reportgen.ledger.records import Run
    from reportgen.study import Study


def register(commands: Commands) -> None:
    """Add the command."""
    about = "mail a study's latest report to those who lack it"
    parser = commands.add_parser("send", help=about, description=about)
    add = parser.add_argument
    add("study", metavar="STUDY", type=Path, help="a study file")
    add("--again", action="store_true", help="also to those who have it")
    add("--dry-run", action="store_true", help="write the mail as an .eml file, and send nothing")
    parser.set_defaults(command=_send)


def _send(options: argparse.Namespace) -> int:
    from reportgen.delivery.dispatch import require_runs
    from reportgen.delivery.settings import check_mail
    from reportgen.study import load_study

    study = load_study(options.study)
    check_mail(study, dry_run=options.dry_run)
    require_runs(study)
    run = mail(study, None, reach="all" if options.again else "lacking", dry_run=options.dry_run)
    if run.error:
        raise ReportgenError(f"the latest run is incomplete: {run.error}")
    return 0


def mail(study: "Study", run: "Run | None", *, reach: "Reach", dry_run: bool) -> "Run":
    """Mail a run, by default the latest, and print what became of it."""
    from threading import Event

    from reportgen.delivery.dispatch import deliver, latest_run, write_drafts
    from reportgen.delivery.outcomes import describe, trouble
    from reportgen.ledger.database import LedgerError
    from reportgen.runs.running import exclusive

    just_written = run is not None
    try:
        with exclusive(study, lambda stage: print(stage, file=sys.stderr)) as ledger:
            run = run or latest_run(ledger, study)
            if dry_run:
                for path, addresses in write_drafts(study, ledger, run, reach=reach).items():
                    people = ", ".join(addresses) or "nobody, as all have it or it holds no news"
                    print(f"Would send to {people}:\n{path}")
                return run
            dispatch = deliver(study, ledger, run, reach=reach, stop=Event())
    except (InputError, LedgerError) as error:
        raise DeliveryError(str(error)) if just_written else error from None
    for line in describe(dispatch):
        print(line)
    if problem := trouble(dispatch):
        raise DeliveryError(problem)
    return run
