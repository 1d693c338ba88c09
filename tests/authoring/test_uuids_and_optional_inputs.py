import json
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic
import pytest

import etlantic as et
from etlantic import Input, Output, Parameter
from etlantic import functions as F
from etlantic.cli import main
from etlantic.review.comparison import compare

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ID = UUID("0f8fad5b-d9cb-469f-a165-70867728950e")
SPELLINGS = [str(ID), str(ID).upper(), ID.hex, f"{{{ID}}}", ID.urn, f" {ID} "]


@dataclass
class Key:
    id: UUID | None


@dataclass
class Text:
    id: str


@et.transformation
def only(keys: Input[Key], wanted: Parameter[UUID] = ID.hex) -> Output[Key]:
    return keys.filter(keys.id == wanted)


@et.transformation
def keyed(texts: Input[Text]) -> Output[Key]:
    return texts


@pytest.mark.long_on_spark
def test_a_uuid_has_one_spelling_at_any_depth(engine):
    @dataclass
    class Keys:
        one: UUID | et.Invalid
        many: list[UUID]
        by_id: dict[UUID, Key]

    bad = ["", ID.hex[1:], f"{ID}\n", ID.hex.replace("f", "g")]
    rows = [(given, [ID.hex], {ID.urn: Key(ID.hex.upper())}) for given in (ID, *SPELLINGS, *bad)]
    found = et.frame(rows, Keys, engine=engine).collect()
    assert [row.one for row in found].count(str(ID)) == len(SPELLINGS) + 1
    assert sum(isinstance(row.one, et.Invalid) for row in found) == len(bad)
    assert all(row[1:] == ([str(ID)], {str(ID): (str(ID),)}) for row in found)


@pytest.mark.long_on_spark
def test_files_tables_and_arrow_hold_uuids(engine):
    Path("in.csv").write_text(f"id\n{ID.hex.upper()}\n")
    pq.write_table(stored := pa.table({"id": pa.array([ID.bytes], pa.uuid())}), "in.parquet")
    et.materialize(Key, "in.csv", table := et.Table("keys", store="w.duckdb"))
    plan = et.load_plan(only.plan.to_json())
    for keys in ("in.csv", "in.parquet", stored, stored.to_pandas(), table):
        assert et.run(plan, {"keys": keys}, engine=engine)["result"].collect() == [(str(ID),)]


def test_parameters_and_outputs_are_held_to_it():
    for wanted in (ID, *SPELLINGS):
        assert only([Key(ID)], wanted).count() == 1
    assert keyed([Text(ID.urn)]).collect() == [(str(ID),)]
    assert et.frame([Key(ID)], Key).filter(F.col("id") == ID).count() == 1
    for run in (lambda: only([], "secret"), lambda: only([Key("secret")]), lambda: keyed([Text("secret")])):
        with pytest.raises(et.EtlanticError, match="breaks the rule uuid") as failure:
            run().collect()
        assert "secret" not in failure.value.message

    class Random(pydantic.BaseModel):
        id: pydantic.UUID4

    assert et.frame([Key(ID.hex)], Random).count() == 1
    with pytest.raises(et.EtlanticError, match="breaks the rule"):
        et.frame([Key(UUID(int=1))], Random)


@et.transformation
def together(texts: Input[Text], more: Input[Text] | None = None) -> Output[Text]:
    return texts.union(more)


@pytest.mark.long_on_spark
def test_an_optional_input_that_is_left_out_has_no_rows(engine):
    @et.transformation
    def calling(texts: Input[Text]) -> Output[Text]:
        return together(texts)

    for job in (together, calling):
        plan = et.load_plan(job.plan.to_json())
        assert et.run(plan, {"texts": [Text("a")]}, engine=engine)["result"].collect() == [("a",)]


def test_every_way_to_run_knows_an_optional_input():
    Path("in.csv").write_text("id\na\n")
    assert [together("in.csv", *more).count() for more in ([], [None], ["in.csv"])] == [1, 1, 2]
    assert et.materialize(together, "in.csv", et.Table("t", store="w.duckdb")).outputs["result"].rows == 1
    Path("plan.json").write_text(together.plan.to_json())
    assert json.loads(together.plan.to_json())["inputs"]["more"]["optional"] is True
    assert main(["run", "plan.json", "--input", "texts=in.csv", "--output", "out.csv", "--quiet"]) == 0
    assert Path("out.csv").read_text() == "id\na\n"
    with pytest.raises(et.EtlanticError, match="also needs 'texts'"):
        et.run(together, {"more": "in.csv"})


def test_adding_an_optional_input_breaks_no_caller():
    @et.transformation
    def alone(texts: Input[Text]) -> Output[Text]:
        return texts

    @et.transformation
    def both(texts: Input[Text], more: Input[Text]) -> Output[Text]:
        return texts.union(more)

    def breaks(old, new):
        (change,) = (
            change for change in compare(old.plan._definition, new.plan._definition) if change.where == "inputs/more"
        )
        return change.breaking

    assert [breaks(alone, together), breaks(both, together), breaks(together, both)] == [False, False, True]
