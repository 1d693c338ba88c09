"""The decorator that turns a function over frames into a plan."""

from __future__ import annotations

import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, update_wrapper
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, Generic, Self, overload

import attrs

from etlantic.analysis import relations
from etlantic.analysis import syntax as s
from etlantic.analysis.conformity import as_input, as_output, under_own_names
from etlantic.analysis.dialect import Dialect, dialect_named, dialect_of_outputs
from etlantic.analysis.enforcement import recorded, with_checked_value
from etlantic.analysis.error_modes import invalid_output
from etlantic.analysis.provenance import port_read
from etlantic.analysis.scope import Scope
from etlantic.analysis.uuids import canonical
from etlantic.authoring.classes import Namespace
from etlantic.authoring.contracts import schema_of
from etlantic.authoring.frame_source import source_for
from etlantic.authoring.signature import LONE_OUTPUT, Contract, Ports, read_ports
from etlantic.catalog.registry import call, cast
from etlantic.errors import Code, EtlanticError, Origin, caller, located
from etlantic.facade.column import Column
from etlantic.facade.frame import Frame
from etlantic.facade.sql_queries import tracing
from etlantic.io.files.options import File
from etlantic.ir import relations as r
from etlantic.ir.definition import Definition, InputPort, OutputPort, ParameterPort
from etlantic.ir.expressions import Expr, Literal
from etlantic.ir.provenance import provenance_field, provenance_of
from etlantic.ir.rules import NO_TERMS
from etlantic.ir.schema import Field, Schema
from etlantic.runtime.parameters import checked_value, parameter_value
from etlantic.types.promotion import widens
from etlantic.wire.plan import Plan

if TYPE_CHECKING:
    from typing_extensions import ParamSpec, TypeVar

    # The defaults, which Python 3.11 lacks, let a bare `et.Transformation` stand for any.
    Arguments = ParamSpec("Arguments", default=...)
    Result = TypeVar("Result", covariant=True, default=Any)
else:
    from typing import ParamSpec, TypeVar

    Arguments = ParamSpec("Arguments")
    Result = TypeVar("Result", covariant=True)
Others = ParamSpec("Others")


