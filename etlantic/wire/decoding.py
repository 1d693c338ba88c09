"""Reads a plan document back into a definition, through the same validation as authoring."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from etlantic.analysis import relations, windows
from etlantic.errors import Code, EtlanticError, Origin, located
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort, OutputPort, ParameterPort
from etlantic.ir.expressions import Call, Expr, ParamRef
from etlantic.ir.schema import Field, Schema
from etlantic.wire.envelope import PLAN_IDENTITY
from etlantic.wire.expressions import ExpressionReader, decode_literal
from etlantic.wire.values import Json, decode_schema, decode_type

Step = TypeVar("Step", bound=Callable[..., r.Relation])
_STEPS: dict[str, Callable[[Reader, r.Relation, Json], r.Relation]] = {}


def reads(*actions: str) -> Callable[[Step], Step]:
    """Registers `step(reader, target relation, parameters)`."""

    def register(step: Step) -> Step:
        _STEPS.update(dict.fromkeys(actions, step))
        return step

    return register


class Reader:
    def __init__(self, relations: dict[str, r.Relation], parameters: dict[str, ParamRef]) -> None:
        self.relations, self._parameters = relations, parameters

    def over(self, schema: Schema) -> ExpressionReader:
        return ExpressionReader(schema, self._parameters)

    def operand(self, source: r.Relation, entry: Json) -> Expr:
        reader = self.over(source.schema)
        return reader.field(entry["field"]) if "field" in entry else reader.read(entry["expr"])

    def column(self, source: r.Relation, entry: Any) -> r.Assignment:
        if isinstance(entry, str):
            return source.schema[entry], self.over(source.schema).field(entry)
        value = self.operand(source, entry)
        return Field.of(entry["as"], value), value

    def sort_key(self, source: r.Relation, entry: Json) -> r.SortKey:
        return r.SortKey(self.operand(source, entry), entry.get("descending", False), entry.get("nulls") == "first")

    def measure(self, source: r.Relation, entry: Json) -> tuple[str, Call]:
        reader = self.over(source.schema)
        first = [self.operand(source, entry)] if "field" in entry or "expr" in entry else []
        return entry["as"], reader.call(
            entry.get("op") or entry["function"], [*first, *map(reader.read, entry.get("args", ()))]
        )


def decode(document: Json) -> Definition:
    if document["planIdentity"] != PLAN_IDENTITY:
        raise EtlanticError(Code.PLAN_VERSION)
    inputs = tuple(
        InputPort(r.Source(decode_schema(entry["schema"]), name), entry.get("contractId"))
        for name, entry in document["inputs"].items()
    )
    parameters = tuple(
        ParameterPort(
            ParamRef(name, decode_type(entry), entry.get("nullable", True)),
            decode_literal(entry["default"]) if "default" in entry else None,
        )
        for name, entry in document["parameters"].items()
    )
    reader = Reader({port.name: port.source for port in inputs}, {port.name: port.ref for port in parameters})
    for action in document["actions"]:
        kind = action["kind"]
        with located(Origin(f"actions/{action['id']}")):
            reader.relations[action["id"]] = _STEPS[kind["action"]](
                reader, reader.relations[kind["target"]], kind["parameters"]
            )
    outputs = []
    for edge in document["requirements"]["dependencies"]:
        if edge["reason"] == "lineage":
            entry = document["outputs"][edge["to"]]
            outputs.append(
                OutputPort(edge["to"], reader.relations[edge["from"]], entry["role"], entry.get("contractId"))
            )
    return Definition(document["transformation"], inputs, parameters, tuple(outputs))


@reads("dtcs:project")
def _project(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.project(source, [reader.column(source, entry) for entry in parameters["fields"]])


@reads("dtcs:with_fields")
def _with_fields(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    batch: dict[str, tuple[str, Expr, int | None]] = {}
    for entry in parameters["assignments"]:
        name = entry["as"]
        position = next((at for at in source.schema.positions(name) if source.schema[at].name == name), None)
        batch[name] = name, reader.operand(source, entry), position
    return relations.with_columns(source, list(batch.values()))


@reads("dtcs:rename_fields")
def _rename_fields(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.rename(source, [parameters["mapping"].get(name, name) for name in source.schema.names])


@reads("dtcs:drop_fields")
def _drop_fields(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.drop(source, [reader.over(source.schema).field(name).id for name in parameters["fields"]])


@reads("dtcs:filter")
def _filter(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.filter_rows(source, reader.over(source.schema).read(parameters["predicate"]))


@reads("dtcs:join")
def _join(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    left, right = relations.separate(source, reader.relations[parameters["right"]])
    merged = reader.over(Schema([*left.schema, *right.schema]))
    predicate = merged.read(parameters["predicate"]) if "predicate" in parameters else None
    return relations.join(left, right, parameters["type"], predicate)


@reads("dtcs:union")
def _union(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.union(source, reader.relations[parameters["other"]])


@reads("dtcs:aggregate")
def _aggregate(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    keys = [reader.column(source, entry) for entry in parameters["groupBy"]]
    return relations.group(source, keys, [reader.measure(source, entry) for entry in parameters["aggregates"]])


def _offset(bound: Any) -> int | None:
    if isinstance(bound, str):
        return 0 if bound == "currentRow" else None
    return int(bound["following"]) if "following" in bound else -int(bound["preceding"])


@reads("dtcs:window")
def _window(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    frame = parameters["frame"]
    spec = r.WindowSpec(
        tuple(map(reader.over(source.schema).field, parameters["partitionBy"])),
        tuple(reader.sort_key(source, entry) for entry in parameters["orderBy"]),
        r.WindowFrame(frame["type"], _offset(frame["start"]), _offset(frame["end"])),
    )
    return windows.window(source, spec, [reader.measure(source, entry) for entry in parameters["functions"]])


@reads("dtcs:distinct")
def _distinct(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.distinct(source)


@reads("dtcs:deduplicate")
def _deduplicate(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.deduplicate(source, list(map(reader.over(source.schema).field, parameters["keys"])))


@reads("dtcs:sort")
def _sort(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.sort(source, [reader.sort_key(source, entry) for entry in parameters["keys"]])


@reads("dtcs:limit")
def _limit(reader: Reader, source: r.Relation, parameters: Json) -> r.Relation:
    return relations.limit(source, parameters["count"], parameters.get("offset", 0))
