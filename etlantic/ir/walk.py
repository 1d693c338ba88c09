"""Traversal without Python recursion, so that the depth of a plan is never a limit."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from typing import Any, TypeVar

Node = TypeVar("Node", bound=Hashable)
Result = TypeVar("Result")

# A recursive function written as a generator: `value = yield f(child)` stands for `value = f(child)`.
Recursion = Generator[Any, Any, Result]


def post_order(roots: Iterable[Node], children: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Every node under `roots` once, children first."""
    seen: set[Node] = set()
    parents: list[Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                if below := children(node):
                    parents.append(node)
                    pending.append(iter(below))
                    break
                yield node
        else:
            pending.pop()
            if parents:
                yield parents.pop()


def unwind(recursion: Recursion[Result]) -> Result:
    """Runs a `Recursion` on a stack of its own."""
    stack: list[Recursion[Any]] = [recursion]
    value: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(value))
            value = None
        except StopIteration as done:
            stack.pop()
            value = done.value
    return value  # type: ignore[no-any-return]