class Transformation(Generic[Arguments, Result]):
    """A function over frames, recorded as a plan.

    Called with an engine's frames it returns that engine's lazy frames; with other data, frames that have data; and
    inside another transformation it becomes part of that plan.
    """

    __name__: str
    # How often a notebook cell has replaced a transformation. Any plan built before may have used the old one.
    _redefinitions: ClassVar[int] = 0

    def __init__(self, function: Callable[Arguments, Result], dialect: Dialect, namespace: Namespace) -> None:
        if not inspect.isfunction(function):
            raise EtlanticError(Code.BAD_DEFINITION, "@et.transformation decorates a function.")
        update_wrapper(self, function)
        self._function: Callable[..., Any] = function
        self._dialect, self._namespace = dialect, namespace
        code = inspect.unwrap(function).__code__
        self._origin = Origin(function.__name__, code.co_filename, code.co_firstlineno)
        self._built: tuple[int, Plan] | None = None
        if isinstance(function.__globals__.get(function.__qualname__), Transformation):
            Transformation._redefinitions += 1

    @cached_property
    def _ports(self) -> Ports:
        with located(self._origin):
            return read_ports(self._function, self._namespace)

    @property
    def plan(self) -> Plan:
        """The checked plan. It is built on first use, by calling the function with symbols."""
        if self._built is None or self._built[0] != self._redefinitions:
            self._built = self._redefinitions, self._build()
        return self._built[1]

    def _build(self) -> Plan:
        ports = self._ports
        sources = {name: r.Source(schema_of(contract.schema), name) for name, contract in ports.inputs.items()}
        values = {name: port.ref for name, port in ports.parameters.items()}
        results = self._trace(sources, values)
        if wider := _with_asked_columns(sources, results.values()):
            # Only now is it known what each input must give, and all the steps have to start from that.
            own = {name: relations.keep_only(wider.get(name, each), each.schema) for name, each in sources.items()}
            sources, results = sources | wider, self._trace(own, values)
        if any(isinstance(step, r.Source) and step not in sources.values() for step in r.steps(results.values())):
            message = f"`{self.__name__}` uses a frame that is not one of its inputs. Declare it as an Input."
            raise EtlanticError(Code.BAD_DEFINITION, message, origin=self._origin)
        inputs = tuple(_input_port(sources[name], contract) for name, contract in ports.inputs.items())
        outputs = tuple(
            OutputPort(name, results[name], port.role, port.id, port.schema, port.terms)
            for name, port in ports.outputs.items()
        )
        definition = Definition(self.__name__, inputs, tuple(ports.parameters.values()), outputs, self._dialect.name)
        with located(self._origin):
            invalid_output(definition)
        return Plan(definition)

    @overload
    def __call__(
        self: Transformation[Concatenate[Any, Others], Result],
        data: Frame | str | os.PathLike[str] | File | list[Any] | tuple[Any, ...] | Mapping[str, Any],
        /,
        *args: Others.args,
        **kwargs: Others.kwargs,
    ) -> Result: ...
    # Any other call may be given an engine's own frames, and then returns that engine's.
    @overload
    def __call__(self, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        ports = self._ports
        try:
            given = inspect.signature(self._function).bind_partial(*args, **kwargs).arguments
        except TypeError as mismatch:
            unknown = kwargs.keys() - ports.inputs.keys() - ports.parameters.keys()
            code = Code.BAD_PARAMETER if unknown else Code.BAD_INPUT
            raise EtlanticError(code, f"`{self.__name__}` cannot take these arguments: {mismatch}.") from None
        inputs = {name: value for name, value in given.items() if name in ports.inputs}
        params = {name: value for name, value in given.items() if name in ports.parameters}
        frames = [value for value in inputs.values() if isinstance(value, Frame)]
        is_composed = any(frame._is_symbolic() for frame in frames)
        dialect = dialect_of_outputs(self._dialect, [frame._dialect for frame in frames], composed=is_composed)
        outputs: dict[str, Any]
        if is_composed:
            with located(caller(self.__name__)):
                outputs = {name: Frame(result, dialect) for name, result in self._compose(inputs, params).items()}
        else:
            from etlantic.runtime.run import Job, Run

            sources = {name: source_for(data) for name, data in inputs.items()}
            native = not frames and any(source.native is not None for source in sources.values())
            datasets = Run.of_job(Job(self.plan._definition, sources, params)).outputs()
            outputs = {
                name: data.to_native() if native else Frame._of(data, dialect) for name, data in datasets.items()
            }
        return outputs if ports.returns_dict else outputs[LONE_OUTPUT]

    def _compose(self, inputs: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, r.Relation]:
        given = {}
        values = {name: self._argument(port, params) for name, port in self._ports.parameters.items()}
        for name, contract in self._ports.inputs.items():
            frame, subject = inputs.get(name), f"Input {name!r} of `{self.__name__}`"
            if frame is None and contract.is_optional:
                beside = next(other for other in inputs.values() if isinstance(other, Frame))
                frame = beside._with(_without_rows(contract.schema, beside._relation))
            if not isinstance(frame, Frame):
                raise EtlanticError(Code.BAD_INPUT, f"{subject} must be a frame, as the other inputs are.")
            relation = under_own_names(frame._relation, contract.schema, contract.terms, subject, frame._dialect)
            relation = as_input(relation, contract.schema, subject, frame._dialect)
            for port in self._ports.parameters.values():
                value, terms = values[port.name], port.terms.only_rules()
                if terms := terms if isinstance(params.get(port.name), Column) else terms.without_null_rules():
                    relation = with_checked_value(relation, port.name, value, terms, f"{self.__name__}/parameters")
            given[name] = recorded(relation, contract.schema, contract.terms, f"{self.__name__}/inputs/{name}")
        results = self._trace(given, values)
        return {
            name: recorded(results[name], contract.schema, contract.terms, f"{self.__name__}/outputs/{name}")
            for name, contract in self._ports.outputs.items()
        }

    def _argument(self, port: ParameterPort, params: Mapping[str, Any]) -> Expr:
        """A parameter's value in a composed call: a constant, or an expression over the caller's parameters."""
        name, declared = port.name, port.ref.type
        if name not in params:
            if port.default is None:
                raise EtlanticError(Code.BAD_PARAMETER, f"Parameter {name!r} has no default. Pass a {declared}.")
            return Literal(checked_value(port, port.default.value), declared)
        if not isinstance(params[name], Column):
            return Literal(parameter_value(port, params[name]), declared)
        value = Scope(r.Source(Schema(), ""), self._dialect).bind(params[name]._syntax)
        if not widens(value.type, declared):
            raise EtlanticError(Code.BAD_PARAMETER, f"Parameter {name!r} is {declared}, not {value.type}. Cast it.")
        value = canonical(cast(value, declared), port.terms)
        return call("etlantic:assert_not_null", value) if value.nullable and not port.ref.nullable else value

    def _trace(self, inputs: Mapping[str, r.Relation], values: Mapping[str, Expr]) -> dict[str, r.Relation]:
        """Calls the function with symbols, and holds what it returns against the output contracts."""
        from etlantic.ir.python import refuse_python

        ports = self._ports
        call_with = inspect.signature(self._function).bind_partial()
        given = {name: Frame(relation, self._dialect) for name, relation in inputs.items()}
        call_with.arguments.update(given)
        call_with.arguments.update({name: Column(s.Resolved(value, name)) for name, value in values.items()})
        try:
            with located(None), tracing(next(iter(given.values()), None)):
                returned = self._function(*call_with.args, **call_with.kwargs)
        except RecursionError:
            message = f"`{self.__name__}` recurses without end. A plan has no loops: repeat a step with a Python `for`."
            raise EtlanticError(Code.BAD_DEFINITION, message, origin=self._origin) from None
        frames = returned if ports.returns_dict else {LONE_OUTPUT: returned}
        well_formed = isinstance(frames, Mapping) and frames.keys() == ports.outputs.keys()
        if not well_formed or not all(isinstance(frame, Frame) for frame in frames.values()):
            wanted = f"a dict with a frame for each of {', '.join(ports.outputs)}" if ports.returns_dict else "a frame"
            raise EtlanticError(Code.BAD_DEFINITION, f"`{self.__name__}` must return {wanted}.", origin=self._origin)
        refuse_python(frame._relation for frame in frames.values())
        results, broken = {}, []
        for name, contract in ports.outputs.items():
            frame = frames[name]
            origin = (frame._origin if frame._origin.file else self._origin)._replace(path=f"outputs/{name}")
            try:
                with located(origin):
                    subject = f"Output {name!r} ({contract.id})"
                    results[name] = as_output(frame._relation, contract.schema, subject, self._dialect)
            except EtlanticError as error:
                broken.append((error.message, origin))
        if broken:
            raise EtlanticError(Code.OUTPUT_CONTRACT, "\n".join(message for message, _ in broken), origin=broken[0][1])
        return results

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> str:
        """By name, as a function is."""
        name = self._function.__qualname__
        with suppress(AttributeError):
            if attrgetter(name)(sys.modules.get(self.__module__)) is self:
                return name
        message = f"`{self.__name__}` cannot be pickled, as its module does not have it by that name. Pickle its .plan."
        raise EtlanticError(Code.BAD_DEFINITION, message)

    def __repr__(self) -> str:
        return f"<transformation {self.__name__}>"


def _without_rows(schema: Schema, beside: r.Relation) -> r.Relation:
    """A plan has no table of its own, so the columns are made over none of another input's rows."""
    values = [(field.name, Literal(None, field.type)) for field in schema]
    return relations.project(relations.limit(beside, 0), [(Field.of(name, value), value) for name, value in values])


def _with_asked_columns(sources: Mapping[str, r.Source], results: Iterable[r.Relation]) -> dict[str, r.Source]:
    """Each input, with the columns of its provenance that `results` read."""
    asked: dict[str, set[str]] = defaultdict(set)
    for step in r.steps(results):
        if isinstance(step, r.Source):
            asked[port_read(step)].update(provenance_of(step.schema))
    return {
        name: r.Source(Schema([*source.schema, *map(provenance_field, sorted(asked[name]))]), name)
        for name, source in sources.items()
        if asked[name]
    }


def _input_port(source: r.Source, contract: Contract) -> InputPort:
    terms = contract.terms
    parts = [*terms.parts, *(NO_TERMS for _ in provenance_of(source.schema))]
    return InputPort(source, contract.id, attrs.evolve(terms, parts=parts), is_optional=contract.is_optional)


@overload
def transformation(function: Callable[Arguments, Result], /) -> Transformation[Arguments, Result]: ...
@overload
def transformation(
    *, dialect: str = "portable"
) -> Callable[[Callable[Arguments, Result]], Transformation[Arguments, Result]]: ...
def transformation(function: Callable[..., Any] | None = None, /, *, dialect: str = "portable") -> Any:
    """Declares a transformation, whose annotations are `Input[T]`, `Parameter[T]` and `Output[T]`."""
    chosen = dialect_named(dialect)
    # String annotations may name contracts that are local to the calling function.
    namespace = sys._getframe(1).f_locals

    def decorate(function: Callable[..., Any]) -> Transformation:
        return Transformation(function, chosen, namespace)

    return decorate if function is None else decorate(function)
