"""Each pattern of the grammar, run by the interpreter against real parts on loopback."""

import subprocess
import uuid
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from etlantic import EtlanticError, playbooks

pytestmark = pytest.mark.slow


@pytest.fixture
def play(tmp_path, served):
    def played(text, on_event=None, **workload):
        (path := tmp_path / "playbook.yaml").write_text(text)
        id, events = playbooks.submit(path, workload, state=served), []
        for event in playbooks.follow(id, state=served):
            events.append(event)
            if on_event:
                on_event(id, event)
        run = playbooks.status(id, state=served)
        steps = [event["step"] for event in events if event["name"] == "step.started"]
        return SimpleNamespace(status=run.status, error=run.error, ctx=run.ctx, events=events, steps=steps)

    return played


def named(run, name):
    return [event for event in run.events if event["name"] == name]


def test_a_parallel_loop_fetches_transforms_and_stores(play, web, postgres, monkeypatch):
    monkeypatch.setenv("DB", database := postgres.new_database())
    postgres.psql(database, "CREATE TABLE totals (shop text, total int)")
    web.answer = lambda request: {"sales": [len(request.path), 10]}
    run = play(
        """
        keychain: [{name: db, kind: postgres}]
        workflow:
          - step: gather
            spec: {policy: {admit: {rules: [{when: "{{ workload.shops }}", then: {allow: true}}]}}}
            loop: {spec: {mode: parallel}, in: "{{ workload.shops }}", iterator: shop}
            tool:
              - ask: {kind: http, url: "{{ workload.api }}/{{ iter.shop }}"}
              - add: {kind: python, args: {sales: "{{ _prev.sales }}"}, code: result = sum(sales)}
              - keep: {kind: postgres, auth: db, command: "INSERT INTO totals VALUES ({{ iter.shop }}, {{ _prev }})"}
            next:
              spec: {mode: exclusive}
              arcs:
                - {step: note, when: "{{ event.name == 'step.done' }}", args: {by: gather}}
          - step: note
            set: {ctx.by: "{{ args.by }}"}
        """,
        api=web.url,
        shops=["a", "o'b"],
    )
    assert (run.error, run.ctx) == (None, {"by": "gather"})
    assert postgres.psql(database, "SELECT * FROM totals ORDER BY 1") == ["a|12", "o'b|16"]


RETRYING = """
workflow:
  - step: pull
    tool:
      - ask:
          kind: http
          url: "{{ workload.api }}"
          spec:
            policy:
              rules:
                - when: "{{ outcome.status == 'error' and outcome.http.status in [429,500,502,503,504] }}"
                  then: { do: retry, attempts: 3, backoff: exponential, delay: 0.01 }
                - when: "{{ outcome.status == 'error' and outcome.http.status in [401,403] }}"
                  then: { do: fail }
                - else:
                    then: { do: continue }
    next:
      arcs:
        - {step: onward, when: "{{ event.name == 'step.done' }}"}
        - {step: recover, when: "{{ event.name == 'step.failed' }}"}
  - step: onward
  - step: recover
"""


@pytest.mark.parametrize(
    ("statuses", "then"), [([503, 429, 200], "onward"), ([502] * 3, "recover"), ([403], "recover"), ([404], "onward")]
)
def test_rules_retry_fail_or_go_on_and_an_arc_catches_a_failure(play, web, statuses, then):
    web.answer = lambda request: (statuses[len(web.requests) - 1], {})
    run = play(RETRYING, api=web.url)
    assert (run.status, run.steps, len(web.requests)) == ("done", ["pull", then], len(statuses))


BY_JUMPS = """
      - begin: {kind: noop, spec: {policy: {rules: [{else: {then: {do: continue, set_iter: {page: 1}}}}]}}}
      - page:
          kind: http
          url: "{{ api }}"
          params: {city: "{{ iter.city }}", page: "{{ iter.page }}"}
          spec:
            policy:
              rules:
                - when: "{{ outcome.result.more }}"
                  then: {do: jump, to: page, set_iter: {page: "{{ iter.page + 1 }}"}}
                - else: {then: {do: break}}
      - never: {kind: python, code: 1 / 0}
"""
PAGE = """
      - name: page
        kind: http
        url: "{{ api }}"
        params: {city: "{{ iter.city }}", page: "{{ iter.page | default(1) }}"}
        set: {iter.page: "{{ iter.page | default(1) + 1 }}", iter.more: "{{ output.data.more }}"}
"""


