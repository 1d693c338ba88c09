"""Each value of a plan as a formula over its inputs alone, and every difference between two such formulas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from hashlib import blake2b

import attrs

from etlantic.ir import relations as r
from etlantic.ir.checks import is_check
from etlantic.ir.definition import Definition
from etlantic.ir.expressions import (
    Call,
    ColumnId,
    Expr,
    FieldRef,
    Lambda,
    Literal,
    ParamRef,
    Variable,
    written_out,
)
from etlantic.ir.rules import constant_text
from etlantic.ir.walk import post_order
from etlantic.review.tracing import Tracer

_LONGEST = 160
_SYMBOLS = {
    **{"eq": "==", "not_eq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "and": "and", "or": "or"},
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "modulo": "%"},
}


@attrs.frozen(repr=False)
class Formula:
    """It reads as its operands, joined by `shape[1]`, between `shape[0]` and `shape[2]`."""

    digest: bytes
    shape: tuple[str, str, str] = attrs.field(eq=False)
    operands: tuple[Formula, ...] = attrs.field(eq=False)
    # What else it depends on, which is shown only where it changes.
    detail: str = attrs.field(eq=False)
    # As much of it as fits on a line.
    text: str = attrs.field(eq=False)
    is_cut: bool = attrs.field(eq=False)
    # The name of the check whose failing it stands for. The condition is its one operand.
    check: str = attrs.field(default="", eq=False)


def _formula(
    opening: str, operands: Sequence[Formula] = (), closing: str = "", *, between: str = ", ", detail: str = ""
) -> Formula:
    shape = opening, between, closing
    digest = blake2b(repr((shape, detail)).encode() + b"".join(part.digest for part in operands), digest_size=16)
    text = opening + between.join(part.text for part in operands[:_LONGEST]) + closing
    is_cut = len(text) > _LONGEST or any(part.is_cut for part in operands)
    text = text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    return Formula(digest.digest(), shape, tuple(operands), detail, text, is_cut)


def _check(name: str, offends: Formula) -> Formula:
    """It goes by its name, so that a change is shown once, without the steps that count and route its rows."""
    holds = _formula("not(", [offends], ")")
    if offends.shape[0] == "not(":
        (holds,) = offends.operands
        if holds.shape[0] == "coalesce(" and [part.text for part in holds.operands[1:]] == ["True"]:
            holds = holds.operands[0]
    named = _formula(f"fails check {name} that ", [holds])
    return attrs.evolve(named, text=f"check {name}", is_cut=True, check=name)


def _parts(*roots: Formula) -> set[Formula]:
    return set(post_order(roots, lambda formula: formula.operands))


class Differences:
    """Says how formulas differ. A long part is cut short only where the other plan has it too, or it was shown."""

    def __init__(self, old: Sequence[Formula], new: Sequence[Formula]) -> None:
        self._familiar = _parts(*old) & _parts(*new)
        self._compared: set[tuple[Formula, Formula]] = set()
        # The checks that were met and have changed, which are left for the caller to show.
        self.checks: dict[tuple[Formula, Formula], None] = {}

    def of_lists(self, old: Sequence[Formula], new: Sequence[Formula]) -> Iterator[str]:
        for was, now in _aligned(old, new):
            yield from self.of_pair(was, now) if was and now else [self._lone(was, now)]

    def of_pair(self, old: Formula, new: Formula) -> list[str]:
        found = []
        # With each pair: whether its text has been shown already, as part of another.
        pending: list[tuple[Formula | None, Formula | None, bool]] = [(old, new, False)]
        while pending:
            was, now, is_shown = pending.pop()
            if was is None or now is None:
                found += [] if is_shown else [self._lone(was, now)]
                continue
            if (was, now) in self._compared:
                continue
            self._compared.add((was, now))
            if was.check and was.check == now.check:
                self.checks[was, now] = None
                continue
            fits = was.text != now.text and not (was.is_cut or now.is_cut)
            if not is_shown and (fits or was.shape != now.shape):
                found.append(f"{'was' if was is old else 'a part was'} {self._whole(was)}, now {self._whole(now)}")
                is_shown = True
            if was.detail != now.detail and was.shape == now.shape:
                found.append(f"{now.text} was {was.detail}, now {now.detail}")
            pending += [(*pair, is_shown) for pair in _aligned(was.operands, now.operands)][::-1]
        return found or ([] if self.checks else ["changed in a part that is shown above"])

    def _lone(self, was: Formula | None, now: Formula | None) -> str:
        either = was or now
        assert either
        return f"{'removed' if was else 'added'} {self._whole(either)}"

    def _whole(self, root: Formula) -> str:
        pieces: list[str] = []
        pending: list[Formula | str] = [root]
        while pending:
            if isinstance(part := pending.pop(), str):
                pieces.append(part)
            elif not part.is_cut or part in self._familiar:
                pieces.append(part.text)
            else:
                self._familiar.add(part)
                opening, between, closing = part.shape
                inside = [piece for operand in part.operands for piece in (between, operand)][1:]
                pending += [closing, *reversed(inside), opening]
        return "".join(pieces)


def _aligned(old: Sequence[Formula], new: Sequence[Formula]) -> Iterator[tuple[Formula | None, Formula | None]]:
    """The formulas that took each other's place, and with None those that came or went."""
    if len(old) == len(new) <= 2:
        yield from ((was, now) for was, now in zip(old, new, strict=True) if was != now)
        return
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if b - a == d - c:
            yield from ((was, now) for was, now in zip(old[a:b], new[c:d], strict=True) if was != now)
        elif kind != "equal":
            yield from ((was, None) for was in old[a:b])
            yield from ((None, now) for now in new[c:d])


