"""Turns the portable regex calls into calls on an engine's own regex library."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import attrs

from etlantic.backend.toolkit.java_regex import BACKTRACKING_RESTRICTIONS, WITHOUT_BACKTRACKING
from etlantic.catalog.families.regex import BEFORE_MATCH
from etlantic.catalog.nested_terms import each
from etlantic.catalog.registry import call
from etlantic.catalog.terms import case, negate
from etlantic.interface.lowering import Lowering, Rewrite, shared
from etlantic.ir.expressions import Call, Expr, Literal
from etlantic.patterns import marking
from etlantic.patterns.charsets import ANYTHING
from etlantic.patterns.globs import as_glob
from etlantic.patterns.marking import MARKS_ON_A_LETTER
from etlantic.patterns.parser import parse
from etlantic.patterns.search import Route, Search, Use, marked_route, plan_search
from etlantic.patterns.syntax import Syntax, automaton_anchors
from etlantic.patterns.templates import Template, groups_of, parse_template
from etlantic.patterns.tree import Anchor, Group, Node, Repeat, Sequence, anchors, can_be_empty, plain_text

__all__ = [
    "BACKTRACKING_RESTRICTIONS",
    "MARKS_ON_A_LETTER",
    "WITHOUT_BACKTRACKING",
    "Anchor",
    "RegexLibrary",
    "Syntax",
    "as_glob",
    "automaton_anchors",
]

_USES = {"test": Use.TEST, "first": Use.FIRST, "all": Use.ALL, "replace": Use.REPLACE, "split": Use.SPLIT}


@attrs.frozen(kw_only=True)
class RegexLibrary:
    """What an engine's regex library can do. The engine also lowers the five `internal:native_` calls."""

    syntax: Syntax
    # Whether its anchors and empty matches are Java's. If not, they are those of an automaton; see `patterns.search`.
    is_exact: bool = False
    # Whether it can list a group of every match, and not only the whole matches.
    lists_groups: bool = True
    # For an exact library, a syntax with faster word edges that are right on ASCII text.
    ascii_syntax: Syntax | None = None

    def lowerings(self) -> dict[str, Lowering]:
        return {
            **{f"internal:regex_{name}": Rewrite(partial(self._lower, use)) for name, use in _USES.items()},
            **shared("dtcs", "regex_contains regex_matches regex_extract regex_extract_all regex_replace regex_split"),
            **shared("etlantic", "regexp_extract regexp_count regexp_instr regexp_replace split"),
        }

    def _lower(self, use: Use, node: Call) -> Expr:
        text, *rest = node.args
        source, option = [*(arg.value if isinstance(arg, Literal) else arg for arg in rest), None][:2]
        pattern = parse(str(source))
        root: Node = pattern.root
        inserted = option if isinstance(option, Expr) else None
        template: Template = ()
        if use is Use.TEST and option:
            root = Sequence((Anchor.TEXT_START, root, Anchor.TEXT_END))
        elif use is Use.REPLACE:
            template = parse_template(option, pattern) if isinstance(option, str) else ("from the data",)
        elif use is Use.FIRST and option == BEFORE_MATCH:
            template = (len(pattern.names) + 1,)
            skipped = Group(Repeat(ANYTHING, 0, None, lazy=True), len(pattern.names) + 1)
            root = Sequence((Anchor.TEXT_START, skipped, root))
        elif use in (Use.FIRST, Use.ALL) and isinstance(option, int):
            template = (option,)
        search = self._plan(root, use, template)
        value = self._follow(search.route, use, text, inserted)
        if self.ascii_syntax and {Anchor.WORD_EDGE, Anchor.NOT_WORD_EDGE} & set(anchors(root)):
            faster = attrs.evolve(self, syntax=self.ascii_syntax)._follow(search.route, use, text, inserted)
            return case(call("internal:is_ascii", text), faster, value)
        if search.hazard is None or search.detour is None:
            return value
        suspect = case(value, text) if search.misses_nothing else text
        if search.spares_ascii:
            suspect = case(negate(call("internal:is_ascii", suspect)), suspect)
        hazardous = call("internal:native_test", suspect, self.syntax.pattern(search.hazard))
        # An engine that evaluates both branches then finds nothing to do on the other rows.
        return case(hazardous, self._follow(search.detour, use, case(hazardous, text), inserted), value)

    def _plan(self, root: Node, use: Use, template: Template) -> Search:
        if self.is_exact:
            return Search(Route(root, template))
        if use is Use.ALL and groups_of(template) and not self.lists_groups and anchors(_inside_anchors(root)):
            return Search(marked_route(root, use, template))
        return plan_search(root, use, template)

    def _follow(self, route: Route, use: Use, text: Expr, inserted: Expr | None) -> Expr:
        groups = groups_of(route.template)
        pattern = self._written(route.pattern, groups)
        text = self._rewritten(text, (*route.encode, *route.mark))
        restore = partial(self._rewritten, steps=route.restore)
        if use is Use.TEST:
            return call("internal:native_test", text, pattern)
        if use is Use.FIRST:
            return restore(call("internal:native_first", text, pattern, len(groups)))
        if use is Use.REPLACE:
            replacement = (
                self.syntax.template(route.template, groups) if inserted is None else self._plain(inserted, route)
            )
            return restore(call("internal:native_replace", text, pattern, replacement))
        if use is Use.SPLIT:
            found = call("internal:native_split", text, pattern)
        elif groups and not self.lists_groups:
            # Matching a whole match again finds the same groups, since its outer anchors held.
            whole = Sequence((Anchor.TEXT_START, _inside_anchors(route.pattern), Anchor.TEXT_END))
            again = self._written(whole, groups)
            matches = call("internal:native_all", text, pattern, 0)
            return each(matches, lambda match: restore(call("internal:native_first", match, again, 1)))
        else:
            found = call("internal:native_all", text, pattern, len(groups))
        return each(found, restore) if route.restore else found

    def _written(self, pattern: Node, groups: tuple[int, ...]) -> str:
        return self.syntax.empty_match_guard * can_be_empty(pattern) + self.syntax.pattern(pattern, groups)

    def _rewritten(self, text: Expr, steps: Iterable[marking.Substitution]) -> Expr:
        for step in steps:
            groups = groups_of(step.template)
            if not groups and (plain := plain_text(step.pattern)):
                text = call("internal:replace", text, plain, "".join(map(str, step.template)))
                continue
            replacement = self.syntax.template(step.template, groups)
            text = call("internal:native_replace", text, self._written(step.pattern, groups), replacement)
        return text

    def _plain(self, inserted: Expr, route: Route) -> Expr:
        """Text from the data as a replacement that copies no group."""
        inserted = self._rewritten(inserted, route.encode)
        for special, escaped in self.syntax.replacement_escapes.items():
            inserted = call("dtcs:replace", inserted, special, escaped)
        return inserted


def _inside_anchors(node: Node) -> Node:
    """A pattern without the anchors that open and close it."""
    parts = list(node.parts if isinstance(node, Sequence) else (node,))
    for end in (0, -1):
        while parts and isinstance(parts[end], Anchor):
            parts.pop(end)
    return Sequence(tuple(parts))