@pytest.mark.parametrize(
    "paging",
    [BY_JUMPS, PAGE + '    until: "{{ iter.more == false }}"', PAGE + '    while: "{{ iter.more | default(true) }}"'],
    ids=["jump", "until", "while"],
)
def test_pages_inside_a_parallel_loop_gather_in_a_manifest_that_a_transform_reads(play, web, tmp_path, paging):
    def answer(request):
        city, page = request.query["city"], int(request.query["page"])
        # The second page is too large for the log.
        rows = [{"city": city, "page": page, "note": "n" * 70_000 * (page == 2)}]
        return {"hotels": rows, "more": page < len(city)}

    web.answer = answer
    (tmp_path / "jobs.py").write_text("import attrs\n@attrs.define\nclass Hotel:\n    city: str\n    page: int")
    run = play(
        f"""
workflow:
  - step: pull
    loop: {{in: [ys, rio], iterator: city, spec: {{mode: parallel, max_in_flight: 2}}}}
    tool:{paging}
    next: {{arcs: [{{step: load, when: "{{{{ event.name == 'loop.done' }}}}"}}]}}
  - step: load
    tool: {{kind: transform, job: "jobs.py:Hotel", inputs: "{{{{ pull.page.manifest }}}}", outputs: hotels.csv}}
""",
        api=web.url,
    )
    assert run.error is None and len(named(run, "result.stored")) == 2 and "n" * 2000 not in str(run.events)
    assert (tmp_path / "hotels.csv").read_text().replace('"', "").split() == [
        "city,page",
        "ys,1",
        "ys,2",
        "rio,1",
        "rio,2",
        "rio,3",
    ]


def test_a_large_result_is_a_reference_with_extracted_fields_and_goes_to_s3(play, web, bucket):
    web.answer = lambda request: {"sensor": "t1", "readings": list(range(20_000))}
    run = play(
        """
        workflow:
          - step: keep
            tool:
              - ask: {kind: http, url: "{{ api }}", spec: {result: {select: [{path: $.sensor, as: sensor}]}}}
              - put: {kind: artifact, path: "{{ bucket }}/{{ ask.extracted.sensor }}.json", data: "{{ ask.ref }}"}
              - get: {kind: artifact, ref: "{{ put.result }}"}
            set:
              ctx.kinds: "{{ [ask.ref.kind, put.result.kind, put.result.store] }}"
              ctx.path: "{{ put.result.ref }}"
              ctx.total: "{{ get.result.readings | sum }}"
        """,
        api=web.url,
        bucket=bucket,
    )
    kinds = ["result_ref", "result_ref", "s3"]
    assert (run.error, run.ctx) == (None, {"kinds": kinds, "path": f"{bucket}/t1.json", "total": sum(range(20_000))})


FORK = """
workflow:
  - step: fork
    next:
      spec: {mode: %s}
      arcs: [{step: none, when: "{{ false }}"}, {step: left, when: "{{ true }}"}, right]
  - {step: none, next: meet}
  - {step: left, tool: {kind: noop}, set: {ctx.left: true}, next: meet}
  - {step: right, tool: {kind: noop}, set: {ctx.right: true}, next: meet}
  - {step: meet, %s}
"""
BY_ADMISSION = """join: {mode: each}, spec: {policy: {admit: {rules: [
    {when: "{{ ctx.left is defined and ctx.right is defined and ctx.met is undefined }}", then: {allow: true}},
    {else: {then: {allow: false}}}]}}}, set: {ctx.met: true}"""


@pytest.mark.parametrize(
    ("mode", "join", "expected"),
    [
        ("exclusive", "", "left meet"),
        ("inclusive", "", "left right meet"),
        ("inclusive", "join: {mode: all, steps: [left, right]}", "left right meet"),
        ("inclusive", "join: {mode: any}", "left right meet"),
        ("inclusive", "join: {mode: n_of_m, n: 2}", "left right meet"),
        ("inclusive", "join: {mode: each}", "left right meet meet"),
        ("inclusive", BY_ADMISSION, "left right meet"),
    ],
    ids=lambda text: text[:22],
)
def test_arcs_fork_and_steps_join(play, mode, join, expected):
    run = play(FORK % (mode, join))
    assert (run.error, Counter(run.steps)) == (None, Counter(["fork", *expected.split()]))


