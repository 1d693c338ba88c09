"""A run as one page of HTML, with no script and nothing to fetch."""

from __future__ import annotations

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from etlantic.playbooks.language.loading import PlaybookOrPath, as_playbook
from etlantic.playbooks.language.model import Playbook
from etlantic.playbooks.summaries import Run
from etlantic.playbooks.views.captions import printable
from etlantic.playbooks.views.picture import picture
from etlantic.playbooks.views.timeline import Span, lanes_of, spans_of

_MOST_ERRORS, _MOST_BARS, _LONGEST_VALUE = 200, 250, 4000
_STATUSES = ("done", "failed", "running", "waiting")
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
Rows = Mapping[tuple[str, str | None], Sequence[Span]]


def page(playbook: PlaybookOrPath, run: Run, events: Sequence[Mapping[str, Any]]) -> str:
    """The graph, the timeline, the attempts and the errors of a run."""
    playbook = as_playbook(playbook)
    start = events[0]["at"] if events else run.started
    last = events[-1]["at"] if events else start
    end = max(time.time(), last) if run.status == "running" else last
    spans = spans_of(events, end)
    rows = _by_step_and_task(spans)
    taken = {(event["step"], to) for event in events if event["name"] == "next.evaluated" for to in event["to"]}
    sections = {
        "Steps": picture(playbook, {name: step["status"] for name, step in run.steps.items()}, taken),
        "Timeline": _timeline(rows, start, max(end - start, 0.001)),
        "Attempts": _attempts(rows),
        "Errors": _errors(spans, events, start),
        "ctx": _table(("name", "value"), ((_text(name), _json(value)) for name, value in run.ctx.items())),
    }
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{_text(f'{run.playbook} {run.id}: {run.status}')}</title>"
        f"<style>{files('etlantic.playbooks.views').joinpath('page.css').read_text()}</style></head><body>"
        + _heading(playbook, run, spans, end - start)
        + "".join(f"<section><h2>{title}</h2>{body}</section>\n" for title, body in sections.items() if body)
        + "</body></html>\n"
    )


