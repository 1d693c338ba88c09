"""Regroups a long chain of unions as a balanced tree. Engines plan a chain in time that grows with its square."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from etlantic.compiler.compilation import Compilation, Outputs
from etlantic.ir import relations as r
from etlantic.ir.schema import Schema


def balance_unions(outputs: Outputs, compilation: Compilation) -> Outputs:
    steps = list(r.steps(outputs.values()))
    unions = [step for step in steps if isinstance(step, r.Union)]
    if len(unions) < r.SHORT_UNION or not compilation.rewrites:
        return outputs
    readers = Counter([*outputs.values(), *(source for step in steps for source in step.inputs)])
    inner = {side for union in unions for side in union.inputs if isinstance(side, r.Union) and readers[side] == 1}
    rebuilt: dict[r.Relation, r.Relation] = {}
    for step in steps:
        if isinstance(step, r.Union) and step not in inner and len(parts := _parts(step, inner)) > r.SHORT_UNION:
            rebuilt[step] = r.Union(step.schema, *_halves([rebuilt[part] for part in parts]))
        else:
            rebuilt[step] = step.with_inputs([rebuilt[source] for source in step.inputs])
    return {name: rebuilt[root] for name, root in outputs.items()}


def _parts(union: r.Union, inner: set[r.Union]) -> list[r.Relation]:
    """The frames of a chain from left to right, each as often as it occurs."""
    parts, pending = [], [union.right, union.left]
    while pending:
        if (step := pending.pop()) in inner:
            pending += reversed(step.inputs)
        else:
            parts.append(step)
    return parts


def _halves(parts: Sequence[r.Relation]) -> tuple[r.Relation, r.Relation]:
    middle = (len(parts) + 1) // 2
    return _combined(parts[:middle]), _combined(parts[middle:])


def _combined(parts: Sequence[r.Relation]) -> r.Relation:
    if len(parts) == 1:
        return parts[0]
    left, right = _halves(parts)
    pairs = zip(left.schema, right.schema, strict=True)
    return r.Union(Schema(a.with_nullable(a.nullable or b.nullable) for a, b in pairs), left, right)