def test_an_arc_back_loops_and_a_retry_polls(play, web):
    web.answer = lambda request: {"ready": len(web.requests) % 2 == 0}
    run = play(
        """
        workflow:
          - step: poll
            tool:
              kind: http
              url: "{{ api }}"
              spec: {policy: {rules: [{when: "{{ not outcome.result.ready }}", then: {do: retry}}]}}
            set: {ctx.rounds: "{{ ctx.rounds | default(0) + 1 }}"}
            next: {arcs: [{step: poll, when: "{{ ctx.rounds < 3 }}"}]}
        """,
        api=web.url,
    )
    assert (run.ctx, len(web.requests)) == ({"rounds": 3}, 6)


def test_a_playbook_calls_its_workbook_and_another_playbook(play, tmp_path):
    (tmp_path / "child.yaml").write_text("workflow: [{step: only, set: {ctx.square: '{{ n * n }}'}}]")
    run = play("""
        workbook: [{name: next_one, tool: {kind: python, code: result = n + by, args: {by: 1}}}]
        workflow:
          - step: each
            loop: {in: [1, 2], iterator: n, spec: {mode: sequential}}
            tool:
              - {kind: workbook, name: next_one, args: {n: "{{ iter.n }}"}}
              - {kind: playbook, path: child.yaml, args: {n: "{{ _prev }}"}}
            set: {ctx.squares: "{{ each.result | map(attribute='square') }}"}
        """)
    assert (run.error, run.ctx) == (None, {"squares": [4, 9]})


def test_a_timer_an_approval_and_a_time_out(play, served):
    def approve(id, event):
        if event["name"] == "task.waiting" and event.get("signal") == "approval":
            playbooks.signal(id, "approval", {"by": "ops"}, state=served)

    run = play(
        """
        workflow:
          - {step: pause, tool: [{sleep: "20ms"}], next: ask}
          - {step: ask, await: approval, set: {ctx.by: "{{ ask.result.by }}"}, next: again}
          - step: again
            await: {signal: never, timeout: 20ms}
            next: {arcs: [{step: late, when: "{{ event.error.kind == 'timeout' }}"}]}
          - step: late
        """,
        approve,
    )
    assert (run.status, run.ctx, run.steps[-1]) == ("done", {"by": "ops"}, "late")


def test_a_failure_undoes_the_finished_steps_in_reverse(play, web):
    web.answer = lambda request: (500 if request.path == "/car" else 200, {"id": request.path[1:]})
    booking = """
          - step: %s
            tool: {name: book, kind: http, url: "{{ api }}/%s"}
            compensate: {kind: http, url: "{{ api }}/cancel/{{ book.result.id }}"}
            next: %s"""
    steps = [("flight", "hotel"), ("hotel", "car"), ("car", [])]
    run = play("workflow:" + "".join(booking % (name, name, then) for name, then in steps), api=web.url)
    paths = [request.path for request in web.requests]
    assert (run.status, paths) == ("failed", ["/flight", "/hotel", "/car", "/cancel/hotel", "/cancel/flight"])


def test_an_echoed_credential_is_nowhere_in_the_state(play, web, monkeypatch, served):
    monkeypatch.setenv("SHOP", secret := uuid.uuid4().hex)
    web.answer = lambda request: {"you": request.headers["X-Key"], "filler": "x" * 70_000}
    run = play(
        """
        keychain: [{name: shop}]
        workflow:
          - step: ask
            tool:
              - kind: http
                url: "{{ api }}"
                headers: {X-Key: "{{ keychain.shop }}"}
                set: {ctx.you: "{{ output.data.you }}"}
              - {kind: python, args: {key: "{{ keychain.shop }}"}, code: raise ValueError(key)}
        """,
        api=web.url,
    )
    assert (web.requests[0].headers["X-Key"], run.ctx, run.error["message"]) == (
        secret,
        {"you": "***"},
        "ValueError: ***",
    )
    # Closing a file that SQLite has open in this process would drop its locks.
    search = ["grep", "-rl", secret, Path(served).parent]
    assert subprocess.run(search, capture_output=True).returncode == 1


