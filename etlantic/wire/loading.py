"""Builds a definition from a document, and checks what the document says of itself."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

import attrs

from etlantic.analysis import relations
from etlantic.analysis.conformity import as_output, input_value
from etlantic.analysis.dialect import DIALECTS, PORTABLE
from etlantic.analysis.error_modes import ERROR_MODES, invalid_output, routed_rows, routes
from etlantic.catalog.terms import null
from etlantic.errors import Code, EtlanticError, Origin, located
from etlantic.ir import relations as r
from etlantic.ir.definition import OUTPUT_ROLES, Definition, InputPort, OutputPort, ParameterPort
from etlantic.ir.expressions import ParamRef
from etlantic.ir.rules import NO_TERMS
from etlantic.ir.schema import Field, Schema
from etlantic.limits import Limits
from etlantic.review.lineage import lineage_of
from etlantic.types.model import String
from etlantic.types.values import Misfit
from etlantic.wire.decoding import Reader
from etlantic.wire.documents import canonical
from etlantic.wire.entries import Json, choose, get, get_each, is_mandatory, malformed, only_keys, quoted
from etlantic.wire.envelope import derived_requirements, extension_functions
from etlantic.wire.expressions import Reading, decode_literal
from etlantic.wire.field_actions import FIELD_ACTIONS, field_action
from etlantic.wire.readers import READERS
from etlantic.wire.rules import TermsReader
from etlantic.wire.values import TERMS, decode_type
from etlantic.wire.versions import DIALECT, FIRST_IDENTITY, PINS, identity_of
from etlantic.wire.wiring import Action, Wiring, dangling, read_wiring
from etlantic.wire.zones import ZONE_DATA, ZONE_RULES, absent_zone_data

OUR_EXTENSIONS = ("etlantic:authoringProfile", "etlantic:functions", DIALECT)

_SECTIONS = (
    *("planIdentity", "profile", "specificationVersion", "registryVersions", "transformation", "errorMode"),
    *("inputs", "parameters", "actions", "outputs", "rules", "lineage", "requirements", "extensions"),
)
_LISTS = ("actions", "operators", "functions")
_REQUIREMENTS = (
    *("planIdentity", "errorMode", "profiles", "dependencies", "determinism", "invalidOutput", "migratedFrom"),
    *_LISTS,
    *PINS,
    ZONE_DATA,
    ZONE_RULES,
)
_REASON = "reason"


@attrs.frozen
class Loaded:
    definition: Definition
    # Whether the document is complete and in our own form, so that it can stand as the plan's text.
    is_ours: bool
    migrated_from: str | None


@contextmanager
def _at(path: str) -> Iterator[None]:
    """Locates errors, and codes those that data of the wrong shape causes deep inside a builder."""
    with located(Origin(path[:200])):
        try:
            yield
        except EtlanticError:
            raise
        except RecursionError:
            raise EtlanticError(Code.LIMIT_EXCEEDED, "This part of the plan nests too deeply. Split it.") from None
        except KeyError as absent:
            raise malformed(f"{quoted(next(iter(absent.args), ''))} is required.") from None
        except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError, Misfit):
            raise malformed("A value here has the wrong form.") from None


def load(document: Json, limits: Limits) -> Loaded:
    with _at("plan"):
        identity = identity_of(document)
        only_keys(document, (*_SECTIONS, "fingerprint"))
        _check_fingerprint(document)
        mode = _error_mode(document, identity)
        _check_understood(document)
        name = get(document, "transformation", str)
        dialect = choose(get(document, "extensions", dict, {}), DIALECT, *DIALECTS)
        sections = {key: get(document, key, dict, {}) for key in ("inputs", "parameters", "outputs")}
    contracts = TermsReader()
    inputs = tuple(_input(*item, contracts) for item in sections["inputs"].items())
    parameters = tuple(_parameter(*item, contracts) for item in sections["parameters"].items())
    with _at("actions"):
        wiring = read_wiring(document, sections["inputs"], sections["outputs"])
    reading = Reading({port.name: port.ref for port in parameters}, limits, mode, identity != FIRST_IDENTITY)
    builder = _Builder(inputs, sections["outputs"], wiring, reading, contracts)
    for action in wiring.actions:
        with _at(f"actions/{action.id}"):
            builder.apply(action)
    extensions, requirements = get(document, "extensions", dict, {}), get(document, "requirements", dict, {})
    authored = "etlantic:authoringProfile" in extensions
    with _at("requirements"):
        routed = get(requirements, "invalidOutput", str) if mode == "route" else None
    definition = Definition(name, inputs, parameters, builder.outputs(routed, exact=authored), dialect)
    with _at("requirements"):
        invalid_output(definition)
        definition = attrs.evolve(definition, absent_zone_data=absent_zone_data(requirements, definition))
        complete = _check_derived(document, definition, {action.action for action in wiring.actions}, reading.calls)
        migrated_from = identity if identity == FIRST_IDENTITY else get(requirements, "migratedFrom", str, "")
    is_ours = authored and complete and identity != FIRST_IDENTITY and document.keys() - {"fingerprint"} == {*_SECTIONS}
    return Loaded(definition, is_ours, migrated_from or None)


def fingerprint_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def dtcs_fingerprint(document: Json) -> str | None:
    """The package fills in absent sections and has its own spelling of floats; otherwise it hashes what we do."""
    import dtcs

    try:
        return str(dtcs.plan_fingerprint(document))
    except ValueError:
        return None


def _check_fingerprint(document: Json) -> None:
    if "fingerprint" in document:
        stored, content = get(document, "fingerprint", str), {**document}
        del content["fingerprint"]
        if stored != fingerprint_of(canonical(content)) and stored != dtcs_fingerprint(content):
            raise _stale("fingerprint")


def _stale(part: str) -> EtlanticError:
    return EtlanticError(
        Code.ALTERED_PLAN,
        f"The plan's `{part}` does not match its content, so it was changed after it was written. "
        f"Export it again, or if the change is meant, remove `{part}`.",
    )


def _error_mode(document: Json, identity: str) -> str:
    if identity != FIRST_IDENTITY and document.get("errorMode") is None:
        raise malformed(f"errorMode is required: one of {', '.join(ERROR_MODES)}.")
    mode = choose(document, "errorMode", *ERROR_MODES)
    if get(get(document, "requirements", dict, {}), "errorMode", str, mode) != mode:
        raise _stale("requirements.errorMode")
    return mode


def _check_understood(document: Json) -> None:
    only_keys(get(document, "requirements", dict, {}), _REQUIREMENTS)
    if get(document, "rules", list, []):
        raise EtlanticError(
            Code.UNKNOWN_OPERATION, "The plan has rules, which ETLantic cannot run. Write them as filters."
        )
    for key, extension in get(document, "extensions", dict, {}).items():
        if key not in OUR_EXTENSIONS and (is_mandatory(extension) or key.startswith("etlantic:")):
            raise EtlanticError(
                Code.UNKNOWN_OPERATION, f"The plan needs the extension {quoted(key)}, which is unknown."
            )


def _check_derived(document: Json, definition: Definition, actions: set[str], calls: set[str]) -> bool:
    """Refuses a stored summary that the actions do not bear out. Says whether all of them are there."""
    requirements, extensions = get(document, "requirements", dict, {}), get(document, "extensions", dict, {})
    derived = derived_requirements(definition, actions, calls)
    for key in (*_LISTS, "determinism", "invalidOutput"):
        stored = sorted(get_each(requirements, key, str, [])) if key in _LISTS else requirements.get(key)
        routes_nothing = key == "invalidOutput" and document.get("errorMode") == "route"
        if key in requirements and stored != derived.get(key) and not routes_nothing:
            raise _stale(f"requirements.{key}")
    if document["profile"] not in get_each(requirements, "profiles", str, [document["profile"]]):
        raise _stale("requirements.profiles")
    if "etlantic:functions" in extensions and extensions["etlantic:functions"] != extension_functions(calls):
        raise _stale("extensions.etlantic:functions")
    # Other writers' lineage has forms of their own.
    lineage = get(document, "lineage", list, []) if "etlantic:authoringProfile" in extensions else []
    if lineage and lineage != lineage_of(definition):
        raise _stale("lineage")
    return bool(lineage) and derived.keys() <= requirements.keys() and "etlantic:functions" in extensions


def _check_port(name: str, entry: Json, *keys: str) -> None:
    if get(entry, "id", str, name) != name:
        raise malformed("A port's `id` differs from the key that it is under.")
    only_keys(entry, ("id", *keys))


def _input(name: str, entry: Json, contracts: TermsReader) -> InputPort:
    with _at(f"inputs/{name}"):
        _check_port(name, entry, "schema", "contractId", "optional")
        is_optional = get(entry, "optional", bool, False)
        schema, terms = contracts.contract(get(entry, "schema", dict))
        return InputPort(
            r.Source(schema, name), get(entry, "contractId", str, "") or None, terms, is_optional=is_optional
        )


def _parameter(name: str, entry: Json, contracts: TermsReader) -> ParameterPort:
    with _at(f"parameters/{name}"):
        _check_port(name, entry, "type", "constraints", "nullable", "default")
        if name.startswith("$"):
            raise malformed("A parameter's name cannot start with `$`.")
        ref = ParamRef(name, decode_type(entry, TERMS), get(entry, "nullable", bool, True))
        default = decode_literal(get(entry, "default", dict)) if "default" in entry else None
        if default and (default.type != ref.type or (default.nullable and not ref.nullable)):
            raise malformed(f"The default is not a value of the parameter's type, {ref.type}.")
        return ParameterPort(ref, default, contracts.of(entry, ref.type))


class _Builder(dict[str, r.Relation]):
    """The relations by name, as the actions so far have left them."""

    def __init__(
        self, inputs: tuple[InputPort, ...], outputs: Json, wiring: Wiring, reading: Reading, contracts: TermsReader
    ) -> None:
        super().__init__((port.name, port.source) for port in inputs)
        self._outputs, self._wiring, self._reader = outputs, wiring, Reader(self, reading, contracts)
        self._paths: dict[str, int] = {}

    def __missing__(self, name: str) -> r.Relation:
        if not self._wiring.in_place or name not in self._outputs:
            raise dangling(name)
        self[name] = relation = self._feed(name)
        self._paths[name] = max(self._paths.get(source, 1) for source in self._wiring.feeds[name])
        return relation

    def _feed(self, output: str) -> r.Relation:
        """Of several inputs that an output's lineage names, it is the first that has all its columns."""
        names = self._wiring.feeds.get(output)
        if not names:
            raise malformed(f"Output {quoted(output)} has no `lineage` edge in requirements.dependencies.")
        if len(names) > 1 and not self._wiring.in_place:
            raise malformed(f"Output {quoted(output)} has more than one `lineage` edge.")
        if absent := [name for name in names if name not in self]:
            raise dangling(absent[0])
        fields = get_each(get(self._outputs[output], "schema", dict, {}), "fields", dict, [])
        wanted = {get(field, "name", str) for field in fields}
        return next((self[name] for name in names if wanted <= {*self[name].schema.names}), self[names[0]])

    def apply(self, action: Action) -> None:
        reader, target = self._reader, action.target
        if action.action in FIELD_ACTIONS:
            only_keys(action.parameters, ())
            target, name = self._field_target(target)
            reader.target = target
            result = field_action(reader, self[target], action.action, name)
        elif action.action in READERS:
            step, keys = READERS[action.action]
            only_keys(action.parameters, keys.split())
            reader.target = target
            result = step(reader, self[target], action.parameters)
        else:
            raise EtlanticError(Code.UNKNOWN_OPERATION, f"{quoted(action.action)} is not a known action.")
        if result.schema is not self[target].schema:
            reader.reading.spend(len(result.schema))
            if not isinstance(result, r.WithColumns):
                _require_unique(result.schema)
        paths = 1 + sum(self._paths.get(name, 1) for name in (target, *action.operands[1:]))
        reader.reading.limits.check("expanded_size", paths)
        name = target if self._wiring.in_place else action.id
        self[name], self._paths[name] = result, paths

    def _field_target(self, target: str) -> tuple[str, str]:
        relation, dot, name = target.partition(".")
        if dot:
            return relation, name
        owners = [name for name, known in self.items() if target in known.schema.names]
        if len(owners) != 1:
            raise malformed(f"The target {quoted(target)} must be written as `relation.field`.")
        return owners[0], target

    def outputs(self, routed: str | None, *, exact: bool) -> tuple[OutputPort, ...]:
        """`routed` names the output that a whole plan's `route` mode fills."""
        if routed is not None and routed not in self._outputs:
            raise dangling(routed)
        ports: dict[str, OutputPort] = {}
        for name in sorted(dict.fromkeys([*self._wiring.feeds, *self._outputs]), key=lambda name: name == routed):
            with _at(f"outputs/{name}"):
                entry = self._outputs[name]
                _check_port(name, entry, "schema", "contractId", "role")
                declared, terms = (
                    self._reader.contracts.contract(get(entry, "schema", dict))
                    if "schema" in entry
                    else (None, NO_TERMS)
                )
                if name == routed:
                    relation = _routed(list(ports.values()), declared)
                else:
                    is_own = self._wiring.in_place and name in self and not (exact and name in self._wiring.feeds)
                    relation = self[name] if is_own else self._feed(name)
                paths = (self._paths.get(source, 1) for source in (name, *self._wiring.feeds.get(name, ())))
                self._reader.reading.spend(len(relation.schema) + max(paths))
                if declared is not None:
                    relation = relation if exact else _fitted(relation, declared)
                    relation = as_output(relation, declared, f"Output {quoted(name)}", PORTABLE)
                role = "invalid" if name == routed else choose(entry, "role", *OUTPUT_ROLES)
                ports[name] = OutputPort(
                    name, relation, role, get(entry, "contractId", str, "") or None, declared, terms
                )
        return tuple(ports.values())


