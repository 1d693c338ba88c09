"""Random playbooks whose ending does not depend on how their branches interleave.

Every expression means the same in Jinja and in Python. Steps are listed so that arcs lead forward, but for the one
that closes a cycle. A step writes only its own keys of `ctx`, and a sum that nothing else reads.
"""

import random

JOBS = "tests.playbooks.engine.jobs"


def generated(seed, *, transforms=False):
    draw = random.Random(seed)
    names = [f"s{number}" for number in range(draw.randint(2, 7))]
    head = draw.randrange(len(names)) if draw.random() < 0.4 else len(names)
    cycle = names[head : head + draw.randint(1, 4)]
    branching = draw.random() < 0.7
    targets = {name: [] for name in names}
    for position, name in enumerate(names[1:], 1):
        # A cycle is entered at its first step and left at its last.
        sources = [
            each for each in names[:position] if (each in cycle if name in cycle[1:] else each not in cycle[:-1])
        ]
        for source in draw.sample(sources, min(len(sources), draw.choice([1, 1, 2, 3]))):
            targets[source].append(name)
    steps = []
    for name in names:
        arrivals = sum(name in each for each in targets.values())
        step = _step(draw, name, arrivals if name not in cycle else 0, branching, transforms)
        arcs = [_arc(draw, name, target) for target in targets[name]]
        mode = "inclusive" if branching and draw.random() < 0.85 else "exclusive"
        if cycle and name == cycle[-1]:
            again = {"step": cycle[0], "when": f"{{{{ ctx.runs_{name} < {draw.randint(2, 3)} }}}}"}
            arcs, mode = [again, *arcs], "exclusive"
        for arc in arcs[:-1] if mode == "exclusive" else ():
            # It always holds, which `check` cannot know.
            arc.setdefault("when", "{{ workload.base > 0 }}")
        steps.append(step | ({"next": {"spec": {"mode": mode}, "arcs": arcs}} if arcs else {}))
    empty = {f"ctx.{key}_{name}": value for name in names for key, value in (("runs", 0), ("seen", []))}
    start = {"step": "start", "set": {"ctx.sum": 0, **empty}, "next": {"arcs": [{"step": "s0"}]}}
    workload = {"base": draw.randint(1, 9), "trace": "", "store": ""}
    return {"workload": workload, "limits": {"jumps": draw.choice([3, 50, 50, 50])}, "workflow": [start, *steps]}


def _arc(draw, source, target):
    guards = [
        "event.name == 'step.done'",
        "event.name == 'step.failed'",
        "event.name in ['step.done', 'step.failed']",
        f"(ctx.runs_{source} + workload.base) % 3 != 0",
    ]
    arc = {"step": target, "args": {"last": f"{{{{ ctx.runs_{source} + {int(source[1:])} }}}}"}}
    return arc | ({"when": f"{{{{ {draw.choices(guards, [2, 1, 4, 2])[0]} }}}}"} if draw.random() < 0.5 else {})


