"""In each playbook here, a line that ends in `#! words` has one problem, whose message has those words."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

import etlantic as et
from etlantic.cli import main
from etlantic.playbooks.language.loading import check, load
from etlantic.playbooks.language.reading import from_document
from etlantic.playbooks.language.schema import SHIPPED, schema_text
from etlantic.playbooks.language.yaml_text import parse

HERE = Path(__file__).parent / "playbooks"
FILES = sorted(HERE.glob("*.yaml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_problem_is_found_once_on_its_line(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    expected = [(number, words.strip()) for number, line in lines for words in line.split("#!")[1:]]
    found = check(path)
    assert [problem.line for problem in found] == [number for number, _ in expected], "\n".join(map(str, found))
    for problem, (_, words) in zip(found, expected, strict=True):
        assert words in problem.message and problem.file == str(path)


def test_load_raises_all_problems_together():
    with pytest.raises(et.EtlanticError) as raised:
        load(HERE / "wrong_names.yaml")
    assert len(re.findall(r"wrong_names.yaml:\d+: PMXFORM7", str(raised.value))) == len(raised.value.problems) > 5


def test_the_command_reports_a_refused_playbook_as_json(tmp_path, capsys):
    (tmp_path / "jobs.py").write_text("print('imported')")
    (path := tmp_path / "a.yaml").write_text("workflow: [{step: s, tool: {kind: python, call: 'jobs:f'}}]")
    assert main(["playbook", "run", str(path), "--json", "--state", str(tmp_path / "state.sqlite")])
    printed = json.loads(capsys.readouterr().out)
    assert (printed["status"], printed["steps"]) == ("failed", {}) and "a.yaml:1" in printed["error"]["message"]


def meaning(playbook):
    def sets(owner):
        return [(each.scope, each.name, each.value.source) for each in owner.set]

    return [
        (step.name, task.label, task.kind, task.written, [(rule.do, sets(rule)) for rule in task.rules])
        for step, task in playbook.tasks()
    ]


def test_both_spellings_give_one_model_and_so_does_the_stored_document():
    older, newer = load(HERE / "older.yaml"), load(HERE / "newer.yaml")
    assert meaning(older) == meaning(newer) == meaning(from_document(json.loads(json.dumps(older.document))))
    assert [task.label for task in older.steps["pull"].tasks] == ["page", "task_1"]


def test_a_document_of_format_1_is_read_and_a_later_one_is_refused():
    content = {"workflow": [{"step": "a", "tool": {"kind": "python", "call": "gone.py:f"}}]}
    document = {"format": 1, "path": "/gone/daily.yaml", "content": content, "lines": {"": 1}}
    assert from_document(document).steps["a"].tasks[0].written == {"call": "gone.py:f"}
    with pytest.raises(et.EtlanticError, match="PMXFORM202"):
        from_document({**document, "format": 2})


def test_specs_merge_from_the_executor_down_and_lists_replace():
    step = load(HERE / "everything.yaml").steps["each"]
    inherited, own = step.tasks[:2]
    assert [rule.do for rule in inherited.rules] == ["retry"] and [rule.do for rule in own.rules] == ["break"]
    assert (inherited.timeout.source, own.timeout.source, own.result.select) == ("1m", "1m", {"first": ("data", 0)})
    assert [inherited.rules[0].wait(attempt, {}) for attempt in (1, 2, 3, 4)] == [2, 4, 8, 10]


def test_a_key_that_the_run_gives_is_known(tmp_path):
    (path := tmp_path / "a.yaml").write_text("workload: {a: 1}\nworkflow: [{step: s, sleep: '{{ workload.b + b }}'}]")
    assert (len(check(path)), check(path, ["b"])) == (2, [])


def test_the_playbooks_that_one_calls_are_checked(tmp_path):
    calling = "workflow: [{step: s, tool: {kind: playbook, path: %s, args: {n: '{{ %s }}'}}}]"
    (tmp_path / "a.yaml").write_text(calling % ("b.yaml", "1"))
    (tmp_path / "b.yaml").write_text(calling % ("a.yaml", "n + m"))
    assert [(Path(each.file).name, "'m'" in each.message) for each in check(tmp_path / "a.yaml")] == [("b.yaml", True)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_any_other(tmp_path, encoding):
    (path := tmp_path / "a.yaml").write_bytes("workload: {a: é}\r\nworkflow:\r\n- step: s\r\n".encode(encoding))
    assert load(path).workload == {"a": "é"}


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"text", b"workflow: []", b"workflow: [5]", b"a: \xe9", b"#" * 3_000_000], ids=len
)
def test_a_file_that_is_no_playbook_gets_a_coded_problem(tmp_path, content):
    (path := tmp_path / "a.yaml").write_bytes(content)
    assert {(problem.code[:7], problem.line) for problem in check(path)} == {("PMXFORM", 1)}


def places_in(value, path=()):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(each for key, part in parts for each in places_in(part, (*path, key)))]


@pytest.mark.slow
def test_a_value_of_the_wrong_kind_anywhere_is_a_problem_and_not_a_crash(tmp_path, request):
    text = json.dumps(parse((HERE / "everything.yaml").read_text(), "").value)
    (tmp_path / "jobs.py").write_text((HERE / "jobs.py").read_text())
    (tmp_path / "older.yaml").write_text("workflow: [{step: s}]")
    values = [None, 5, "x", "{{ 1 }}", [], [None], [5], {}, {"x": None}]
    is_long = request.config.getoption("long")
    for number, place in enumerate(places_in(json.loads(text))[1 :: 1 if is_long else 7]):
        for value in values if is_long else [values[number % len(values)]]:
            owner = content = json.loads(text)
            for key in place[:-1]:
                owner = owner[key]
            owner[place[-1]] = value
            (path := tmp_path / "a.yaml").write_text(json.dumps(content))
            assert all(problem.line for problem in check(path)), (place, value)


def test_the_shipped_schema_is_current():
    assert SHIPPED.read_text() == schema_text(), "run python -m etlantic.playbooks.language.schema"


@pytest.mark.parametrize("name", ["older", "newer", "everything", "wrong_keys"])
def test_the_schema_agrees_with_the_checker(name):
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    errors = list(validator.iter_errors(parse((HERE / f"{name}.yaml").read_text(), "").value))
    assert len(errors) > 5 if name == "wrong_keys" else errors == []
