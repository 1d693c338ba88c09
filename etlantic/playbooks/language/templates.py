"""A value of a playbook, with the templates in it compiled once. Only the playbook's own text is ever compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from etlantic.errors import Code, EtlanticError, Origin
from etlantic.playbooks.pieces import Pieces
from etlantic.playbooks.shapes import TEXT_AS_CONDITION, described, is_false_text, is_template, seconds

# Names and their JSON values. Any `Mapping` may stand for a dict, so that a value can be fetched when it is read.
Scope = Mapping[str, Any]


class Reading(NamedTuple):
    """A name that a template reads, with the keys after it that are spelled out: `ctx.a[0].b` is `("ctx", "a")`."""

    path: tuple[str, ...]
    # Whether the template asks if it is there, with `default` or `is defined`.
    is_guarded: bool
    # The constants that the template tests it for equality with.
    compared_with: tuple[Any, ...]
    origin: Origin


class Template:
    """Text that is one `{{ expression }}` gives that expression's value, with its type. Other text gives text.

    Rendering is pure, gives fresh JSON values, and fails with `BAD_TEMPLATE`.
    """

    def __init__(
        self, source: Any, render: Callable[[Scope], Any], origin: Origin, readings: tuple[Reading, ...] = ()
    ) -> None:
        self.source, self.render, self.origin, self.readings = source, render, origin, readings
        # The top-level names that it reads.
        self.names = frozenset(reading.path[0] for reading in readings)

    def holds(self, scope: Scope) -> bool:
        if is_false_text(value := self.render(scope)):
            raise EtlanticError(Code.BAD_TEMPLATE, TEXT_AS_CONDITION, origin=self.origin)
        return bool(value)

    def count(self, scope: Scope) -> int:
        if type(value := self.render(scope)) is not int or value < 1:
            raise self._unfit("a whole number of 1 or more", value)
        return value

    def seconds(self, scope: Scope) -> float:
        if (length := seconds(value := self.render(scope))) is None:
            raise self._unfit("a duration", value)
        return length

    def mapping(self, scope: Scope) -> dict[str, Any]:
        if not isinstance(value := self.render(scope), dict):
            raise self._unfit("a mapping", value)
        return value

    def _unfit(self, wanted: str, value: Any) -> EtlanticError:
        message = f"The template must give {wanted}, and what it gave is {described(value)}."
        return EtlanticError(Code.BAD_TEMPLATE, message, origin=self.origin)

    def __repr__(self) -> str:
        return f"Template({self.source!r})"


def constant(value: Any, origin: Origin) -> Template:
    return Template(value, lambda scope: value, origin)


def of_text(text: str, origin: Origin, *, in_pieces: bool = False) -> Template:
    if not is_template(text):
        return constant(Pieces((text,)) if in_pieces else text, origin)
    # A playbook with no template does not wait for Jinja.
    from etlantic.playbooks.language.compiling import compiled

    try:
        program = compiled(text, in_pieces)
    except EtlanticError as failure:
        line = origin.line and origin.line + (failure.line or 1) - 1
        raise EtlanticError(Code.BAD_TEMPLATE, failure.message, origin=origin._replace(line=line)) from None

    def render(scope: Scope) -> Any:
        return program.run(scope, origin)

    return Template(text, render, origin, tuple(Reading(*each, origin) for each in program.readings))


def of_list(items: list[Template], origin: Origin) -> Template:
    source = [item.source for item in items]
    return Template(source, lambda scope: [item.render(scope) for item in items], origin, _readings(iter(items)))


def of_mapping(items: Mapping[str, Template], origin: Origin) -> Template:
    def render(scope: Scope) -> dict[str, Any]:
        return {key: item.render(scope) for key, item in items.items()}

    return Template({key: item.source for key, item in items.items()}, render, origin, _readings(iter(items.values())))


def _readings(templates: Iterator[Template]) -> tuple[Reading, ...]:
    return tuple(reading for template in templates for reading in template.readings)
