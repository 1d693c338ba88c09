"""What attrs, dataclasses, TypedDict and Pydantic let a contract say is enforced, or refused by name."""

import dataclasses
import enum
from typing import Annotated as A
from typing import ClassVar, Generic, Literal, NamedTuple, NotRequired, Optional, TypeVar

import annotated_types as at
import attrs
import pandas as pd
import polars as pl
import pydantic as p
import pytest
from typing_extensions import ReadOnly, TypeAliasType, TypedDict

import etlantic as et
from etlantic import Input, Output
from tests.authoring.test_rules import accepts

T, U = TypeVar("T"), TypeVar("U")
Few = TypeAliasType("Few", A[list[T], at.MaxLen(1)], type_params=(T,))
Size = enum.IntEnum("Size", {"small": 1, "large": 3})
Colour = enum.StrEnum("Colour", ["red"])


@dataclasses.dataclass
class Box(Generic[T]):
    x: T


@dataclasses.dataclass
class Boxes(Box[list[U]], Generic[U]):
    count: ClassVar[int] = 0


class Entry(TypedDict, Generic[T]):
    x: ReadOnly[T]
    y: NotRequired[T]


class PositiveEntry(Entry[p.PositiveInt]): ...


class Model(p.BaseModel, Generic[T]):
    x: T
    _seen: int = 0
    kind: ClassVar[str] = "model"


class Stricter(Model[int]):
    x: int = p.Field(lt=2)


@p.with_config(str_max_length=1)
class Short(TypedDict):
    x: str


class AlsoShort(Short): ...


@p.dataclasses.dataclass(kw_only=True, config=p.ConfigDict(extra="forbid"))
class Checked:
    x: int = p.Field(default=1, gt=0, alias="X")


class Early(p.BaseModel):
    x: "Late"


class Late(p.BaseModel):
    n: p.PositiveInt


def holding(hint):
    return dataclasses.make_dataclass("Holder", [("x", hint)])


def xs(*values):
    return [{"x": value} for value in values]


ENFORCED = {
    "generic": (Box[p.PositiveInt], xs(1, 0, None)),
    "nested generic": (holding(Box[p.PositiveInt]), xs(*xs(1, 0))),
    "generic model": (Model[p.PositiveInt], xs(1, 0)),
    "overridden field": (Stricter, xs(1, 2)),
    "inherited config": (AlsoShort, xs("a", "ab")),
    "pydantic dataclass": (Checked, [{"X": 2}, {"X": 0}, {"X": 2, "other": 1}]),
    "forward reference": (Early, xs({"n": 1}, {"n": 0})),
    "alias of a contract": (TypeAliasType("Row", Stricter), xs(1, 2)),
    "generic alias": (holding(Few[p.PositiveInt]), xs([1], [0], [1, 1])),
    "optional outside": (holding(Optional[A[int, at.Gt(0)]]), xs(1, 0, None)),  # noqa: UP045
    "optional inside": (holding(A[int | None, p.Field(gt=0)]), xs(1, 0, None)),
    "IntEnum": (holding(Size), xs(1, 2)),
    "StrEnum": (holding(list[Colour]), xs(["red"], ["RED"])),
    "union of literals": (holding(Literal["a"] | Literal["b"] | None), xs("a", "b", "c", None)),
    "tuple": (holding(tuple[p.PositiveInt, ...]), xs([1], [0], [None])),
    "root model": (holding(p.RootModel[p.conlist(int, max_length=1)]), xs([1], [1, 2], [None], {"root": [1]})),
}


def is_read(data, contract):
    try:
        et.frame(data, contract).collect()
    except et.EtlanticError as error:
        assert error.code != "PMXFORM109", error
        return False
    return True


@pytest.mark.parametrize("case", ENFORCED)
def test_rows_are_judged_as_pydantic_judges_them(case):
    contract, rows = ENFORCED[case]
    found = [is_read([row], contract) for row in rows]
    assert found == [accepts(p.TypeAdapter(contract).validate_python, row) for row in rows]
    assert {*found} == {True, False}


def test_a_generic_base_means_what_it_would_if_written_out():
    for contract, written_out, rows in [
        (Boxes[p.PositiveInt], holding(list[p.PositiveInt]), xs([1], [0], [None])),
        (PositiveEntry, holding(p.PositiveInt), xs(1, 0, None)),
    ]:
        expected = [accepts(p.TypeAdapter(written_out).validate_python, row) for row in rows]
        assert [is_read([row], contract) for row in rows] == expected


