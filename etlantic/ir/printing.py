"""Expressions and plans as text, for reading what a pass did. The same structure always gives the same text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from etlantic.ir import relations as r
from etlantic.ir.expressions import (
    Call,
    ColumnId,
    Expr,
    FieldRef,
    Lambda,
    Literal,
    Literals,
    ParamRef,
    Variable,
    subexpressions,
)
from etlantic.ir.schema import Field

# A longer part gets a line of its own, as a repeated one does, so the text grows no faster than the plan.
_LONGEST_PART = 100


def show_expression(root: Expr, columns: Iterable[Field] = ()) -> str:
    """`root` over `columns`. Each part named `%n` is defined on a line below."""
    printer = _Printer([root], columns)
    return "\n".join([printer.text[root], *printer.definitions])


def show_plan(outputs: Mapping[str, r.Relation]) -> str:
    """A line for each step, named `$n` and after its inputs, and then a line for each output."""
    labels: dict[r.Relation, str] = {}
    lines = []
    for step in r.steps(outputs.values()):
        labels[step] = f"${len(labels) + 1}"
        printer = _Printer(step.expressions, (field for source in step.inputs for field in source.schema))
        words = [type(step).__name__, *(labels[source] for source in step.inputs), *_details(step, printer)]
        lines += [f"{labels[step]} = {' '.join(filter(None, words))}", *printer.definitions]
    return "\n".join([*lines, *(f"{name} = {labels[root]}" for name, root in outputs.items())])


class _Printer:
    def __init__(self, roots: Sequence[Expr], columns: Iterable[Field]) -> None:
        self.text: dict[Expr, str] = {}
        self.definitions: list[str] = []
        self._columns = _column_names(columns)
        self._variables: dict[Variable, str] = {}
        nodes = list(subexpressions(*roots))
        inner = Counter(arg for node in nodes for arg in node.args)
        uses = inner + Counter(roots)
        for node in nodes:
            text = self.text[node] = self._written(node)
            if isinstance(node, Call) and (uses[node] > 1 or (inner[node] and len(text) > _LONGEST_PART)):
                self.text[node] = f"%{len(self.definitions) + 1}"
                self.definitions.append(f"  {self.text[node]} = {text}")

    def listed(self, word: str, values: Iterable[Expr]) -> str:
        return _listed(word, (self.text[value] for value in values))

    def assigned(self, word: str, pairs: Iterable[tuple[Field, Expr]]) -> str:
        named = ((field.name, self.text[value]) for field, value in pairs)
        return _listed(word, (name if name == text else f"{name} = {text}" for name, text in named))

    def ordered(self, keys: Iterable[r.SortKey]) -> str:
        """Nulls are first when ascending and last when descending, unless the text says otherwise."""
        terms = []
        for key in keys:
            nulls = "" if key.nulls_first != key.descending else " nulls first" if key.nulls_first else " nulls last"
            terms.append(f"{self.text[key.value]}{' desc' if key.descending else ''}{nulls}")
        return _listed("order", terms)

    def _written(self, node: Expr) -> str:
        match node:
            case Literal():
                return _constant(node.value)
            case Literals():
                return ", ".join(map(_constant, node.values))
            case ParamRef():
                return f":{node.name}"
            case FieldRef():
                return self._columns.setdefault(node.id, f"?{len(self._columns) + 1}")
            case Variable():
                return self._variables.setdefault(node, f"@{len(self._variables) + 1}")
            case Lambda():
                return f"({', '.join(map(self._written, node.parameters))}) -> {self.text[node.body]}"
        assert isinstance(node, Call)
        mode = [] if node.mode == "fail" else [f"on_error={node.mode}"]
        return f"{node.function.removeprefix('dtcs:')}({', '.join([*(self.text[arg] for arg in node.args), *mode])})"


def _details(step: r.Relation, printer: _Printer) -> list[str]:
    match step:
        case r.Source():
            return [step.port, _listed("", map(repr, step.schema))]
        case r.Project():
            return [printer.assigned("", zip(step.schema, step.values, strict=True))]
        case r.WithColumns():
            return [printer.assigned("", step.assignments)]
        case r.Filter():
            return [printer.text[step.predicate]]
        case r.Sort():
            return [printer.ordered(step.keys)]
        case r.Limit():
            return ["all" if step.count is None else str(step.count), f"offset {step.offset}" if step.offset else ""]
        case r.Join():
            text = printer.text
            keys = (f"{text[key.left]} {'<=>' if key.null_safe else '='} {text[key.right]}" for key in step.keys)
            return [step.kind, _listed("keys", keys), f"on {text[step.predicate]}" if step.predicate else ""]
        case r.Aggregate():
            return [printer.assigned("by", step.keys), printer.ordered(step.order), printer.assigned("", step.measures)]
        case r.Deduplicate():
            return [printer.listed("by", step.keys), printer.ordered(step.order)]
        case r.Window():
            spec, frame = step.spec, step.spec.frame
            start, end = ("" if offset is None else frame.spelled(offset) for offset in (frame.start, frame.end))
            rows = [printer.listed("by", spec.partition), printer.ordered(spec.order), f"{frame.kind} {start}..{end}"]
            return [*rows, printer.assigned("", step.measures)]
        case r.Explode():
            position = f"at {step.position.name}" if step.position else ""
            return ["outer" if step.outer else "", printer.text[step.items], "as", step.item.name, position]
    return [_listed("", step.schema.names)]


def _column_names(columns: Iterable[Field]) -> dict[ColumnId, str]:
    """A name that several columns have is numbered from its second use."""
    seen: Counter[str] = Counter()
    names = {}
    for field in columns:
        seen[field.name] += 1
        names[field.id] = field.name if seen[field.name] == 1 else f"{field.name}#{seen[field.name]}"
    return names


def _listed(word: str, items: Iterable[str]) -> str:
    text = ", ".join(items)
    return f"{word} [{text}]".lstrip() if text else ""


def _constant(value: object) -> str:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return repr(value) if isinstance(value, (str, bytes, tuple)) else str(value)
