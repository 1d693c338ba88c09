import json
import random
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import pytest

from etlantic import playbooks
from etlantic.cli import main
from etlantic.playbooks.summaries import Run
from etlantic.playbooks.views.layout import Box, Edge, arrange

SLY = '<script>"a" & \\ `b` \x1b[2J</script>'


@pytest.fixture
def path(tmp_path):
    failing = {"kind": "python", "args": {"why": SLY}, "code": "raise ValueError(why)"}
    failing["spec"] = {"policy": {"rules": [{"else": {"do": "retry", "attempts": 2}}]}}
    arcs = [{"step": "end", "when": "{{ event.name == 'step.done' }}"}, {"step": "start", "when": "{{ 1 < 0 }}"}]
    steps = [
        {"step": "start", "set": {"ctx.note": SLY}, "next": SLY},
        {"step": SLY, "loop": {"in": [1]}, "tool": [{SLY: failing}], "next": arcs},
        {"step": "end"},
    ]
    (path := tmp_path / "a.yaml").write_text(json.dumps({"metadata": {"name": SLY}, "workflow": steps}))
    return path


def test_the_text_has_each_step_task_and_arc(path, capsys):
    path.write_text(path.read_text().replace(json.dumps(SLY), '"odd"'))
    assert not main(["playbook", "graph", str(path)])
    assert capsys.readouterr().out.split("\n\n")[2].splitlines() == [
        "odd  (for item in [1])",
        "  | odd: python, retry",
        "  -> end    on step.done",
        "  -> start  1 < 0",
    ]


def test_names_stay_text_in_every_format(path):
    drawn = {name: playbooks.graph(playbooks.load(path), name) for name in ("text", "mermaid", "dot", "svg")}
    assert "\x1b" not in "".join(drawn.values()) and "<script" not in drawn["mermaid"] + drawn["svg"]
    assert drawn["mermaid"].count("-->") == drawn["dot"].count("->") == 3 and '\\"a\\" &amp; \\\\' in drawn["dot"]
    assert SLY.replace("\x1b", "\ufffd") in ElementTree.fromstring(drawn["svg"]).itertext()


@pytest.mark.parametrize("seed", range(10))
def test_nothing_in_a_layout_overlaps(seed):
    chance = random.Random(seed)
    boxes = [Box(chance.randint(50, 200), chance.randint(20, 90)) for _ in range(9)]
    edges = [Edge(*chance.sample(boxes, 2), Box(chance.randint(0, 90), 18)) for _ in range(14)]
    width, height = arrange(boxes, edges)
    placed = {*boxes, *(box for edge in edges for box in edge.route)}
    assert all(box.x + box.width / 2 <= width and box.y + box.height <= height for box in placed)
    for a, b in combinations(placed, 2):
        assert abs(a.x - b.x) > (a.width + b.width) / 2 or a.y > b.y + b.height or b.y > a.y + a.height


class Read(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.mark.slow
def test_the_page_of_a_run_stands_alone_and_has_its_attempts_and_errors(path, served, tmp_path):
    id = playbooks.submit(path, state=served)
    assert list(playbooks.follow(id, state=served))[-1]["status"] == "failed"
    assert not main(["playbook", "status", id, "--state", served, "--html", str(tmp_path / "run.html")])
    page = Read((tmp_path / "run.html").read_text())
    assert not [tag for tag, said in page.tags if tag in ("script", "link") or said.keys() & {"src", "href"}]
    assert {"Steps", "Timeline", "Attempts", "Errors", "ctx", "not run"} <= set(page.texts)
    assert page.texts.count(f"ValueError: {SLY}".replace("\x1b", "\ufffd")) == 3
    bars = [said["title"] for tag, said in page.tags if tag == "i" and "iteration" in said.get("title", "")]
    assert [bar.rpartition(",")[0] for bar in bars] == [f"iteration 0, attempt {n}, failed" for n in (1, 2)]


def test_the_page_of_a_long_run_stays_small(path):
    place = {"step": "start", "task": "ask", "attempt": 1}
    error = {"message": "no"}
    events = []
    for n in range(3000):
        ending = (
            {"name": "task.attempt.failed", "outcome": {"error": error}} if n % 2 else {"name": "task.attempt.done"}
        )
        events.append({"id": "r:1", "name": "task.attempt.started", "at": n, "iteration": n, **place})
        events.append({"id": "r:2", "at": n + 0.5, "iteration": n, **place, **ending})
    run = Run(id="r", playbook="a", status="done", started=0, ended=3000, error=None)
    page = playbooks.page(playbooks.load(path), run, events)
    assert len(page) < 150_000 and "the last 200 of 1,500" in page and "3,000" in page
