"""Runs, steps and events as text, and live on a terminal."""

from __future__ import annotations

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from etlantic.cli.tables import print_table
from etlantic.cli.text import visible
from etlantic.playbooks.summaries import Run, Summary

if TYPE_CHECKING:
    from etlantic.playbooks.language.model import Playbook

_MARKS = {"done": ("✓", "green"), "failed": ("✗", "red"), "waiting": ("…", "yellow"), "skipped": ("-", "dim")}
_PLACE = ("id", "name", "at", "step", "iteration", "task", "outcome")


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(seconds))


def took(started: float, ended: float | None) -> str:
    if ended is None:
        return ""
    minutes, seconds = divmod(max(ended - started, 0), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{int(seconds):02}" if minutes else f"{seconds:.1f} s"


def print_run(run: Run) -> None:
    rows = [
        [visible(name), step["status"], took(step["started"], step["ended"]), _remarks(step)]
        for name, step in run.steps.items()
    ]
    if rows:
        print_table(["step", "status", "took", ""], rows, ["took"])
    print(visible(f"{run.playbook} {run.id}: {run.status}{f' in {took(run.started, run.ended)}' if run.ended else ''}"))
    if error := run.error:
        sys.stdout.flush()
        place = [f"{key} {error[key]}" for key in ("step", "iteration", "task") if error.get(key) is not None]
        details = error.get("details") or {}
        lines = [f"error: {error['code']}: {error['message']}", *([f"  in {', '.join(place)}"] if place else [])]
        lines += [f"  at {details['file']}:{details['line']}"] if "line" in details and "file" in details else []
        lines += [f"  at {frame}" for frame in details.get("traceback", ())[-3:]]
        print("\n".join(visible(part) for line in lines for part in line.splitlines()), file=sys.stderr)


def _remarks(step: Mapping[str, Any]) -> str:
    remarks = []
    if loop := step.get("loop"):
        remarks += [f"{loop['done']:,} of {loop['items']:,} items", loop["failed"] and f"{loop['failed']:,} failed"]
    if awaits := step.get("awaits"):
        what = f"awaits {awaits['signal']}" if awaits["signal"] else "sleeps"
        remarks.append(f"{what} until {moment(min(awaits['until'], 2**37))} UTC" if awaits["until"] else what)
    elif "task" in step:
        remarks.append(f"at {step['task']}")
    remarks += [
        step["runs"] > 1 and f"{step['runs']:,} runs",
        step["retries"] and f"{step['retries']:,} {'retry' if step['retries'] == 1 else 'retries'}",
        {"admission": "not admitted", "join": "a branch did not arrive"}.get(step.get("reason", "")),
        "compensation" in step and f"compensation {step['compensation']}",
        "error" in step and step["error"]["message"].partition("\n")[0][:80],
    ]
    return visible(", ".join(filter(None, remarks)))


def event_line(event: Mapping[str, Any]) -> str:
    place = event.get("step", "") + (f"[{event['iteration']}]" if "iteration" in event else "")
    place += f".{event['task']}" if "task" in event else ""
    facts = {key: value for key, value in event.items() if key not in _PLACE and value not in (None, {})}
    if error := facts.get("error") or event.get("outcome", {}).get("error"):
        facts["error"] = f"{error['code']}: {error['message']}"
    told = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in facts.items())
    clock = f"{moment(event['at'])}.{int(event['at'] % 1 * 1000):03}"
    return visible(f"{clock}  {event['name']:<23} {f'{place} {told}'.strip()}".rstrip())


@contextlib.contextmanager
def live(playbook: Playbook, id: str) -> Iterator[Callable[[dict[str, Any]], None] | None]:
    """Gives what takes the events, or None where there is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    summary, console, spinner = Summary(), Console(stderr=True), Spinner("dots", style="cyan")

    def drawing() -> Group:
        table = Table.grid(padding=(0, 2, 0, 0))
        for justify in ("left", "left", "right", "left"):
            table.add_column(justify=justify, no_wrap=True)
        steps = {name: dict(step) for name, step in list(summary.steps.items())}
        # Where the steps do not fit, those that have ended give way, and then those to come.
        extra = max(len(playbook.steps) - console.height + 3, 0)
        hidden = [name for name, step in steps.items() if step["ended"]][:extra]
        names = [name for name in {**steps, **playbook.steps} if name not in hidden][: console.height - 3]
        for name in names:
            if (step := steps.get(name)) is None:
                table.add_row("·", Text(visible(name)), style="dim")
                continue
            mark = Text(*_MARKS[step["status"]]) if step["status"] in _MARKS else spinner
            remarks = Text(_remarks(step)[: max(console.width - max(map(len, names)) - 18, 0)], "dim")
            table.add_row(mark, Text(visible(name)), took(step["started"], step["ended"] or time.time()), remarks)
        return Group(Text.assemble((visible(playbook.name), "bold"), (f"  {id}", "dim")), table)

    options: dict[str, Any] = {"transient": True, "refresh_per_second": 8, "redirect_stdout": sys.stdout.isatty()}
    with Live(get_renderable=drawing, console=console, **options):
        # A run that is killed could not show the cursor again.
        console.show_cursor()
        yield lambda event: summary.add([event])
