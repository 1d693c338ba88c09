"""Turns the ways in which a call can fail into checks, each under the guard of its branch."""

from __future__ import annotations

from etlantic.catalog.registry import FUNCTIONS, Nulls
from etlantic.catalog.terms import all_of, case, is_null, null
from etlantic.compiler.expansion.arguments import guarded_arguments
from etlantic.compiler.expansion.decomposing import replaced
from etlantic.compiler.expansion.expander import Expander, Site, Walk
from etlantic.compiler.expansion.null_sources import NullSources
from etlantic.errors import code_named
from etlantic.interface.lowering import refusal
from etlantic.ir.expressions import CAN_FAIL, Call, Expr, Literal
from etlantic.ir.walk import Recursion
from etlantic.types.model import String
from etlantic.types.states import invalid_tag

_CHECK, _OR_FAIL = "internal:check", "internal:or_fail"
_FAIL_IF, _STOP_IF = "internal:fail_if", "internal:stop_if"


def list_failures(expander: Expander, site: Site) -> Recursion[Expr] | None:
    """`failure(call)` becomes the invalid tag for the first of the call's own checks that a row would fail."""
    return _first_failure(expander, site) if site.node.function == "internal:failure" else None


def guard_explicit_failure(expander: Expander, site: Site) -> Recursion[Expr] | None:
    """A decomposition's `fail_if` becomes a check, or a null where failures are tolerated."""
    return _fail_if(expander, site) if site.node.function in (_FAIL_IF, _STOP_IF) else None


def separate_failures(expander: Expander, site: Site) -> None:
    """Splits a call into one that gives null where it fails, and the failures that `add_checks` will raise."""
    node, entry, failing, total = site.node, site.entry, site.failing, site.total
    site.failures = failures = entry.failures(site.args, node.type) if entry.failures and failing and not total else ()
    if node.function in (_CHECK, _OR_FAIL):
        site.bare = node.with_args(site.args)
        return
    mode = "null" if failing and (total or failures) else node.mode
    nullable, traits = site.nullable or bool(failures), node.own_traits & ~CAN_FAIL
    site.bare = Call(node.function, tuple(site.args), node.type, nullable, traits, mode, site.origin)


def add_checks(expander: Expander, site: Site) -> Recursion[None] | None:
    never_null = type(site.value) is Literal and not site.value.nullable
    return _checked(expander, site) if site.failures and not never_null else None


def note_null_sources(expander: Expander, site: Site) -> None:
    """Records what makes the value null, for the checks and guards of the calls around it."""
    value, entry = site.value, site.entry
    if type(value) is not Call or id(value) in map(id, site.args):
        return
    failure_gives_null = site.total and (site.failing or site.node.mode != "fail")
    if not site.nullable:
        expander.nulls.note(value, ())
    elif entry.kind == "scalar" and entry.nulls is Nulls.PROPAGATE and not failure_gives_null:
        expander.nulls.note(value, site.args)


def _checked(expander: Expander, site: Site) -> Recursion[None]:
    passes_nulls = site.entry.kind == "scalar" and site.entry.passes_nulls
    for failure in site.failures:
        conditions = [expander.nulls.present(arg) for arg in site.args] if passes_nulls else []
        if failure.when:
            conditions.append((yield expander.visit(Walk(total=True), failure.when(site.bare), None)))
        nullable = site.nullable or failure is not site.failures[-1]
        code = Literal(failure.code.value, String)
        site.value = yield from _check(expander, site, _OR_FAIL, site.value, conditions, code, nullable)


def _fail_if(expander: Expander, site: Site) -> Recursion[Expr]:
    value, bad, code = site.args
    if not site.total or site.node.function == _STOP_IF:
        return (yield from _check(expander, site, _CHECK, value, [bad], code, site.nullable))
    tolerant: Expr = yield expander.visit(Walk(total=True), case(bad, null(value.type), value), site.live)
    return tolerant


def _check(
    expander: Expander, site: Site, function: str, value: Expr, conditions: list[Expr], code: Expr, nullable: bool
) -> Recursion[Expr]:
    expander.checks += 1
    condition = all_of(dict.fromkeys([*([site.live.condition()] if site.live else []), *conditions]))
    if expander.caught is not None and site.node.function != _STOP_IF:
        failed = all_of([is_null(value), condition]) if function == _OR_FAIL else condition
        found = code_named(code.value) if isinstance(code, Literal) else None
        expander.caught += [failed, Literal(invalid_tag(found and f"{found.value} {found.cause}"), String)]
        return value
    check = Call(function, (value, condition, code), value.type, nullable, CAN_FAIL, origin=site.origin)
    steps = replaced(expander, check, FUNCTIONS[function], False, None)
    return (yield from steps) if steps else check


def _first_failure(expander: Expander, site: Site) -> Recursion[Expr]:
    (node,) = site.node.args
    assert isinstance(node, Call)
    args = yield from guarded_arguments(expander, site.walk, node, site.live)
    # Without its checks, a value is null where it otherwise could not be. Nothing else may learn from that.
    known, finished = expander.nulls, expander.finished
    expander.nulls, expander.finished = NullSources(), set(args)
    caught = expander.caught = []
    yield expander.visit(Walk(), node.with_args(args), None)
    expander.nulls, expander.finished, expander.caught = known, finished, None
    if any(part.variables - node.variables for part in caught):
        reason = "it fails inside a list or map, where only the error modes fail and null apply"
        raise refusal(expander.compiler.name, f"`{node.function}`", reason, node)
    return case(*caught) if caught else null(String)
