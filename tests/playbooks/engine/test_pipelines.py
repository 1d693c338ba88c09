"""What the generated playbooks do not reach inside a step."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from etlantic import EtlanticError, playbooks
from tests.playbooks.engine.generating import JOBS
from tests.playbooks.engine.jobs import notes


def named(events, name):
    return [event for event in events if event["name"] == name]


def test_the_names_that_a_template_reads(play):
    run, _ = play("""
workload: {region: eu}
workflow:
  - step: first
    tool:
      - page: {kind: noop, result: {rows: [1, 2], more: false}}
      - count: {kind: noop, result: "{{ [_prev.rows | length, page.rows, page.status, _task, _attempt, region] }}"}
    next: {arcs: [{step: second, args: {given: "{{ outcome.result[0] }}"}, set: {step.seed: 7}}]}
  - step: second
    input: {own: "{{ args.given + 1 }}"}
    loop: {in: [a, b], iterator: letter}
    tool: {kind: noop, result: "{{ [letter, iter.index, input.own, step.seed] }}"}
    set:
      ctx.all: "{{ outcome.result }}"
      ctx.first: "{{ [first.result, first.page.result.more, execution_id] }}"
      ctx.names: >-
        {{ [event.name, event.name == 'step.done', event.name in ['call.done'], event.name != 'step.exit'] }}
""")
    assert run.ctx == {
        "all": [["a", 0, 3, 7], ["b", 1, 3, 7]],
        "first": [[2, [1, 2], "ok", "count", 1, "eu"], False, run.id],
        "names": ["loop.done", True, True, False],
    }


def test_retries_wait_longer_each_time_and_a_task_repeats_until(play):
    run, events = play("""
workflow:
  - step: flaky
    tool:
      - call:
          kind: python
          args: {attempt: "{{ _attempt }}"}
          code: assert attempt == 4
          spec:
            policy:
              rules:
                - when: "{{ outcome.status == 'error' }}"
                  then: {do: retry, attempts: 4, delay: 0.05, backoff: exponential}
      - poll:
          kind: noop
          result: "{{ ctx.polls | default(0) + 1 }}"
          set: {ctx.polls: "{{ outcome.result }}"}
          until: "{{ outcome.result == 3 }}"
      - never: {kind: noop, while: "{{ ctx.polls < 3 }}", set: {ctx.polls: 0}}
""")
    times = [event["at"] for event in named(events, "task.attempt.started") if event["task"] == "call"]
    assert [times[number + 1] - times[number] >= 0.05 * 2**number for number in range(3)] == [True] * 3
    assert (run.ctx, run.steps["flaky"]["retries"]) == ({"polls": 3}, 3)


@pytest.mark.parametrize(
    ("step", "limit"),
    [
        ("{step: a, tool: [t: {kind: noop, spec: {policy: {rules: [else: {do: jump, to: t}]}}}]}", "jumps"),
        ("{step: a, while: true}", "jumps"),
        ("{step: a, next: a}", "visits"),
        ("{step: a, loop: {in: [1, 2, 3, 4]}}", "items"),
        ("{step: a, tool: {kind: playbook, path: endless.yaml}}", "depth"),
    ],
)
def test_what_never_ends_stops_at_a_limit(written, tmp_path, step, limit):
    path = written(f"limits: {{{limit}: 3}}\nworkflow: [{step}]", "endless")
    run = playbooks.run(path, state=tmp_path / "state")
    assert (run.status, run.error["code"]) == ("failed", "PMXFORM722")
    assert f"`limits.{limit}`" in run.error["message"]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("{step: a, tool: {kind: python, code: raise KeyboardInterrupt}}", "raised KeyboardInterrupt"),
        ("{step: a, loop: {in: '{{ 5 }}'}}", "must give a list"),
        ("{step: a, tool: {kind: noop}, set: {ctx.x: '{{ outcome.result.x }}'}}", "'x' is undefined"),
        (
            "{step: a, tool: {kind: python, code: 1/0, spec: {policy: {rules: "
            "[{when: '{{ outcome.result.x }}', then: {do: break}}]}}}}",
            "The task had failed: ZeroDivisionError",
        ),
    ],
)
def test_a_failure_says_its_cause(play, step, said):
    run, _ = play(f"workflow: [{step}]")
    assert (run.status, run.error["step"]) == ("failed", "a")
    assert said in run.error["message"]


def test_parallel_iterations_run_at_once_and_write_in_the_order_of_their_items(play, tmp_path):
    run, _ = play(f"""
