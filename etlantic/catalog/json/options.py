"""The options of `from_json` and `to_json`, which a plan holds as a literal map."""

from __future__ import annotations

from collections.abc import Mapping

from etlantic.catalog.registry import Signature
from etlantic.errors import Code
from etlantic.ir.expressions import Expr, Literal
from etlantic.patterns.datetime_formats import spark_format
from etlantic.types import model as t

OPTIONS = t.Map(t.String, t.String)
FORMATS = ("dateFormat", "timestampFormat", "timestampNTZFormat")
_CHOICES = {"mode": ("PERMISSIVE", "FAILFAST"), "ignoreNullFields": ("true", "false")}


def canonical(given: Mapping[str, object]) -> dict[str, str]:
    """Spark reads an option's name, and a choice, without case."""
    names = {name.lower(): name for name in (*FORMATS, *_CHOICES)}
    options = {}
    for key, value in given.items():
        name = names.get(str(key).lower(), str(key))
        choices = {choice.lower(): choice for choice in _CHOICES.get(name, ())}
        options[name] = choices.get(str(value).lower(), str(value))
    return dict(sorted(options.items()))


def check(signature: Signature, index: int, choice: str) -> None:
    """Allows the formats, and the one option with fixed choices that this function has."""
    for name, value in signature.constant(index, OPTIONS) or ():
        if name in FORMATS and value:
            spark_format(value)
        elif name != choice:
            known = ", ".join((choice, *FORMATS))
            raise signature.error(f"has no option {name!r}. Its options are {known}.", Code.BAD_ARGUMENT)
        elif value not in _CHOICES[name]:
            raise signature.error(f"takes {' or '.join(_CHOICES[name])} as its {name}.", Code.BAD_ARGUMENT)


def options_of(arg: Expr) -> dict[str, str]:
    assert isinstance(arg, Literal)
    return dict(arg.value or ())


def format_option(of: t.DataType) -> str:
    return FORMATS[0] if of is t.Date else FORMATS[2] if of == t.Naive else FORMATS[1]