def _require_unique(schema: Schema) -> None:
    seen = set()
    for name in schema.names:
        if name in seen:
            raise EtlanticError(
                Code.DUPLICATE_COLUMN, f"The action gives two columns called {quoted(name)}. Rename one."
            )
        seen.add(name)


def _routed(outputs: list[OutputPort], declared: Schema | None) -> r.Relation:
    """The rows that failed on the way to the other outputs, with the declared columns and their `reason`."""
    routing = {port.relation: set(filter(routes, r.steps([port.relation]))) for port in outputs}
    relation = max(routing, key=lambda relation: len(routing[relation]), default=None)
    if relation is None or not all(steps <= routing[relation] for steps in routing.values()):
        raise malformed("With errorMode route, one output must pass through every action that can fail.")
    names = [name for name in (declared.names if declared else ()) if name != _REASON]
    if routing[relation]:
        return routed_rows(relation, names, _REASON)
    return relations.limit(relations.project(relation, [(field, null(field.type)) for field in _nullable(declared)]), 0)


def _nullable(declared: Schema | None) -> list[Field]:
    return [Field(field.name, field.type) for field in declared or [Field(_REASON, String)]]


def _fitted(relation: r.Relation, declared: Schema) -> r.Relation:
    """Other writers declare only DTCS types, and leave widths, nulls and spare columns to the run."""
    own = {field.name: field for field in relation.schema}
    if not all(field.name in own for field in declared):
        return relation
    columns: list[r.Assignment] = []
    for wanted in declared:
        field = own[wanted.name]
        converts = field.type.kind == wanted.type.kind or (field.type.is_numeric and wanted.type.kind != "integer")
        converts = converts and field.type.is_numeric == wanted.type.is_numeric
        value = input_value(field, wanted) if converts else field.ref
        columns.append((field if value == field.ref else Field.of(field.name, value), value))
    unchanged = [field.id for field, _ in columns] == [field.id for field in relation.schema]
    return relation if unchanged else relations.project(relation, columns)
