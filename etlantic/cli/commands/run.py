from __future__ import annotations

import contextlib
import datetime as dt
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import etlantic
from etlantic.analysis.dialect import PORTABLE
from etlantic.backend.discovery import get_compiler
from etlantic.backend.failures import engine_errors
from etlantic.cli import bindings
from etlantic.cli.arguments import Subparsers, add_command, add_engine, add_target, add_timezone
from etlantic.cli.progress import Progress
from etlantic.cli.report import OutputReport, Report
from etlantic.cli.targets import load_target
from etlantic.errors import Code, EtlanticError
from etlantic.facade.frame import Frame
from etlantic.files.options import OPTIONS, os_errors
from etlantic.runtime.execution import bind_parameters, compile_definition, run_definition, source_of
from etlantic.runtime.session import Dataset
from etlantic.types.model import check_zone

_PLACES = {
    "database": ("PATH", "a DuckDB database to read tables from"),
    "master": ("URL", "the Spark master to run on, such as spark://host:7077"),
    "remote": ("URL", "the Spark Connect server to run on, such as sc://host:15002"),
}


def add_parser(subparsers: Subparsers) -> None:
    example = "job.py:normalize --input customers=in.csv --param minimum_age=21 --output result=out.parquet"
    parser = add_command(subparsers, "run", _run, "run a transformation on files", example)
    add_target(parser)
    for flag, form, purpose in (
        ("--input", "NAME=PATH", "a file, folder, glob or URI; table:NAME for a table; - for standard input"),
        (
            "--output",
            "NAME=PATH",
            "a file or folder to replace, or - for standard output; with none, a preview is shown",
        ),
        ("--option", "NAME.OPTION=VALUE", f"how an input is read or an output written: {', '.join(OPTIONS)}"),
        ("--param", "NAME=VALUE", "a parameter, read as its declared type; lists and structs as JSON"),
        ("--secret", "NAME[=VARIABLE]", "a parameter from an environment variable (default: NAME in capitals)"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=form, help=purpose)
    add_engine(parser)
    add_timezone(parser)
    for name, (form, purpose) in _PLACES.items():
        parser.add_argument(f"--{name}", metavar=form, help=purpose)
    parser.add_argument("--rows", type=int, default=20, metavar="N", help="rows in a preview (default: 20)")
    parser.add_argument("--json", action="store_true", help="print the run report as JSON, and no preview")
    parser.add_argument("--report", metavar="PATH", help="also save the run report as JSON")
    parser.add_argument("--quiet", action="store_true", help="show no progress and no report")


def _run(arguments: Namespace) -> None:
    from etlantic.cli.interrupts import interruptible
    from etlantic.files.writing.destination import Destination
    from etlantic.files.writing.staging import Staging
    from etlantic.runtime.outputs import write_outputs

    started, clock = dt.datetime.now(dt.UTC), time.monotonic()
    plan, compiler, zone = load_target(arguments.target), get_compiler(arguments.engine), check_zone(arguments.timezone)
    definition = plan._definition
    inputs, files = bindings.files(definition, arguments.input, arguments.output, arguments.option)
    params = bindings.parameters(definition, arguments.param, arguments.secret, zone)
    if arguments.rows < 0 or arguments.json + sum(file.path == "-" for file in files.values()) > 1:
        problem = (
            "--rows cannot be negative" if arguments.rows < 0 else "Only one of --json and the outputs can go to -"
        )
        raise EtlanticError(Code.BAD_ARGUMENT, f"{problem}.")
    # Whatever can be refused is refused before an engine starts or a file is read.
    destinations = {name: Destination.of(file) for name, file in files.items()}
    for name, destination in destinations.items():
        destination.check(plan.outputs[name])
    bind_parameters(definition, params)
    compile_definition(definition, compiler, zone)
    place = {name: value for name in _PLACES if (value := getattr(arguments, name))}
    with contextlib.ExitStack() as stack:
        stack.enter_context(os_errors(arguments.report, "write"))
        report_path = stack.enter_context(Staging()).place_for(arguments.report) if arguments.report else None
        stack.enter_context(interruptible())
        stack.enter_context(_plain_warnings())
        with Progress(not arguments.quiet) as progress:
            with engine_errors(compiler.name):
                connection = stack.enter_context(compiler.connection_to(place))
            progress.now("reading the inputs")
            datasets = run_definition(definition, inputs, params, compiler, connection, zone)
            labels = list(destinations)

            def observe(position: int, folder: Path | None) -> None:
                progress.now(f"writing {labels[position]} ({position + 1} of {len(labels)})", folder)

            written = write_outputs([(datasets[name], each) for name, each in destinations.items()], observe)
            rows: dict[str, int | None] = dict(zip(destinations, written, strict=True))
            previews = {}
            for name, dataset in () if destinations else datasets.items():
                progress.now(f"computing {name}")
                previews[name], rows[name] = _preview(dataset, arguments.rows, arguments.json or arguments.report)
        report = Report(
            plan.name,
            plan.fingerprint,
            compiler.name,
            compiler.engine_version(),
            etlantic.__version__,
            started.isoformat(timespec="seconds"),
            round(time.monotonic() - clock, 3),
            plan.determinism,
            {
                name: OutputReport(role, rows.get(name), files[name].shown if name in files else None)
                for name, role in plan.roles.items()
            },
        )
        if report_path:
            report_path.write_text(report.to_json() + "\n")
    if arguments.json:
        print(report.to_json())
        return
    for name, text in previews.items():
        _print(f"{name}\n{text}" if len(previews) > 1 else text)
    if not arguments.quiet:
        print(report.to_text(), file=sys.stderr)


def _preview(dataset: Dataset, shown: int, count_all: bool) -> tuple[str, int | None]:
    """The first rows as text, and the number of all rows if that is asked for or comes free."""
    from etlantic.facade.layout import table_text
    from etlantic.facade.rows import rows_of
    from etlantic.files.scratch import scratch_path
    from etlantic.types.clock import zone_info

    schema = source_of(dataset).schema
    pieces = (
        dataset.pieces(scratch_path())
        if count_all
        else [Frame(source_of(dataset), PORTABLE).limit(shown + 1).toArrow()]
    )
    rows: list[Any] = []
    total = 0
    for piece in pieces:
        rows += rows_of(piece[: shown + 1 - len(rows)], schema, local_times=False)
        total += len(piece)
    text = table_text(rows, schema, shown, 40, False, zone_info(dataset.session.zone))
    return text, total if count_all or total <= shown else None


def _print(text: str) -> None:
    """A terminal that cannot show a character gets its escape, not a crash."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


@contextlib.contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        # They are about the engines' own dependencies, and nothing that the user of a command can act on.
        warnings.simplefilter("ignore", FutureWarning)
        yield