def _step(draw, name, arrivals, branching, transforms):
    step, policy = {"step": name, "set": {f"ctx.runs_{name}": f"{{{{ ctx.runs_{name} + 1 }}}}"}}, {}
    value = f"workload.base + ctx.runs_{name} + iter.get('item', 0) + iter.get('page', 0)"
    if arrivals > 1 and draw.random() < 0.5:
        step["join"] = draw.choice([{"mode": "each"}, {"mode": "any"}, {"mode": "n_of_m", "n": 2}])
    else:
        value += " + input.get('last', 0)"
    if draw.random() < 0.1:
        rule = {"when": f"{{{{ (workload.base + ctx.runs_{name}) % 2 == 0 }}}}", "then": {"allow": False}}
        policy["admit"] = {"rules": [rule]}
    if draw.random() < 0.45:
        is_parallel = branching and draw.random() < 0.6
        items = [draw.randint(0, 20) for _ in range(draw.choice([0, 1, 3, 4, 9]))]
        spec = {"mode": "parallel", "max_in_flight": draw.randint(1, 3)} if is_parallel else {"mode": "sequential"}
        step["loop"] = {"in": items, "iterator": "item", "spec": spec}
        policy["failure"] = {"mode": draw.choice(["fail_fast", "best_effort"])}
    step["tool"] = [
        {f"t{number}": _task(draw, name, number, value)} for number in range(draw.choice([0, 1, 1, 2, 2, 3]))
    ]
    if transforms and draw.random() < 0.5 and len(step.get("loop", {}).get("in", ())) < 9:
        table = {"table": "marks", "store": "{{ workload.store }}", "kind": "append"}
        rows = {"rows": [{"step": name, "item": "{{ iter.get('index', -1) }}"}]}
        step["tool"].append(
            {"load": {"kind": "transform", "job": f"{JOBS}:Mark", "inputs": {"rows": rows}, "outputs": table}}
        )
    if step["tool"] and draw.random() < 0.15:
        step["tool"].append({"turn": {"kind": "noop", "set": {"iter.turn": "{{ iter.get('turn', 0) + 1 }}"}}})
        step |= draw.choice([{"while": "{{ iter.get('turn', 0) < 2 }}"}, {"until": "{{ iter.get('turn', 0) >= 2 }}"}])
    if draw.random() < 0.3:
        step["compensate"] = [
            {"undo": _work(name, "1", f"{draw.random() < 0.2}") | {"set": {"ctx.sum": "{{ ctx.sum - 1 }}"}}}
        ]
    return step | ({"spec": {"policy": policy}} if policy else {})


def _work(step, value, fails, padding=0):
    args = {"value": f"{{{{ {value} }}}}", "fails": f"{{{{ {fails} }}}}", "padding": padding}
    lane = {"trace": "{{ workload.trace }}", "step": step, "item": "{{ iter.get('index', -1) }}"}
    return {"kind": "python", "call": f"{JOBS}:work", "args": args | lane}


def _task(draw, step, number, value):
    if draw.random() < 0.08:
        return {"kind": "sleep", "seconds": 0.02}
    fails = draw.choices(["False", f"_attempt <= {draw.randint(1, 3)}", f"({value}) % 5 == 0"], [6, 2, 2])[0]
    task = _work(step, f"{value} + {number}", fails, draw.choices([0, 70_000], [9, 1])[0])
    writes = {
        "ctx.sum": "{{ ctx.sum + outcome.result.value }}",
        f"ctx.seen_{step}": f"{{{{ ctx.seen_{step} + [outcome.result.value] }}}}",
        f"ctx.last_{step}": "{{ outcome.result.value }}",
    }
    failed, fine = "outcome.status == 'error'", "outcome.status == 'ok'"
    paging = {"do": "jump", "to": f"t{draw.randint(0, number)}", "set": {"iter.page": "{{ iter.get('page', 0) + 1 }}"}}
    offered = [
        (0.5, failed, {"do": "retry", "attempts": draw.randint(2, 4), "delay": draw.choice([0, 0, 0.01])}),
        (0.3, failed, {"do": draw.choice(["continue", "break", "fail"])}),
        (0.25, f"{fine} and iter.get('page', 0) < {draw.randint(1, 4)}", paging),
        (0.15, f"{fine} and outcome.result.value % 4 == 0", {"do": draw.choice(["break", "break", "fail", "retry"])}),
    ]
    rules = [{"when": f"{{{{ {when} }}}}", "then": then} for chance, when, then in offered if draw.random() < chance]
    if draw.random() < 0.1:
        rules.append({"else": {"then": {"do": "continue", "set": {"ctx.sum": "{{ ctx.sum + 100 }}"}}}})
    task["set"] = {key: template for key, template in writes.items() if draw.random() < 0.7}
    return task | ({"spec": {"policy": {"rules": rules}}} if rules else {})
