"""What mypy accepts and rejects in a user's program. It runs once, for all of them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
JOBS = """
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict, assert_type

import polars as pl
from annotated_types import Ge

import etlantic as et
from etlantic import Input, InvalidOutput, Output, Parameter
from etlantic import functions as F

@dataclass
class Person:
    age: int

class Sorted(TypedDict):
    valid: Output[Person]
    invalid: InvalidOutput[Person]

@et.transformation
def adults(people: Input[Person], minimum_age: Parameter[Annotated[int, Ge(0)]] = 18) -> Output[Person]:
    return people.filter(F.col("age") >= minimum_age.cast("int"))

@et.transformation(dialect="pyspark")
def sort(people: Input[Person], *, minimum_age: Parameter[int | None] = None) -> Sorted:
    return {"valid": adults(people, minimum_age=minimum_age + 1), "invalid": people.filter(people.age < minimum_age)}

frame = et.frame([(30,)], Person)
lazy = pl.LazyFrame({"age": [30]})
"""
BODY = "@et.transformation\ndef job(people: Input[Person], age: Parameter[int]) -> {}:\n    return {}"
CORRECT = [
    "assert_type(adults(frame, minimum_age=21), et.Frame)",
    "assert_type(adults('people.csv', 21), et.Frame)",
    "assert_type(adults(Path('people.csv')), et.Frame)",
    "assert_type(adults(et.File('people.txt', format='csv')), et.Frame)",
    "assert_type(adults({'age': [30]}), et.Frame)",
    "assert_type(sort([{'age': 30}], minimum_age=None)['valid'], et.Frame)",
    "adults(people=frame, minimum_age=et.SecretValue(21)).show()",
    "print(adults(lazy, minimum_age=21).collect().height)",
    "kept: pl.LazyFrame = sort(people=lazy)['valid']",
    "assert_type(et.run(sort, {'people': frame}, params={'minimum_age': 21}, engine='polars'), dict[str, et.Frame])",
    "et.write(et.run(adults.plan, {'people': 'people.csv'}), {'result': 'adults.csv'})",
    "jobs: list[et.Transformation] = [adults, sort]\njobs[0](frame, anything=1)",
    BODY.format("Output[Person]", "sort(adults(people, age), minimum_age=3)['valid']"),
]
WRONG = [
    "adults(frame, minimun_age=21)",
    "adults(lazy, minimun_age=21)",
    "sort('people.csv', minimun_age=21)",
    "adults(peple=frame)",
    "adults(minimum_age=21)",
    "adults(frame, 21, 22)",
    "sort(frame, 21)",
    "sort(frame)['vlid']",
    "sort(frame).collect()",
    "et.run(adults, {'people': frame}, parms={'minimum_age': 21})",
    "et.run(adults, frame)",
    BODY.format("Output[Person]", "adults(people, minimun_age=age)"),
    BODY.format("Output[Person]", "sort(people)['vlid']"),
    BODY.format("Output[Person]", "people.limit(1, 2)"),
    BODY.format("Output[Person]", "age"),
    BODY.format("Sorted", "{'valid': people}"),
]


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    """The lines that mypy objects to, by program or example."""
    folder = tmp_path_factory.mktemp("programs")
    programs = {folder / f"program_{at}.py": text for at, text in enumerate([*CORRECT, *WRONG])}
    for path, text in programs.items():
        path.write_text(f"{JOBS}{text}\n")
    command = [sys.executable, "-m", "mypy", "--show-absolute-path", *programs, *EXAMPLES]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 1, result.stdout + result.stderr
    found = {}
    # mypy's cache repeats a program's errors under the folder of an earlier run.
    for path, line, message in re.findall(r"^(.+?):(\d+): error: (.*)", result.stdout, re.MULTILINE):
        found.setdefault(programs.get(folder / Path(path).name, Path(path)), {})[int(line)] = message
    return found


@pytest.mark.parametrize("program", [*CORRECT, *EXAMPLES], ids=lambda program: getattr(program, "name", None))
def test_a_correct_program_is_accepted(complaints, program):
    assert complaints.get(program) is None


@pytest.mark.parametrize("program", WRONG)
def test_a_mistake_is_rejected_on_its_own_line(complaints, program):
    assert list(complaints.get(program, ())) == [len(f"{JOBS}{program}".splitlines())]
