"""What differs between two definitions: in their contracts, and in how each output is computed."""

from __future__ import annotations

from collections.abc import Iterator

import attrs

from etlantic.ir.definition import Definition, ParameterPort
from etlantic.ir.rules import Terms, constant_text
from etlantic.ir.schema import Field, Schema
from etlantic.review.formulas import Differences, Formula, Formulas
from etlantic.review.rules import term_changes
from etlantic.types.model import Null
from etlantic.types.promotion import widens

Affected = tuple[tuple[str, str], ...]
Declared = tuple[Field, Terms]


@attrs.frozen
class Change:
    """`where` is a path such as `outputs/result/email`, and `affects` holds (output, column) pairs."""

    where: str
    what: str
    breaking: bool = False
    affects: Affected = ()


def compare(old: Definition, new: Definition) -> list[Change]:
    changes = [Change("transformation", f"renamed from {old.name} to {new.name}")] if old.name != new.name else []
    if old.dialect != new.dialect:
        changes.append(Change("transformation", f"dialect was {old.dialect}, now {new.dialect}", breaking=True))
    return [*changes, *_inputs(old, new), *_parameters(old, new), *_outputs(old, new), *_logic(old, new)]


def _inputs(old: Definition, new: Definition) -> Iterator[Change]:
    before, after = ({port.name: port for port in side.inputs} for side in (old, new))
    for name in sorted(before | after):
        where = f"inputs/{name}"
        if name not in before or name not in after:
            # A run refuses an input that it does not know, as well as an absent one.
            is_optional = name in after and after[name].is_optional
            yield Change(where, "added" if name in after else "removed", breaking=not is_optional)
            continue
        if before[name].contract_id != after[name].contract_id:
            yield Change(where, f"contract renamed from {before[name].contract_id} to {after[name].contract_id}")
        a, b = before[name], after[name]
        if a.is_optional != b.is_optional:
            yield Change(where, "now optional" if b.is_optional else "now required", breaking=a.is_optional)
        for column, was, now in _fields(a.contract, a.terms, b.contract, b.terms):
            if was is None or now is None:
                breaking = not now[1].default if now else b.terms.forbids_others
                yield Change(f"{where}/{column}", _field_change(was, now), breaking)
            elif was[0] != now[0]:
                yield Change(f"{where}/{column}", _field_change(was, now), not _holds(now[0], was[0]))
            yield from _terms(f"{where}/{column}", was, now)
        yield from _others(where, a.terms, b.terms, is_output=False)
        yield from _reordered(where, a.contract, b.contract)


def _parameters(old: Definition, new: Definition) -> Iterator[Change]:
    before, after = ({port.name: port for port in side.parameters} for side in (old, new))
    for name in sorted(before | after):
        was, now, where = before.get(name), after.get(name), f"parameters/{name}"
        if was is None or now is None:
            yield Change(where, "added" if now else "removed", breaking=now is None or now.default is None)
            continue
        yield from _terms(where, (Field.of(name, was.ref), was.terms), (Field.of(name, now.ref), now.terms))
        if _parameter_text(was) != _parameter_text(now) or was.default != now.default:
            narrower = not _holds(Field.of(name, now.ref), Field.of(name, was.ref))
            required = now.default is None and was.default is not None
            yield Change(where, f"was {_parameter_text(was)}, now {_parameter_text(now)}", narrower or required)


def _parameter_text(port: ParameterPort) -> str:
    default = "" if port.default is None else f" = {constant_text(port.default.value)}"
    return _field_text(Field.of(port.name, port.ref)) + default


def _outputs(old: Definition, new: Definition) -> Iterator[Change]:
    before, after = ({port.name: port for port in side.outputs} for side in (old, new))
    for name in sorted(before | after):
        where = f"outputs/{name}"
        if name not in before or name not in after:
            columns = tuple((name, column) for column in (before | after)[name].schema.names)
            yield Change(where, "added" if name in after else "removed", name in before, columns)
            continue
        a, b = before[name], after[name]
        if a.role != b.role:
            yield Change(where, f"role was {a.role}, now {b.role}", breaking=True)
        if a.contract_id != b.contract_id:
            yield Change(where, f"contract renamed from {a.contract_id} to {b.contract_id}")
        for column, was, now in _fields(a.schema, a.terms, b.schema, b.terms):
            if was is None or now is None or was[0] != now[0]:
                breaking = was is not None and (now is None or not _holds(was[0], now[0]))
                yield Change(f"{where}/{column}", _field_change(was, now), breaking, ((name, column),))
            yield from _terms(f"{where}/{column}", was, now, ((name, column),), is_output=True)
        yield from _others(where, a.terms, b.terms, is_output=True)
        yield from _reordered(where, a.schema, b.schema)