workflow:
  - step: each
    loop: {{in: [0.3, 0.15, 0], spec: {{mode: parallel, max_in_flight: 3}}}}
    tool:
      - meet: {{kind: python, call: "{JOBS}:meet", args: {{trace: {tmp_path}/trace, name: x, count: 3}}}}
      - rest:
          sleep: "{{{{ item }}}}"
          set:
            ctx.last: "{{{{ item }}}}"
            ctx.all: "{{{{ ctx.all | default([]) + [iter.index] }}}}"
""")
    assert run.ctx == {"last": 0, "all": [0, 1, 2]}


def test_quick_iterations_share_a_child_and_slow_ones_are_handed_back(play, tmp_path):
    run, events = play(f"""
workflow:
  - step: each
    loop: {{in: "{{{{ range(120) }}}}", spec: {{mode: parallel, max_in_flight: 2}}}}
    tool:
      kind: python
      call: "{JOBS}:occupy"
      args: {{trace: {tmp_path}/trace, item: "{{{{ item }}}}", seconds: "{{{{ 1.1 if item in [70, 71] else 0 }}}}"}}
    set: {{ctx.squares: "{{{{ outcome.result }}}}"}}
""")
    assert run.ctx["squares"] == [item * item for item in range(120)]
    assert sorted(item for what, item, _ in notes(tmp_path / "trace") if what == "in") == list(range(120))
    children = {event["iteration"]: event["id"].rpartition(":")[0] for event in named(events, "loop.iteration.done")}
    assert children[70] != children[71]
    assert len(set(children.values())) < 120


LARGE = """
workflow:
  - step: pages
    loop: {in: [1, 20000], spec: {mode: parallel}}
    tool:
      - fetch:
          kind: python
          args: {size: "{{ item }}"}
          code: "result = {'rows': ['needle'] * size, 'size': size}"
          spec: {result: {preview_max_bytes: 9, select: [{path: $.size, as: rows}]}}
          set:
            ctx.page: "{{ outcome.result }}"
            ctx.ref: "{{ outcome.ref }}"
            ctx.facts: "{{ [outcome.result.rows | length, outcome.extracted.rows] }}"
    next: count
  - step: count
    loop: {in: "{{ pages.manifest }}"}
    tool: {kind: noop, result: "{{ item.rows | length }}"}
    set:
      ctx.sizes: "{{ outcome.result + [ctx.page.size, pages.result[1].size, pages.fetch.manifest.parts | length] }}"
      ctx.kind: "{{ ctx.page.kind }}"
"""


def test_a_large_result_is_read_like_a_small_one_and_kept_out_of_the_log(written, state):
    run = playbooks.run(written(LARGE), state=state)
    value = {"rows": ["needle"] * 20_000, "size": 20_000}
    checksum = hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()
    assert (run.ctx["facts"], run.ctx["sizes"]) == ([20_000, 20_000], [1, 20_000, 20_000, 20_000, 2])
    for reference in (run.ctx["ref"], run.ctx["page"]):
        assert (reference["kind"], reference["meta"]["sha256"]) == (run.ctx["kind"], checksum)
        assert (reference["extracted"], reference["preview"]) == ({"rows": 20_000}, '{"rows":[')
        assert playbooks.result(reference, state=state) == value
    assert json.dumps(playbooks.events(run.id, state=state)).count("needle") == 1
    if "://" not in state:
        with closing(sqlite3.connect(state)) as connection:
            assert "".join(connection.iterdump()).count("needle") < 30


def test_a_result_that_has_changed_or_expired_is_refused(play, tmp_path):
    run, _ = play("""
workflow:
  - step: a
    tool:
      - {kind: noop, result: kept, spec: {result: {inline_max_bytes: 0}}, set: {ctx.kept: "{{ outcome.ref }}"}}
      - kind: noop
        result: brief
        spec: {result: {inline_max_bytes: 0, scope: step}}
        set: {ctx.brief: "{{ outcome.ref }}"}
