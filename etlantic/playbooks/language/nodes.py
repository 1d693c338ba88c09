"""A place in a playbook's document. Reading one notes what is wrong and goes on, so that all problems show at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from etlantic.errors import Code, EtlanticError, Origin
from etlantic.playbooks.language import templates
from etlantic.playbooks.language.grammar import PARTS
from etlantic.playbooks.language.templates import Template
from etlantic.playbooks.language.yaml_text import pointer
from etlantic.playbooks.shapes import Path, Shape, departures

_MOST_LISTED = 100


class PlaybookError(EtlanticError):
    """All that is wrong with a playbook. Its own code, file and line are those of the first problem."""

    problems: Sequence[EtlanticError] = ()

    @classmethod
    def of(cls, problems: Sequence[EtlanticError]) -> PlaybookError:
        first = problems[0]
        lines = [f"{each.file}:{each.line}: {each.code}: {each.message}" for each in problems[:_MOST_LISTED]]
        heading = f"The playbook has {len(problems)} problem{'s' * (len(problems) > 1)}:"
        code = next(code for code in Code if code == first.code)
        error = cls(code, "\n  ".join([heading, *lines]), origin=Origin("", first.file, first.line))
        error.problems = tuple(problems)
        return error

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@attrs.frozen
class Source:
    file: str
    lines: Mapping[str, int]
    problems: list[EtlanticError] = attrs.field(factory=list)
    faulty: set[str] = attrs.field(factory=set)

    def origin(self, path: Path) -> Origin:
        nearest = (self.lines.get(pointer(path[:length])) for length in range(len(path), -1, -1))
        return Origin(pointer(path), self.file, next(filter(None, nearest), 1))

    def complain(self, message: str, origin: Origin, code: Code = Code.BAD_PLAYBOOK) -> None:
        self.problems.append(EtlanticError(code, message, origin=origin))
        self.faulty.add(origin.path)


@attrs.frozen
class Node:
    """False when nothing is written there."""

    value: Any
    path: Path
    source: Source

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Node:
        return Node(self.value.get(key) if isinstance(self.value, dict) else None, (*self.path, key), self.source)

    def __iter__(self) -> Iterator[Node]:
        """The items of a list. Anything else is its own only item."""
        if isinstance(self.value, list):
            yield from (Node(item, (*self.path, index), self.source) for index, item in enumerate(self.value))
        elif self:
            yield self

    def entries(self) -> dict[str, Node]:
        return {key: self[key] for key in self.value} if isinstance(self.value, dict) else {}

    def holding(self, value: Any) -> Node:
        return Node(value, self.path, self.source)

    def otherwise(self, default: Any) -> Node:
        return self if self else self.holding(default)

    @property
    def origin(self) -> Origin:
        return self.source.origin(self.path)

    @property
    def is_faulty(self) -> bool:
        """Whether a problem here has been noted already, so that what follows from it need not be."""
        return pointer(self.path) in self.source.faulty

    def complain(self, message: str, code: Code = Code.BAD_PLAYBOOK) -> None:
        self.source.complain(message, self.origin, code)

    def fits(self, shape: Shape) -> bool:
        return not self._departures(shape)

    def as_a(self, part: str | Shape) -> Node:
        """This node without the keys whose values do not fit that part of the grammar."""
        if not self and not (self.path and isinstance(self.path[-1], int)):
            return self
        wrong = self._departures(PARTS[part] if isinstance(part, str) else part)
        if not isinstance(self.value, dict):
            return self.holding(None) if wrong else self
        unfit = {path[len(self.path)] for path in wrong if path != self.path}
        return self.holding({key: value for key, value in self.value.items() if key not in unfit})

    def _departures(self, shape: Shape) -> list[Path]:
        found = list(departures(self.value, shape, self.path))
        for path, message in found:
            self.source.complain(message, self.source.origin(path))
        return [path for path, _ in found]

    def either(self, key: str, synonym: str) -> Node:
        if self[key] and self[synonym]:
            self[synonym].complain(f"`{key}` and `{synonym}` are two spellings of one thing. Keep one.")
        return self[key] or self[synonym]

    def template(self, *, in_pieces: bool = False) -> Template:
        if isinstance(self.value, list):
            return templates.of_list([item.template(in_pieces=in_pieces) for item in self], self.origin)
        if isinstance(self.value, dict):
            return templates.of_mapping({key: item.template() for key, item in self.entries().items()}, self.origin)
        if isinstance(self.value, str):
            try:
                return templates.of_text(self.value, self.origin, in_pieces=in_pieces)
            except EtlanticError as problem:
                self.source.problems.append(problem)
        return templates.constant(self.value, self.origin)

    def optional_template(self) -> Template | None:
        return self.template() if self else None

    def condition(self) -> Template | None:
        """Text is always true, so a condition is one expression and nothing else."""
        if not isinstance(self.value, str):
            return self.optional_template()
        text, before = self.value.strip(), len(self.source.problems)
        template = self.holding(text).template()
        is_lone = text.startswith("{{") and text.endswith("}}") and text.count("{{") == 1
        if not is_lone and len(self.source.problems) == before:
            self.complain('A condition is true, false, or one expression in braces: "{{ ... }}".', Code.BAD_TEMPLATE)
        return template
