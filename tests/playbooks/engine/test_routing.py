"""What the generated playbooks do not reach between steps: the order of things, and odd cycles."""

from tests.playbooks.engine.generating import JOBS


def fork(*steps):
    return {"spec": {"mode": "inclusive"}, "arcs": list(steps)}


def counting(name, **more):
    return {"step": name, "set": {f"ctx.{name}": f"{{{{ ctx.{name} | default(0) + 1 }}}}"}, **more}


def order(events, name):
    return [event["step"] for event in events if event["name"] == name]


def test_branches_run_at_once_and_lose_no_write(play, tmp_path):
    def branch(name):
        task = {"kind": "python", "call": f"{JOBS}:meet", "args": {"trace": f"{tmp_path}/t", "name": name, "count": 2}}
        task["set"] = {"ctx.met": "{{ (ctx.met | default([]) + [outcome.result]) | sort }}"}
        return {"step": name, "tool": task, "next": {"arcs": [{"step": "both", "args": {name: 1, "last": name}}]}}

    joined = {"step": "both", "set": {"ctx.given": "{{ input }}"}}
    run, _ = play({"workflow": [{"step": "start", "next": fork("b", "a")}, branch("a"), branch("b"), joined]})
    assert run.ctx == {"met": ["a", "b"], "given": {"a": 1, "b": 1, "last": "b"}}


def test_a_join_of_some_starts_while_a_branch_still_runs_and_only_once(play, tmp_path):
    for join in ({"mode": "any"}, {"mode": "n_of_m", "n": 2}, {"steps": ["a", "b"]}):
        gate = tmp_path / f"gate-{join.get('mode')}"
        held = {"kind": "python", "call": f"{JOBS}:hold", "args": {"trace": f"{gate}.t", "name": "", "gate": str(gate)}}
        steps = [
            {"step": "start", "next": fork("a", "b", "slow")},
            *({"step": name, "tool": {"kind": "noop"}, "next": "first"} for name in "ab"),
            {"step": "slow", "tool": held, "next": "first"},
            counting("first", join=join, next="opens"),
            counting("opens", tool={"kind": "python", "args": {"path": str(gate)}, "code": "open(path, 'w').close()"}),
        ]
        run, _ = play({"workflow": steps})
        assert (run.status, run.ctx) == ("done", {"first": 1, "opens": 1})


def test_joins_start_once_in_each_round_of_a_cycle(play):
    again = {"arcs": [{"step": "start", "when": "{{ ctx.whole < 3 }}"}]}
    steps = [
        {"step": "start", "next": fork("a", "b")},
        {"step": "a", "next": fork("first", "whole")},
        {"step": "b", "next": "c"},
        counting("c", next={"arcs": [{"step": "b", "when": "{{ ctx.c is odd }}"}, "d"]}),
        {"step": "d", "next": fork("first", "whole")},
        counting("first", join={"mode": "any"}, next="whole"),
        counting("whole", next=again),
    ]
    run, _ = play({"workflow": steps})
    assert run.ctx == {"c": 6, "first": 3, "whole": 3}


def test_steps_that_could_each_reach_the_other_do_not_wait_for_ever(play):
    steps = [
        {"step": "start", "next": fork("a", "b")},
        counting("a", next="b"),
        counting("b", next={"arcs": [{"step": "a", "when": "{{ ctx.b < 2 }}"}]}),
    ]
    assert play({"workflow": steps})[0].ctx == {"a": 2, "b": 2}


def test_a_failed_run_undoes_its_steps_backwards_and_then_runs_the_final_step(play):
    run, events = play("""
executor: {spec: {final_step: report}}
workflow:
  - step: book
    tool: {kind: noop, result: seat 4}
    compensate: {kind: noop, result: "{{ book.result }}", set: {ctx.freed: "{{ outcome.result }}"}}
    next: pay
  - step: pay
    compensate: {kind: python, code: 1/0}
    next: ship
  - step: ship
    tool: {kind: python, code: raise OSError('no van')}
    compensate: {kind: noop, set: {ctx.wrong: true}}
    next: {arcs: [{step: report, when: "{{ outcome.result.sent }}"}]}
  - step: report
    set: {ctx.freed_before: "{{ ctx.freed }}"}
""")
    assert order(events, "compensation.started") == ["pay", "book"]
    assert (run.status, run.error["message"]) == ("failed", "OSError: no van")
    assert run.ctx == {"freed": "seat 4", "freed_before": "seat 4"}
    assert [run.steps[name].get("compensation") for name in ("book", "pay", "ship")] == ["done", "failed", None]


def test_best_effort_lets_a_step_fail_and_the_run_go_on(play):
    failing = {"step": "a", "spec": {"policy": {"failure": {"mode": "best_effort"}}}, "next": "b"}
    run, events = play({"workflow": [failing | {"tool": {"kind": "python", "code": "1/0"}}, counting("b")]})
    assert (run.status, run.ctx, order(events, "step.failed")) == ("done", {"b": 1}, ["a"])
