"""The annotations that declare a transformation's inputs, parameters and outputs."""

from __future__ import annotations

from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, Union, get_args, get_origin

import attrs

from etlantic.facade.column import Column
from etlantic.facade.frame import Frame


@attrs.frozen
class Port:
    # "input", "parameter", or an output's role.
    kind: str
    declared: Any = attrs.field(eq=id)


def without_none(hint: Any) -> Any:
    """`T` for `T | None`, and any other hint as it is."""
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else ()
    return next(each for each in members if each is not NoneType) if len(members) == 2 and NoneType in members else hint


def port_of(hint: Any) -> Port | None:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    return next((note for note in notes if isinstance(note, Port)), None)


if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    T = TypeVar("T")
    # One annotation serves two sides. The body is checked against the first member, and `Any` admits a caller's data.
    Input = TypeAliasType("Input", Frame | Any, type_params=(T,))
    Parameter = TypeAliasType("Parameter", Column | Any, type_params=(T,))
    Output = TypeAliasType("Output", Frame, type_params=(T,))
    InvalidOutput = TypeAliasType("InvalidOutput", Frame, type_params=(T,))
    SideOutput = TypeAliasType("SideOutput", Frame, type_params=(T,))
else:

    def _marker(name: str, kind: str, stands_for: type, doc: str) -> type:
        def subscript(cls: type, declared: Any) -> Any:
            return Annotated[stands_for, Port(kind, declared)]

        return type(name, (), {"__class_getitem__": classmethod(subscript), "__doc__": doc, "__module__": "etlantic"})

    Input = _marker("Input", "input", Frame, "`Input[Contract]`: a frame that the caller passes.")
    Parameter = _marker("Parameter", "parameter", Column, "`Parameter[type]`: a value that is bound for each run.")
    Output = _marker("Output", "valid", Frame, "`Output[Contract]`: a result.")
    InvalidOutput = _marker("InvalidOutput", "invalid", Frame, "`InvalidOutput[Contract]`: rejected rows.")
    SideOutput = _marker("SideOutput", "side", Frame, "`SideOutput[Contract]`: a by-product, such as statistics.")