def test_a_retry_of_a_transform_that_found_nothing_reads_again(play, tmp_path):
    (tmp_path / "jobs.py").write_text("import attrs\n@attrs.define\nclass Row:\n    id: int")
    run = play("""
        workflow:
          - step: poll
            tool:
              kind: transform
              job: jobs.py:Row
              inputs: "{{ [{'id': 1}] if _attempt == 2 else [] }}"
              outputs: {table: rows, store: w.duckdb, kind: append}
              spec: {policy: {rules: [{when: "{{ outcome.result.rows == 0 }}", then: {do: retry}}]}}
            set: {ctx.inserted: "{{ outcome.result.inserted }}"}
        """)
    assert (run.error, run.ctx) == (None, {"inserted": 1})


def test_an_arc_back_through_the_load_stores_each_page_of_a_streamed_manifest_once(play, web, postgres, monkeypatch):
    monkeypatch.setenv("DB", database := postgres.new_database())
    postgres.psql(database, "CREATE TABLE pages (n int)")
    web.answer = lambda request: {"page": len(web.requests), "filler": "x" * 70_000}
    run = play(
        """
        keychain: [{name: db, kind: postgres}]
        workflow:
          - step: pull
            tool: [page: {kind: http, url: "{{ api }}", until: "{{ outcome.result.page is even }}"}]
            next: store
          - step: store
            loop: {in: "{{ pull.page.manifest }}"}
            tool: {kind: postgres, auth: db, command: "INSERT INTO pages VALUES ({{ item.page }})"}
            next: [{step: pull, when: "{{ pull.result.page < 4 }}"}]
        """,
        api=web.url,
    )
    assert (run.error, postgres.psql(database, "SELECT n FROM pages")) == (None, ["1", "2", "3", "4"])


@pytest.mark.parametrize(("second", "then"), [("fine", "validate"), ("bad", "cleanup")])
def test_a_loop_is_routed_by_how_it_ends_and_admission_skips_a_step(play, web, second, then):
    web.answer = lambda request: (500 if request.path == "/bad" else 200, {})
    run = play(
        """
        workflow:
          - step: each
            loop: {in: [first, "{{ second }}"]}
            tool: {kind: http, url: "{{ api }}/{{ item }}"}
            next:
              arcs:
                - {step: validate, when: "{{ event.name == 'loop.done' }}"}
                - {step: cleanup, when: "{{ event.name == 'step.failed' }}"}
          - {step: validate, next: barred}
          - {step: cleanup, next: barred}
          - step: barred
            spec: {policy: {admit: {rules: [{else: {then: {allow: false}}}]}}}
            tool: {kind: http, url: "{{ api }}/never"}
        """,
        api=web.url,
        second=second,
    )
    assert (run.status, run.steps, len(named(run, "step.skipped"))) == ("done", ["each", then], 1)
    assert [request.path for request in web.requests] == ["/first", f"/{second}"]


@pytest.mark.parametrize(("join", "is_published"), [("{mode: all}", True), ("{n: 2}", False)])
def test_a_join_may_require_the_branch_whose_failure_was_handled(play, web, join, is_published):
    web.answer = lambda request: (500, {})
    run = play(
        f"""
        workflow:
          - {{step: fork, next: {{spec: {{mode: inclusive}}, arcs: [orders, customers]}}}}
          - step: orders
            tool: {{kind: http, url: "{web.url}"}}
            next: [{{step: alert, when: "{{{{ event.name == 'step.failed' }}}}"}}, publish]
          - {{step: customers, next: publish}}
          - {{step: alert}}
          - {{step: publish, join: {join}}}
        """
    )
    assert (run.status, "publish" in run.steps) == ("done", is_published)


def test_every_function_takes_the_path_of_a_playbook(play, tmp_path, served):
    ids = []
    run = play("workflow: [{step: only}]", lambda id, event: ids.append(id))
    path, status = str(tmp_path / "playbook.yaml"), playbooks.status(ids[0], state=served)
    assert playbooks.graph(path) == playbooks.graph(playbooks.load(path))
    assert playbooks.page(path, status, run.events) == playbooks.page(playbooks.load(path), status, run.events)
    with pytest.raises(EtlanticError, match="its file's path"):
        playbooks.graph({"workflow": []})
