from __future__ import annotations

import contextlib
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator

from etlantic.cli import bindings, places
from etlantic.cli.arguments import Subparsers, add_command, add_engine, add_target, add_timezone
from etlantic.cli.progress import Progress
from etlantic.cli.report import CommandReport
from etlantic.cli.targets import each_file_once, load_target
from etlantic.errors import Code, EtlanticError
from etlantic.interface.discovery import get_compiler
from etlantic.io.entrance import as_destination, as_sources
from etlantic.io.files.options import OPTIONS, File, os_errors
from etlantic.loads.delivery import deliver_job
from etlantic.runtime.run import Job
from etlantic.types.model import check_zone

_PLACES = {
    "database": ("PATH", "a DuckDB database to read tables from"),
    "master": ("URL", "the Spark master to run on, such as spark://host:7077"),
    "remote": ("URL", "the Spark Connect server to run on, such as sc://host:15002"),
}


def add_parser(subparsers: Subparsers) -> None:
    example = "job.py:normalize --input customers=in.csv --param minimum_age=21 --output result=out.parquet"
    parser = add_command(subparsers, "run", _run, "run a transformation on files and tables", example)
    add_target(parser)
    options = (*OPTIONS, *places.TABLE_OPTIONS, *places.INCREMENT_OPTIONS)
    for flag, form, purpose in (
        (
            "--input",
            "NAME=PATH",
            "a file, folder, glob, ZIP or URI, once for each; table:NAME; FILE.py:NAME to fetch; - for standard input",
        ),
        (
            "--output",
            "NAME=PATH",
            "a file or folder to replace, table:NAME, or - for standard output; with none, a preview is shown",
        ),
        ("--option", "NAME.OPTION=VALUE", f"how an input is read or an output written: {', '.join(options)}"),
        ("--incremental", "NAME[=CURSOR]", "read only what is new in an input: by a column, or else its new files"),
        ("--param", "NAME=VALUE", "a parameter, read as its declared type; lists and structs as JSON"),
        ("--secret", "NAME[=VARIABLE]", "a parameter from an environment variable (default: NAME in capitals)"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=form, help=purpose)
    parser.add_argument("--store", help="where the tables are: a DuckDB file, delta:FOLDER or postgresql://...")
    parser.add_argument("--backfill", action="store_true", help="read all of each input, and replace the tables' rows")
    add_engine(parser)
    add_timezone(parser)
    for name, (form, purpose) in _PLACES.items():
        parser.add_argument(f"--{name}", metavar=form, help=purpose)
    parser.add_argument("--rows", type=int, default=20, metavar="N", help="rows in a preview (default: 20)")
    parser.add_argument("--json", action="store_true", help="print the run report as JSON, and no preview")
    parser.add_argument("--report", metavar="PATH", help="also save the run report as JSON")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no report")


@each_file_once()
def _run(arguments: Namespace) -> None:
    from etlantic.cli.interrupts import interruptible
    from etlantic.cli.previews import Preview
    from etlantic.io.files.writing.local import text_file

    plan, compiler, zone = load_target(arguments.target), get_compiler(arguments.engine), check_zone(arguments.timezone)
    definition = plan._definition
    inputs, outputs = places.places(definition, arguments)
    files = {name: file for name, file in outputs.items() if isinstance(file, File)}
    params = bindings.parameters(definition, arguments.param, arguments.secret, zone)
    if arguments.rows < 0 or arguments.json + sum(file.path == "-" for file in files.values()) > 1:
        problem = (
            "--rows cannot be negative" if arguments.rows < 0 else "Only one of --json and the outputs can go to -"
        )
        raise EtlanticError(Code.BAD_ARGUMENT, f"{problem}.")
    if arguments.report:
        places.check_report_path(arguments.report, files.values())
    is_reported = bool(arguments.json or arguments.report)
    previews = {} if outputs else {name: Preview(arguments.rows, computes_all=is_reported) for name in plan.outputs}
    destinations = {name: as_destination(to) if isinstance(to, File) else to for name, to in outputs.items()} | previews
    place = {name: value for name in _PLACES if (value := getattr(arguments, name))}
    with contextlib.ExitStack() as stack:
        stack.enter_context(os_errors(arguments.report, "write"))
        save = stack.enter_context(text_file(File(arguments.report))) if arguments.report else None
        stack.enter_context(interruptible())
        stack.enter_context(_plain_warnings())
        with Progress(not arguments.quiet) as progress:

            def connect() -> object:
                return stack.enter_context(compiler.connection_to(place))

            job = Job(definition, as_sources(inputs), params, compiler, zone=zone, connect=connect)
            run = deliver_job(plan, job, destinations, backfill=arguments.backfill, observer=progress.now)
            report = CommandReport(plan, run, reads_api=any(source.is_live for source in job.sources.values()))
        if save:
            save(report.to_json() + "\n")
    if arguments.json:
        print(report.to_json())
        return
    for name, preview in previews.items():
        _print(f"{name}\n{preview.text}" if len(previews) > 1 else preview.text)
    if not arguments.quiet:
        print(report.to_text(), file=sys.stderr)


def _print(text: str) -> None:
    """A terminal that cannot show a character gets its escape, not a crash."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


@contextlib.contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        # They are about the engines' own dependencies, and nothing that the user of a command can act on.
        warnings.simplefilter("ignore", FutureWarning)
        # The report has them.
        warnings.filterwarnings("ignore", "The rows fail ")
        yield
