"""An interpreter for the generated playbooks that shares no code with ours, and does one thing at a time.

It always runs the first step in the file that has a token. Arcs lead forward, so all that can arrive has by then.
"""

from collections import defaultdict


class Names(dict):
    __getattr__ = dict.__getitem__


def value_of(template, names):
    if isinstance(template, dict):
        return {key: value_of(each, names) for key, each in template.items()}
    return eval(template[2:-2], {}, names) if str(template).startswith("{{") else template


class Reference:
    def __init__(self, playbook):
        self.steps = {step["step"]: step for step in playbook["workflow"]}
        self.most_jumps = playbook["limits"]["jumps"]
        self.ctx, self.workload = Names(), Names(playbook["workload"])
        # Each is a name, a step, an iteration, a task and a detail.
        self.events = [("playbook.started", None, None, None, None), ("workflow.started", None, None, None, None)]
        self.tokens, self.failed, self.closed, self.undoable = defaultdict(list, start=[{}]), [], set(), []
        while name := next((name for name in self.steps if self.tokens[name]), None):
            self.arrive(name, self.tokens.pop(name))
        for step, names in reversed(self.undoable if self.failed else []):
            self.emit("compensation.started", (step["step"], "undo"))
            is_fine = self.pipeline({"tool": step["compensate"]}, names, (step["step"], "undo"))
            self.emit("compensation.done" if is_fine else "compensation.failed", (step["step"], "undo"))
        self.status = "failed" if self.failed else "done"
        self.emit("workflow.finished", (None, None), detail=self.status)
        self.emit("playbook.finished", (None, None), detail=self.status)

    def emit(self, name, place, task=None, detail=None):
        self.events.append((name, *place, task, detail))

    def leads(self, source, target):
        order = list(self.steps)
        following = [arc["step"] for arc in self.steps[source].get("next", {}).get("arcs", ())]
        forward = [name for name in following if order.index(name) > order.index(source) and name not in self.closed]
        return target in forward or any(self.leads(name, target) for name in forward)

    def arrive(self, name, tokens):
        join = self.steps[name].get("join", {"mode": "all"})
        is_behind_failure = join["mode"] == "all" and any(self.leads(failed, name) for failed in self.failed)
        if is_behind_failure or len(tokens) < join.get("n", 1):
            self.emit("step.skipped", (name, None))
            return
        if join["mode"] in ("any", "n_of_m"):
            self.closed.add(name)
        for args in tokens if join["mode"] == "each" else tokens[-1:]:
            self.step(self.steps[name], {"workload": self.workload, "ctx": self.ctx, "input": args, "iter": Names()})

    def step(self, step, names):
        place, policy = (step["step"], None), step.get("spec", {}).get("policy", {})
        self.emit("step.scheduled", place)
        if "admit" in policy:
            is_refused = value_of(policy["admit"]["rules"][0]["when"], names)
            self.emit("policy.admit.evaluated", place, detail=not is_refused)
            if is_refused:
                self.emit("step.skipped", place)
                return
        self.emit("step.started", place)
        is_fine = self.loop(step, policy, names) if "loop" in step else self.pipeline(step, names, place)
        if is_fine:
            self.assign(step["set"], names)
            self.undoable += [(step, {**names, "iter": Names()})] * ("compensate" in step)
        names["event"] = Names(name="step.done" if is_fine else "step.failed")
        routing = step.get("next", {"arcs": []})
        tried = [arc for arc in routing["arcs"] if is_fine or "event" in arc.get("when", "")]
        taken = [arc for arc in tried if value_of(arc.get("when", True), names)]
        taken = taken if routing.get("spec", {}).get("mode") == "inclusive" else taken[:1]
        self.emit(names["event"].name, place)
        if not (is_fine or taken):
            self.failed.append(step["step"])
        elif routing["arcs"]:
            self.emit("next.evaluated", place, detail=[arc["step"] for arc in taken])
        for arc in taken:
            self.tokens[arc["step"]].append(value_of(arc.get("args", {}), names))

    def loop(self, step, policy, names):
        self.emit("loop.started", (step["step"], None))
        for index, item in enumerate(step["loop"]["in"]):
            self.emit("loop.iteration.started", place := (step["step"], index))
            is_fine = self.pipeline(step, {**names, "iter": Names(item=item, index=index)}, place)
            self.emit("loop.iteration.done" if is_fine else "loop.iteration.failed", place)
            if not is_fine and policy["failure"]["mode"] == "fail_fast":
                return False
        self.emit("loop.done", (step["step"], None))
        return True

    def pipeline(self, step, names, place):
        tasks = [next(iter(task.items())) for task in step.get("tool", ())]
        position = jumps = 0
        while position < len(tasks):
            action = self.task(*tasks[position], names, place)
            if action["do"] in ("break", "fail"):
                return action["do"] == "break"
            position, jumps = (int(action["to"][1:]), jumps + 1) if action["do"] == "jump" else (position + 1, jumps)
            is_over = position == len(tasks)
            if is_over and (value_of(step.get("while"), names) or not value_of(step.get("until", True), names)):
                position, jumps = 0, jumps + 1
            if jumps > self.most_jumps:
                return False
        return True

    def task(self, label, task, names, place):
        self.emit("task.started", place, label)
        rules = task.get("spec", {}).get("policy", {}).get("rules", ())
        for attempt in range(1, 99):
            self.emit("task.attempt.started", place, label, attempt)
            if task["kind"] == "sleep":
                self.emit("task.waiting", place, label)
            args = value_of(task.get("args", {}), {**names, "_attempt": attempt})
            is_fine = not args.get("fails")
            self.emit("task.attempt.done" if is_fine else "task.attempt.failed", place, label, attempt)
            if is_fine and args.get("padding", 0) > 65_536:
                self.emit("result.stored", place, label)
            names = {**names, "outcome": Names(status="ok" if is_fine else "error", result=Names(args))}
            matching = (rule.get("else", rule)["then"] for rule in rules if value_of(rule.get("when", True), names))
            action = next(matching, {"do": "continue" if is_fine else "fail"})
            self.assign(action.get("set", {}), names)
            if action["do"] == "retry" and attempt >= action.get("attempts", 3):
                action = {"do": "fail"}
            if rules:
                self.emit("policy.task.evaluated", place, label, action["do"])
            if action["do"] != "retry":
                break
        if is_fine := is_fine and action["do"] != "fail":
            self.assign(task.get("set", {}), names)
        self.emit("task.done" if is_fine else "task.failed", place, label)
        return action

    def assign(self, assignments, names):
        for target, value in value_of(assignments, names).items():
            scope, name = target.split(".")
            names[scope][name] = value