def _by_step_and_task(spans: Iterable[Span]) -> Rows:
    steps: dict[str, dict[str | None, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in spans:
        steps[span.step][span.task].append(span)
    return {(step, task): found for step, tasks in steps.items() for task, found in tasks.items()}


def _heading(playbook: Playbook, run: Run, spans: Sequence[Span], seconds: float) -> str:
    attempts = [span.attempt for span in spans if span.attempt]
    facts = {
        "run": _text(run.id),
        "started": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(run.started)),
        "took" if run.ended else "so far": _duration(seconds),
        "steps done": f"{sum(step['status'] == 'done' for step in run.steps.values())} of {len(playbook.steps)}",
        "tasks": f"{attempts.count(1):,}",
        "retries": f"{len(attempts) - attempts.count(1):,}",
    }
    notices = [
        f"<section>The step <b>{_text(name)}</b> waits for the signal <b>{_text(signal)}</b>.</section>"
        for name, step in run.steps.items()
        if (signal := step.get("awaits", {}).get("signal")) and not run.ended
    ]
    if error := run.error:
        place = ", ".join(f"{key} {error[key]}" for key in ("step", "iteration", "task") if error.get(key) is not None)
        title = _text(f"Failed in {place}" if place else "Failed")
        notices.append(f'<section class="failed"><h2>{title}</h2><p>{_error(error)}</p></section>')
    return (
        f'<h1>{_text(run.playbook)} <span class="badge {_text(run.status)}">{_text(run.status)}</span></h1>'
        f'<p class="faint">{_text(playbook.description)}</p>'
        f"<dl>{''.join(f'<div><dt>{name}</dt><dd>{value}</dd></div>' for name, value in facts.items())}</dl>"
        + "".join(notices)
    )


def _timeline(rows: Rows, start: float, length: float) -> str:
    def bar(span: Span) -> str:
        parts = {"iteration": span.iteration, "attempt": span.attempt} if span.count == 1 else {"attempts": span.count}
        tip = [*(f"{key} {value}" for key, value in parts.items() if value is not None), span.status]
        tip.append(_duration(span.end - span.start))
        place = f"left:{(span.start - start) / length:.2%};width:{(span.end - span.start) / length:.2%}"
        return f'<i class="{span.status}" style="{place}" title="{", ".join(tip)}"></i>'

    tick = _tick(length)
    marks = (tick * number for number in range(math.ceil(length * 0.95 / tick)))
    axis = "".join(f'<span style="left:{at / length:.2%}">{_duration(at) if at else 0}</span>' for at in marks)
    cells = [f'<div></div><div class="axis faint">{axis}</div>']
    for (step, task), spans in rows.items():
        lanes = (f'<div class="lane">{"".join(map(bar, lane))}</div>' for lane in lanes_of(spans, length / _MOST_BARS))
        kind, name = "" if task else " step", _text(task or step)
        cells.append(
            f'<div class="name{kind}" title="{name}">{name}</div><div class="track{kind}">{"".join(lanes)}</div>'
        )
    key = "".join(f'<i class="{status}"></i>{status}' for status in _STATUSES)
    whole = (
        f'<div class="timeline" style="--tick:{tick / length:.3%}">{"".join(cells)}</div><p class="key faint">{key}</p>'
    )
    return whole if rows else ""


def _tick(length: float) -> float:
    """A round time, of which the axis holds eight at most."""
    ticks = (*(each / 1000 for each in (1, 2, 5, 10, 20, 50, 100, 200, 500)), *_TICKS)
    return next((tick for tick in ticks if length / tick <= 8), math.ceil(length / 8 / 86400) * 86400)


def _attempts(rows: Rows) -> str:
    def cells(step: str, task: str, spans: Sequence[Span]) -> tuple[str, ...]:
        times = [span.end - span.start for span in spans]
        counts = sum(span.attempt == 1 for span in spans), len(spans), sum(span.status == "failed" for span in spans)
        return _text(step), _text(task), *(f"{n:,}" for n in counts), _duration(max(times)), _duration(sum(times))

    header = "step", "task", "runs", "attempts", "failed", "longest", "in all"
    return _table(header, (cells(step, task, spans) for (step, task), spans in rows.items() if task), header[2:])


def _errors(spans: Sequence[Span], events: Sequence[Mapping[str, Any]], start: float) -> str:
    """Those of attempts, and those that no attempt has: of a rule, a template or a limit."""
    failed = [span for span in spans if span.task and span.error]
    seen = {(span.step, span.error["message"]) for span in failed if span.error}
    for event in events:
        if "step" in event and (error := event.get("error")) and (event["step"], error["message"]) not in seen:
            seen.add((event["step"], error["message"]))
            place = event["step"], event.get("task"), event.get("iteration"), None
            failed.append(Span(*place, event["at"], event["at"], "failed", error))
    rows = (
        (
            _duration(span.end - start),
            *map(_text, (span.step, span.task, span.iteration, span.attempt)),
            _error(span.error),
        )
        for span in sorted(failed, key=lambda span: span.end)[-_MOST_ERRORS:]
        if span.error
    )
    note = f'<p class="faint">These are the last {_MOST_ERRORS} of {len(failed):,}.</p>' * (len(failed) > _MOST_ERRORS)
    return (
        _table(("after", "step", "task", "iteration", "attempt", "error"), rows, ("after", "iteration", "attempt"))
        + note
    )


def _error(error: Mapping[str, Any]) -> str:
    details = error.get("details") or {}
    places = [
        *details.get("traceback", [])[-1:],
        *([f"{details['file']}:{details['line']}"] if "line" in details else []),
    ]
    aside = ", ".join(filter(None, (error.get("code"), *places)))
    return f'{_text(error["message"])} <span class="faint">{_text(aside)}</span>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()) -> str:
    """The cells are HTML already."""

    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = (' class="number"' * (name in numbers) for name in header)
        return f"<tr>{''.join(f'<{tag}{kind}>{cell}</{tag}>' for kind, cell in zip(kinds, cells, strict=True))}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return body and f"<table>{row('th', header)}{body}</table>"


def _json(value: Any) -> str:
    return f"<pre>{escape(printable(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE))}</pre>"


def _text(value: object) -> str:
    return "" if value is None else escape(printable(str(value), _LONGEST_VALUE))


def _duration(seconds: float) -> str:
    units = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
    unit, size = next((each for each in units if seconds >= each[1]), ("ms", 0.001))
    return f"{seconds / size:.{3 if seconds >= 0.01 else 1}g} {unit}".replace("1e+03 ms", "1 s")
