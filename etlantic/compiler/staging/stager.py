"""The walk that lowers each distinct call once, arguments first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from etlantic.compiler.staging.keeping import KEEPING_RULES
from etlantic.compiler.staging.lambdas import lower_lambda
from etlantic.compiler.staging.layers import Workspace
from etlantic.compiler.staging.operands import CallOperands
from etlantic.compiler.staging.terms import CHEAP_SIZE, MAX_INLINE_SIZE, MAX_SIZE, Term
from etlantic.errors import Code, EtlanticError
from etlantic.interface.emitter import Emitter
from etlantic.interface.lowering import Native, Op, Staged
from etlantic.ir.expressions import CAN_FAIL, Call, Expr, FieldRef, Lambda, Literal, ParamRef, captured
from etlantic.ir.relations import SortKey
from etlantic.ir.walk import post_order
from etlantic.types.model import Map, Null

_SMALLER_REPEATS = (CHEAP_SIZE // 2, MAX_SIZE // 5)


class Stager:
    """The two ways in which an `Emitter` asks for expressions."""

    def in_layers(self, emitter: Emitter[Native], roots: Sequence[Expr], keep: Iterable[str]) -> Staged[Native]:
        if len(ids := [root.id for root in roots if type(root) is FieldRef]) == len(roots):
            names, chains = emitter.program.names, emitter.chains
            return Staged([], [emitter.column(names[each]) for each in ids], 0, [chains.get(each, 0) for each in ids])
        # A layer seldom takes more than a few levels, so a far deeper expression need not be tried the usual way.
        if not emitter.too_many_layers(max((root.depth for root in roots), default=0) // 4, len(roots)):
            staged = stage(Workspace(emitter, max_chain=emitter.max_chain), roots, keep)
            if not emitter.too_many_layers(len(staged.layers), len(roots)):
                return staged
        for size in _SMALLER_REPEATS if emitter.layers_before_large_repeats else ():
            staged = stage(Workspace(emitter, repeatable=size, max_chain=emitter.max_chain), roots, keep)
            if len(staged.layers) <= emitter.layers_before_large_repeats:
                return staged
        return stage(Workspace(emitter, repeatable=MAX_SIZE // 2, max_chain=emitter.max_chain), roots, keep)

    def inline(self, emitter: Emitter[Native], root: Expr, order: Sequence[SortKey], window: Any) -> Native:
        keys = [(emitter.column(emitter.name(key.value)), key.descending, key.nulls_first) for key in order]
        return stage(Workspace(emitter, layered=False, order=keys, window=window), [root]).values[0]


def stage(space: Workspace[Native], roots: Sequence[Expr], keep: Iterable[str] = ()) -> Staged[Native]:
    terms = space.terms
    # In a lambda's body: its parameters, and what it reads from outside.
    given = frozenset(terms)

    def operands(node: Expr) -> Sequence[Expr]:
        """What is lowered before `node`. Of a lambda, that is the parts which are the same for every element."""
        if not node.args or (given and node in given):
            return ()
        return (*node.args[:-1], *captured(last)) if type(last := node.args[-1]) is Lambda else node.args

    nodes = list(post_order(roots, operands))
    # A column or constant is never kept for being used twice.
    uses = Counter([*roots, *(arg for node in nodes if node.args for arg in operands(node) if type(arg) is Call)])
    for node in nodes:
        if given and node in given:
            continue
        if isinstance(node.type, Map) and node.type.key is Null and type(node) is not FieldRef:
            raise EtlanticError(Code.WRONG_TYPE, "An empty map needs a type, as in .cast('map<string,int>').")
        if not isinstance(node, Call):
            terms[node] = _lower_leaf(space, node)
            continue
        term = terms[node] = _lower_call(space, node)
        if space.layered and not term.cheap:
            times = uses[node]
            for rule in KEEPING_RULES:
                if kept := rule(space, node, term, times):
                    terms[node] = space.keep(kept)
                    break
    finals = [terms[root] for root in roots]
    depth = max((term.depth for term in finals), default=0)
    return Staged(space.layers(finals, keep), [term.native for term in finals], depth, [term.chain for term in finals])


def _lower_leaf(space: Workspace[Native], node: Expr) -> Term[Native]:
    emitter = space.emitter
    if isinstance(node, FieldRef):
        name = emitter.name(node)
        space.inputs[name] = None
        return Term(emitter.column(name), reads=frozenset((name,)), chain=emitter.chains.get(node.id, 0))
    assert isinstance(node, (Literal, ParamRef))
    return Term(emitter.value(node))


def _lower_call(space: Workspace[Native], node: Call) -> Term[Native]:
    operands = CallOperands(space, node)
    for arg in node.args:
        operands.args.append(lower_lambda(arg, operands, stage) if type(arg) is Lambda else space.terms[arg])
    if space.emitter.isolates_checks and not node.own_traits & CAN_FAIL:
        for index, term in enumerate(operands.args):
            if term.holds_check and type(node.args[index]) is not Lambda:
                operands.bind_argument(index, True)
    op = Op(node, [term.native for term in operands.args], operands)
    op.order, op.window = space.order, space.window
    term = operands.result(space.emitter.lower(op))
    if term.size > MAX_INLINE_SIZE:
        message = "A join condition is too large. Compute its parts with withColumn first."
        raise EtlanticError(Code.LIMIT_EXCEEDED, message)
    return term