""")
    assert playbooks.result(run.ctx["brief"], state=tmp_path / "state") == "brief"
    play("workflow: [{step: a}]")
    (file,) = (tmp_path / "state-results").iterdir()
    assert playbooks.result(run.ctx["kept"], state=tmp_path / "state") == "kept"
    file.write_text('"other"')
    for reference, said in ((run.ctx["kept"], "checksum"), (run.ctx["brief"], "expired"), ({"ref": "../x"}, "never")):
        with pytest.raises(EtlanticError, match=f"PMXFORM724.*{said}"):
            playbooks.result(reference, state=tmp_path / "state")


def test_a_sub_playbook_gives_its_ctx_or_its_failure_or_runs_out_of_time(play, written, tmp_path):
    written(
        """
workload: {n: 0}
workflow:
  - step: divide
    tool:
      - {kind: await, signal: never, while: "{{ n == 9 }}"}
      - {kind: python, args: {n: "{{ n }}"}, code: result = 12 // n}
    set: {ctx.part: "{{ outcome.result }}", ctx.place: "{{ iter.parent.index | default(none) }}"}
""",
        "inner",
    )
    run, events = play("""
workflow:
  - step: each
    loop: {in: [3, 0, 9]}
    tool:
      kind: playbook
      path: inner.yaml
      args: {n: "{{ item }}"}
      spec:
        timeout: "{{ 0.1 if item == 9 else 600 }}"
        policy:
          rules:
            - else:
                do: continue
                set: {ctx.all: "{{ ctx.all | default([]) + [outcome.error.kind | default(outcome.result)] }}"}
""")
    assert run.ctx["all"] == [{"part": 4, "place": 0}, "playbook", "timeout"]
    inner = [playbooks.status(event["playbook"], state=tmp_path / "state") for event in named(events, "task.waiting")]
    assert [each.status for each in inner] == ["done", "failed", "cancelled"]
    assert [each.id for each in playbooks.list_runs(state=tmp_path / "state")] == [run.id]


def test_a_credential_is_neither_stored_nor_shown(play, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := "tok-7f3a9c51e2")
    run, events = play("""
keychain: [{name: shop, env: SHOP_TOKEN}]
workflow:
  - step: each
    loop: {in: [1, 20000], spec: {mode: parallel}}
    tool:
      kind: python
      args: {token: "{{ keychain.shop }}", times: "{{ item }}"}
      code: result = [token] * times
      set: {ctx.echo: "{{ outcome.result[0] }}"}
    next: fail
  - step: fail
    tool: {kind: python, args: {token: "{{ keychain.shop }}"}, code: raise ValueError(token)}
""")
    assert (run.ctx, run.error["message"]) == ({"echo": "***"}, "ValueError: ***")
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert secret not in f"{run}{events}{stored}"


def test_an_attempt_has_a_new_key_only_after_a_success(play):
    run, _ = play("""
workflow:
  - step: a
    tool:
      kind: python
      code: |
        assert context.attempt != 2, context.key
        result = context.key
      spec:
        policy:
          rules:
            - when: "{{ _attempt < 4 }}"
              then: {do: retry, attempts: 4, set: {ctx.keys: "{{ ctx.keys | default([]) + [outcome] }}"}}
    set: {ctx.last: "{{ outcome.result }}"}
""")
    first, failed, third = run.ctx["keys"]
    assert failed["error"]["message"].endswith(third["result"])
    assert len({first["result"], third["result"], run.ctx["last"]}) == 3


def test_a_label_comes_before_a_key_of_the_result_and_a_whole_outcome_has_its_manifest(play):
    run, _ = play("""
workflow:
  - step: pull
    until: "{{ page.page == 2 }}"
    tool:
      - page: {kind: noop, result: {page: "{{ page.page | default(0) + 1 }}"}}
    next: [{step: use, args: {source: "{{ pull.page }}"}}]
  - {step: use, set: {ctx.source: "{{ args.source }}"}}
""")
    assert run.ctx["source"]["manifest"]["parts"] == [{"data": {"page": 1}}, {"data": {"page": 2}}]


@pytest.mark.parametrize(
    "step",
    [
        "loop: {in: [7]}, tool: {kind: noop, result: '{{ item }}'}, set: {ctx.got: '{{ outcome }}'}",
        "tool: {kind: noop, result: 7}, set: {ctx.got: '{{ event }}'}",
        "tool: [{kind: noop, result: 7}, {kind: noop, args: {manifest: '{{ outcome.manifest }}'}}], "
        "set: {ctx.got: '{{ outcome.result }}'}",
    ],
)
def test_a_manifest_is_never_falsely_empty(play, step):
    assert play(f"workflow: [{{step: a, {step}}}]")[0].ctx["got"]["manifest"]["parts"] == [{"data": 7}]
