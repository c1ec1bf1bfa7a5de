"""The `run` and `demo` commands."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
lazy from importlib.resources import files
lazy from threading import Event

lazy from msgspec.structs import replace

from reportgen.cli.options import (
    Commands,
    add_data_options,
    add_output_options,
    add_pricing_options,
    positive,
    study_from,
)
from reportgen.cli.progress import print_notices, showing_progress
from reportgen.cli.send import mail
from reportgen.errors import DeliveryError, InputError, ReportgenError
lazy from reportgen.delivery.alerts import send_alert
lazy from reportgen.delivery.outcomes import trouble
lazy from reportgen.delivery.settings import check_mail
lazy from reportgen.editions import SHEETS, sheets_among
lazy from reportgen.render.templates import Templates
lazy from reportgen.runs.holding import hold_on
lazy from reportgen.runs.running import Published, run_study
lazy from reportgen.study import Study


def register(commands: Commands) -> None:
    """Add the commands."""
    about = "write the report of a bundled study"
    demo = commands.add_parser("demo", help=about, description=about)
    demo.add_argument(
        "name", nargs="?", choices=["boston", "ames"], default="boston", help="by default boston"
    )
    demo.set_defaults(command=_demo, cluster=None, send=False, dry_run=False)

    about = "write the report of a table or a study file"
    run = commands.add_parser("run", help=about, description=about)
    run.add_argument(
        "source", metavar="SOURCE", nargs="+", help="a table or its parts, or a study's .toml file"
    )
    run.set_defaults(command=lambda options: _run(study_from(options, *options.source), options))
    add_data_options(run)

    for parser in (demo, run):
        add_pricing_options(parser, saving=True)
        add_output_options(parser)
        parser.add_argument(
            "--jobs", metavar="N", type=positive, help="cores to use; by default all"
        )
    run.add_argument("--cluster", metavar="ADDRESS", help="run the markets on this Dask cluster")
    add = run.add_argument_group("mail").add_argument
    add("--send", action="store_true", help="also mail the report")
    add("--dry-run", action="store_true", help="write the mail as an .eml file, and send nothing")


def _demo(options: argparse.Namespace) -> int:
    study = study_from(options, Path(str(files("reportgen.data") / f"{options.name}.toml")))
    # Without its file the study is at home in the current folder, and not in the package.
    return _run(replace(study, file=None), options)


def _run(study: Study, options: argparse.Namespace) -> int:
    mailing = options.send or options.dry_run
    if mailing:
        check_mail(study, dry_run=options.dry_run)
    out = options.out.expanduser() if options.out else None
    with ExitStack() as lock:
        with showing_progress(quiet=options.quiet) as progress:
            published = lock.enter_context(
                run_study(
                    study, out=out, jobs=options.jobs, cluster=options.cluster, progress=progress
                )
            )
        try:
            # The mail must not depend on anybody reading the summary, as `head` does not.
            _print_report(published)
        finally:
            faults = [published.fault, *_mail_or_hold(study, published, options)]
            for fault in [*filter(None, faults)][1:]:
                print(f"error: {fault}", file=sys.stderr)
    for fault in filter(None, faults):
        raise fault
    return 0


def _mail_or_hold(
    study: Study, published: Published, options: argparse.Namespace
) -> list[ReportgenError]:
    """Mail what was asked for and is not held. Returns what fell short."""
    ledger, run = published.ledger, published.run
    if ledger is None or run is None:
        return []
    held, mailing = hold_on(ledger, study, run), options.send or options.dry_run
    faults: list[ReportgenError] = [held] if held else []
    if published.alarm and not held:
        print(f"warning: {published.alarm}", file=sys.stderr)
    try:
        if held and mailing and not options.dry_run:
            when = f"{run.started.astimezone():%Y-%m-%d %H:%M %Z}"
            if problem := trouble(
                send_alert(study, ledger, run, Event(), cause=str(held), when=when)
            ):
                faults.append(DeliveryError(f"on_failure: {problem}"))
        if mailing:
            mail(study, ledger, run, reach="due", dry_run=options.dry_run)
    except (DeliveryError, InputError, ledger.Error) as error:
        faults.append(DeliveryError(str(error)))
    return faults


def _print_report(published: Published) -> None:
    own, *markets = editions = published.production.editions
    print_notices(editions)
    print(Templates(own.results).render("summary.txt.j2").strip(), end="\n\n")
    folder = _near(published.folder)
    sheets = set(sheets_among(own.files))
    print(*(folder / name for name in own.files if name not in sheets), sep="\n")
    if sheets:
        print(f"{folder / SHEETS}{_counted(len(sheets))}")
    for market in markets:
        print(f"{folder / market.folder}{_counted(len(sheets_among(market.files)))}")
    if published.model:
        print(_near(published.model))


def _counted(sheets: int) -> str:
    return f" ({sheets:,} sheet{'s' * (sheets > 1)})" if sheets else ""


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