def _fields(
    old: Schema, said: Terms, new: Schema, says: Terms
) -> Iterator[tuple[str, Declared | None, Declared | None]]:
    before, after = ({pair[0].name: pair for pair in side} for side in (said.of_fields(old), says.of_fields(new)))
    return ((name, before.get(name), after.get(name)) for name in before | after if before.get(name) != after.get(name))


def _holds(wide: Field, narrow: Field) -> bool:
    """Whether every value of `narrow` is one of `wide`."""
    return widens(narrow.type, wide.type) and wide.nullable >= narrow.nullable and wide.states >= narrow.states


def _field_text(field: Field) -> str:
    return " or ".join([str(field.type), *(["null"] if field.nullable else []), *sorted(field.states)])


def _field_change(was: Declared | None, now: Declared | None) -> str:
    if now is None:
        return "removed"
    return f"was {_field_text(was[0])}, now {_field_text(now[0])}" if was else f"added as {_field_text(now[0])}"


def _terms(
    where: str, was: Declared | None, now: Declared | None, affects: Affected = (), *, is_output: bool = False
) -> Iterator[Change]:
    if now is None:
        return
    is_new, was = was is None, was or (now[0], Terms())
    types = was[0].type, now[0].type
    for path, what, breaking in term_changes(where, was[1], now[1], types, now[0].name, is_output=is_output):
        # Where a breach is an invalid value, a new rule refuses nothing.
        absorbed = not is_output and "invalid" in now[0].states and what.startswith("rule ")
        yield Change(path, what, breaking and not absorbed and not is_new, affects)


def _others(where: str, old: Terms, new: Terms, *, is_output: bool) -> Iterator[Change]:
    was, now = (Terms(forbids_others=terms.forbids_others) for terms in (old, new))
    return (Change(*change) for change in term_changes(where, was, now, (Null, Null), is_output=is_output))


def _reordered(where: str, old: Schema, new: Schema) -> Iterator[Change]:
    common = set(old.names) & set(new.names)
    if [name for name in old.names if name in common] != [name for name in new.names if name in common]:
        yield Change(where, "columns reordered")


def _logic(old: Definition, new: Definition) -> Iterator[Change]:
    before, after = Formulas(old), Formulas(new)
    earlier = {port.name: port.relation for port in old.outputs}
    checks: dict[tuple[Formula, Formula], Affected] = {}
    for port in sorted(new.outputs, key=lambda port: port.name):
        was, now = before.columns.get(port.name, {}), after.columns[port.name]
        new_rows, new_steps = after.rows(port.relation)
        old_rows, old_steps = before.rows(earlier[port.name]) if port.name in earlier else (None, [])
        differences = Differences([*was.values(), *old_steps], [*now.values(), *new_steps])
        for name, formula in now.items():
            if was.get(name) != formula:
                found = differences.of_lists([was[name]] if name in was else [], [formula])
                yield from (Change(f"outputs/{port.name}/{name}", what, affects=((port.name, name),)) for what in found)
        everything = tuple((port.name, name) for name in now)
        if old_rows != new_rows:
            steps = list(differences.of_lists(old_steps, new_steps))
            for what in steps or differences.of_lists([old_rows] if old_rows else [], [new_rows]):
                yield Change(f"outputs/{port.name}", f"rows: {what}", affects=everything)
        for pair in differences.checks:
            checks[pair] = checks.get(pair, ()) + everything
    for (first, second), affects in checks.items():
        for what in Differences(first.operands, second.operands).of_lists(first.operands, second.operands):
            yield Change(f"checks/{second.check}", what, affects=affects)