def _directions(keys: Sequence[r.SortKey]) -> list[str]:
    return [f"{'desc' if key.descending else 'asc'} nulls {'first' if key.nulls_first else 'last'}" for key in keys]


class Formulas(Tracer[Formula]):
    def __init__(self, definition: Definition) -> None:
        super().__init__(definition)
        self._defaults = {port.name: port.default for port in definition.parameters}
        self._schemas = {port.name: port.source.schema for port in definition.inputs}
        self._depths: dict[r.Relation, int] = {}
        self._check_names = dict(_conditions_of_checks(definition))
        self._checks: dict[Formula, Formula] = {}
        self.columns = self.trace()

    def source(self, port: str, name: str) -> Formula:
        return _formula(f"{port}.{name}", detail=str(self._schemas[port][name].type))

    def on_the_right(self, note: Formula) -> Formula:
        # In a self-join nothing else tells the two sides apart.
        return _formula("right(", [note], ")")

    def combined(self, step: r.Relation, parts: Sequence[Formula]) -> Formula:
        if not isinstance(step, r.Window):
            return _formula(f"{step.action.removeprefix('dtcs:')}(", parts, ")")
        spec, frame = step.spec, step.spec.frame
        order = zip(parts[1 + len(spec.partition) :], _directions(spec.order), strict=True)
        start, end = ("unbounded" if offset is None else frame.spelled(offset) for offset in (frame.start, frame.end))
        clauses = [
            _formula("partition by (", parts[1 : 1 + len(spec.partition)], ")"),
            _formula("order by (", [_formula("", [key], f" {direction}") for key, direction in order], ")"),
            _formula(f"{frame.kind} {start} to {end}"),
        ]
        rows = f"computed after {self._depth(step)} of the steps that decide the rows"
        return _formula("", [parts[0], _formula("(", clauses, ")")], between=" over ", detail=rows)

    def _depth(self, root: r.Relation) -> int:
        for step in post_order([root], lambda step: () if step in self._depths else step.inputs):
            below = max((self._depths.get(source, 0) for source in step.inputs), default=0)
            self._depths.setdefault(step, below + (step in self.row_steps))
        return self._depths[root]

    def computed(self, value: Expr, columns: Mapping[ColumnId, Formula]) -> Formula:
        nodes = list(post_order([value], lambda node: list(written_out(node.args))))
        declared = [variable for node in nodes if isinstance(node, Lambda) for variable in node.parameters]
        done: dict[Expr, Formula] = {}
        for node in nodes:
            args = [done[arg] for arg in written_out(node.args)]
            match node:
                case FieldRef():
                    done[node] = columns[node.id]
                case Literal():
                    done[node] = _formula(constant_text(node.value), detail=str(node.type))
                case ParamRef():
                    default = self._defaults.get(node.name)
                    detail = f"{constant_text(default.value)} by default" if default else "required"
                    done[node] = _formula(f"${node.name}", detail=detail)
                case Variable():
                    done[node] = _formula(f"x{declared.index(node)}")
                case Call():
                    name, detail = node.function.partition(":")[2], f"{node.function} of type {node.type}"
                    if name in ("cast", "try_cast"):
                        args[1] = _formula(str(node.type))
                    closing = ")" if node.mode == "fail" else f") else {node.mode}"
                    opening, between = ("(", f" {_SYMBOLS[name]} ") if name in _SYMBOLS else (f"{name}(", ", ")
                    done[node] = _formula(opening, args, closing, between=between, detail=detail)
                case _:
                    done[node] = _formula("lambda: ", args)
            if node is value and value in self._check_names and done[node] not in self._checks:
                self._checks[done[node]] = _check(self._check_names[value], done[node])
            done[node] = self._checks.get(done[node], done[node])
        return done[value]

    def rows(self, root: r.Relation) -> tuple[Formula, list[Formula]]:
        """How the rows of `root` come about, and the steps that decide it."""
        trees: dict[r.Relation, Formula] = {}
        decided = []
        for step in r.steps([root]):
            below = [trees[source] for source in step.inputs]
            if isinstance(step, r.Source):
                decided.append(_formula(f"read {step.port}"))
            elif step in self.row_steps:
                values = self.row_steps[step]
                decided.append(_formula(_caption(step) + " " * bool(values), values))
            else:
                trees[step] = below[0]
                continue
            trees[step] = _formula("[", [decided[-1], *below], "]", between=" of ")
        return trees[root], decided


def _conditions_of_checks(definition: Definition) -> Iterator[tuple[Expr, str]]:
    """What picks out the offending rows of each check that ends in a filter, with the check's name."""
    for step in r.steps([port.relation for port in definition.outputs]):
        if is_check(step):
            test = step.operands[1]
            test = test.input if isinstance(test, r.Drop) else test
            if isinstance(test, r.Filter) and isinstance(test.predicate, Call):
                yield test.predicate, step.parameters["name"]


def _caption(step: r.Relation) -> str:
    match step:
        case r.Join():
            return f"{step.kind} join"
        case r.Sort():
            return f"sort ({', '.join(_directions(step.keys))})"
        case r.Limit():
            return f"limit {step.count} offset {step.offset}"
        case r.Explode():
            return "outer explode" if step.outer else "explode"
        case r.Project() | r.WithColumns() | r.Window():
            return "route"
        case r.Aggregate():
            return "group by"
    return step.action.removeprefix("dtcs:")
