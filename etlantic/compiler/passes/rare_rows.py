"""Gives the columns of a wide projection one formula for their rare spellings, in place of one each.

An engine takes 10 ms or more to plan such a formula. So on the rows that have a rare spelling, the texts are gathered
in a list, and the formula is written once, over its elements. That adds up to a third to each row's time, so large
inputs go without.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

import attrs

from etlantic.catalog.nested_terms import applied, each, empty
from etlantic.catalog.registry import call
from etlantic.catalog.temporal.text import unless_read
from etlantic.catalog.terms import any_of, case, is_present
from etlantic.compiler.compilation import Compilation, Outputs
from etlantic.compiler.expansion.expander import Expander
from etlantic.compiler.expansion.rules import CALL_RULES
from etlantic.ir import relations as r
from etlantic.ir.expressions import CAN_FAIL, READS_ROW, VOLATILE, Call, Expr, Lambda, subexpressions
from etlantic.types.model import List, String

_FEWEST = 8
_RARELY, _PARSE, _PARSE_USUAL = "internal:rarely", "internal:parse_number", "internal:parse_usual_number"


def share_rare_formulas(outputs: Outputs, compilation: Compilation) -> Outputs:
    is_able = compilation.compiler.lowerings.keys() >= {_PARSE_USUAL, "internal:item"}
    if not (is_able and compilation.rewrites) or compilation.has_large_inputs:
        return outputs
    rebuilt: dict[r.Relation, r.Relation] = {}
    for step in r.steps(outputs.values()):
        own = step.with_inputs([rebuilt[source] for source in step.inputs])
        rebuilt[step] = _shared(own, compilation) if isinstance(own, r.Project) else own
    return {name: rebuilt[root] for name, root in outputs.items()}


def _shared(step: r.Project, compilation: Compilation) -> r.Project:
    if sum(value.depth for value in step.values if value.args) < 2 * _FEWEST:
        return step
    nodes = list(subexpressions(*step.values))
    if not (groups := list(_like_calls(nodes))):
        return step
    expander = Expander(CALL_RULES, compilation.compiler, compilation.zone, None)
    expander.finished.update(nodes)
    done: dict[Expr, Expr] = {}
    for calls in groups:
        done.update(zip(calls, _at_once(expander, calls), strict=True))
    for node in nodes:
        if node not in done:
            done[node] = node.with_args([done[arg] for arg in node.args])
    return attrs.evolve(step, values=tuple(done[value] for value in step.values))


def _like_calls(nodes: Sequence[Expr]) -> Iterator[list[Call]]:
    """Those that differ only in their text. One that reads another's result has to wait for it, and is left alone."""
    groups: dict[Hashable, list[Call]] = defaultdict(list)
    later: set[Expr] = set()
    for node in nodes:
        if not later.isdisjoint(node.args):
            later.add(node)
        elif isinstance(node, Call) and _has_rare_formula(node):
            later.add(node)
            groups[node.args[1], node.mode].append(node)
    return (calls for calls in groups.values() if len(calls) >= _FEWEST)


def _has_rare_formula(node: Call) -> bool:
    if node.function != _RARELY and (node.function != _PARSE or node.type.kind == "integer"):
        return False
    is_own = not node.variables and not node.args[1].traits & CAN_FAIL
    return is_own and node.args[0].traits & (READS_ROW | VOLATILE) == READS_ROW


def _at_once(expander: Expander, calls: Sequence[Call]) -> list[Expr]:
    if calls[0].function == _RARELY:
        return _through_list(expander, calls[0], [node.args[0] for node in calls])
    usual = [call(_PARSE_USUAL, *node.args) for node in calls]
    texts = [unless_read(node.args[0], read) for node, read in zip(calls, usual, strict=True)]
    return [call("dtcs:coalesce", *pair) for pair in zip(usual, _through_list(expander, calls[0], texts), strict=True)]


def _through_list(expander: Expander, model: Call, texts: Sequence[Expr]) -> list[Expr]:
    """What `model` gives for each of `texts`. Where all are null the list is empty, as a null one is slower."""
    gathered = case(any_of(map(is_present, texts)), call("dtcs:list", *texts), empty(List(String)))
    if isinstance(formula := model.args[1], Lambda):
        results = expander.expand_built(each(gathered, partial(applied, formula)))
    else:
        results = expander.expand_built(each(gathered, lambda text: model.with_args([text, formula])))
    return [call("internal:item", results, position) for position in range(len(texts))]