def comparable(event):
    detail = next((event[key] for key in ("attempt", "do", "allow", "status", "to") if key in event), None)
    iteration = "undo" if event.get("compensating") else event.get("iteration")
    return event["name"], event.get("step"), iteration, event.get("task"), detail


def lanes(events, playbook):
    """The events of each step and each iteration, in their order. Lanes interleave as they may."""
    found, first_failure, current = defaultdict(list), {}, defaultdict(int)
    stopping = {
        step["step"]
        for step in playbook["workflow"]
        if "loop" in step and step["spec"]["policy"]["failure"]["mode"] == "fail_fast"
    }
    for event in events:
        name, step, iteration = event[:3]
        current[step] += name == "loop.started"
        found[step, current[step], iteration].append(event)
        if name == "loop.iteration.failed" and step in stopping:
            first_failure[step, current[step]] = min(iteration, first_failure.get((step, current[step]), iteration))
    # In a parallel loop, items after the one that fails may have begun.
    return {
        lane: each
        for lane, each in found.items()
        if not (isinstance(lane[2], int) and lane[2] > first_failure.get(lane[:2], lane[2]))
    }


def assert_agrees(playbook, run, events):
    expected, found = Reference(playbook), list(map(comparable, events))
    assert len({event["id"] for event in events}) == len(events)
    assert lanes(found, playbook) == lanes(expected.events, playbook)
    assert (run.status, run.ctx) == (expected.status, expected.ctx)
    if "inclusive" not in str(playbook) and "parallel" not in str(playbook):
        assert found == expected.events