@pytest.mark.parametrize(
    "hint",
    [p.EmailStr, p.HttpUrl, p.SecretStr, set[int], frozenset[int], tuple[int, str], Literal[1, "a"], T],
)
def test_a_type_that_no_engine_has_is_refused_with_its_field(hint):
    with pytest.raises(et.EtlanticError, match=r"PMXFORM109.*Holder\.x is .*no portable type"):
        et.frame([], holding(hint))


def test_a_root_model_is_no_contract():
    with pytest.raises(et.EtlanticError, match=r"PMXFORM109.*RootModel"):
        et.frame([], p.RootModel[list[Late]])


def with_code():
    @dataclasses.dataclass
    class Decorated:
        x: int

        @p.field_validator("x")
        @classmethod
        def is_even(cls, value): ...

    @dataclasses.dataclass
    class Seeded:
        x: int
        seed: dataclasses.InitVar[int]

    @p.dataclasses.dataclass
    class AlsoSeeded:
        x: int
        seed: dataclasses.InitVar[int]

    @dataclasses.dataclass
    class Built:
        x: int

        def __init__(self, x): ...

    @attrs.define
    class AlsoBuilt:
        x: int

        def __init__(self, x): ...

    class Custom(p.BaseModel):
        x: int

        @classmethod
        def __get_pydantic_core_schema__(cls, source, handler):
            return handler(source)

    class Sorted(p.RootModel[list[int]]):
        @p.model_validator(mode="after")
        def is_sorted(self): ...

    class Open(p.BaseModel, extra="allow"):
        __pydantic_extra__: dict[str, int]
        x: int

    class AlsoOpen(TypedDict, extra_items=int):
        x: int

    return [
        ("is_even", Decorated),
        ("InitVar", Seeded),
        ("InitVar", AlsoSeeded),
        ("__init__", Built),
        ("__init__", AlsoBuilt),
        ("__get_pydantic_core_schema__", Custom),
        ("is_sorted", holding(Sorted)),
        ("__pydantic_extra__", Open),
        ("extra_items", AlsoOpen),
    ]


@pytest.mark.parametrize(("name", "contract"), with_code())
def test_what_no_engine_can_enforce_is_refused_by_name_unless_waived(name, contract):
    with pytest.raises(et.EtlanticError, match=f"PMXFORM109.*`{name}`"):
        et.frame([], contract)
    assert et.frame([], A[contract, et.Unchecked(name)]).columns == ["x"]


def with_another_shape():
    class Computed(p.BaseModel):
        x: int

        @p.computed_field
        def double(self) -> int:
            return self.x * 2

    class Masked(p.BaseModel):
        x: int

        @p.field_serializer("x")
        def mask(self, value):
            return 0

    class Hidden(p.BaseModel):
        x: int = p.Field(exclude=True)

    class Renamed(p.BaseModel, serialize_by_alias=True):
        x: int = p.Field(serialization_alias="X")

    class Text(p.BaseModel):
        x: A[int, p.PlainSerializer(str)]

    return [("double", Computed), ("mask", Masked), ("exclude", Hidden), ("serialize_by_alias", Renamed), ("str", Text)]


@pytest.mark.parametrize(("name", "model"), with_another_shape())
def test_what_pydantic_would_write_differently_is_refused_only_in_an_output(name, model):
    assert model(x=1).model_dump() != {"x": 1}

    @et.transformation
    def refused(rows: Input[model]) -> Output[model]:
        return rows

    @et.transformation
    def waived(rows: Input[model]) -> Output[A[model, et.Unchecked(name)]]:
        return rows

    with pytest.raises(et.EtlanticError, match=f"PMXFORM109.*`{name}`"):
        refused([(1,)])
    assert waived([(1,)]).collect() == [(1,)]


@attrs.define(kw_only=True)
class Account:
    _key: int
    holder: str = attrs.field(alias="owner")
    level: int = 3


def test_the_alias_and_default_of_attrs_apply_to_every_source(tmp_path):
    rows = [{"_key": 1, "owner": "Ada"}]
    table = pl.DataFrame(rows)
    table.write_csv(tmp_path / "a.csv")
    table.write_ndjson(tmp_path / "a.jsonl")
    table.write_parquet(tmp_path / "a.parquet")
    expected = attrs.asdict(Account(key=1, owner="Ada"))
    for data in [rows, table, table.lazy(), pd.DataFrame(rows), *tmp_path.iterdir()]:
        assert et.frame(data, Account).first().asDict() == expected


def test_only_the_fields_of_a_named_tuple_are_columns():
    class Pair(NamedTuple("Pair", [("x", int)])):
        unit: ClassVar[str] = "m"

    assert et.frame([], Pair).columns == list(Pair._fields)
