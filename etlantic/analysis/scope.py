"""Binds a column's syntax to the columns of a relation, giving a typed expression."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce

import attrs

from etlantic.analysis import reshape
from etlantic.analysis import syntax as s
from etlantic.analysis.agreement import MIXED_OPERANDS, agreed
from etlantic.analysis.dialect import Dialect, Meaning
from etlantic.analysis.digits import keeping_fractions
from etlantic.analysis.frames import frame_of
from etlantic.analysis.grouping_sets import GroupingSets
from etlantic.analysis.like_calls import LikeCalls
from etlantic.analysis.naming import default_name, name_parts
from etlantic.analysis.padding import COMPARISONS, as_plain_text, padded, width_of
from etlantic.analysis.shapes.notes import Written
from etlantic.analysis.subqueries.enclosing import Enclosing, UnboundOuterError, current_enclosing
from etlantic.analysis.visible_columns import VisibleColumns, ambiguous
from etlantic.analysis.windows import windowed
from etlantic.analysis.without_ansi import without_ansi
from etlantic.catalog.nested_terms import each
from etlantic.catalog.registry import OpenLambda, call, cast, literal
from etlantic.clock import on_machine_clock
from etlantic.errors import Code, EtlanticError, within
from etlantic.ir import relations as r
from etlantic.ir.expressions import AGGREGATES, OUTER, VOLATILE, Call, Expr, Literal, Variable
from etlantic.ir.schema import Field
from etlantic.ir.walk import Recursion, unwind
from etlantic.types import model as t

_REFERENCES = (s.Name, s.Bound)


class Scope(VisibleColumns):
    """Binds the columns of one frame method."""

    def __init__(self, relation: r.Relation, dialect: Dialect, *, reach: bool = False) -> None:
        super().__init__(relation, dialect, reach=reach)
        # That of the call being bound, and between calls the frame's.
        self.meaning = dialect.meaning
        # Whether the result is to be held against another dialect's. A call that means the same in both is then
        # recorded in one way.
        self.is_compared = dialect.is_compared
        self._bound: dict[s.Syntax, Expr] = {}
        self._calls = LikeCalls()
        # With ANSI mode off: the values that are in their final form, by identity.
        self._settled: dict[int, Expr] = {}
        # What was bound inside lambdas, which no other part of the step may reuse.
        self._in_lambdas: dict[s.Syntax, Expr] = {}
        self._spread: dict[s.Syntax, Sequence[s.Syntax]] = {}
        self._aliases: dict[str, list[Expr]] = {}
        # The names that turned out to be such aliases, as Spark spells them in a default name.
        self._lateral: dict[s.Syntax, s.Syntax] = {}
        self._generated: set[Expr] = set()
        # The windows of time that `relation` already has as columns, by the arguments that made them.
        self.time_windows: dict[tuple[Expr, ...], Expr] = {}
        # Whether the step that is being built goes on from `relation`, even if a column has changed its rows.
        self.may_change_rows = False
        self.grouping_sets: GroupingSets | None = None
        self._enclosing = current_enclosing()

    def call(self, function: str, *args: object) -> Call:
        """A catalogue call under the current meaning's rules for implicit casts and decimals."""
        if function in COMPARISONS:
            args = tuple(padded(function, args))
        node = self._calls.call(function, args, lenient=self.meaning.implicit_casts, ansi=self.meaning.ansi)
        return keeping_fractions(node, args) if self.meaning.keeps_fraction_digits else node

    def as_ansi(self, value: Expr) -> Expr:
        """Marks a part of a builder's result that is the same with ANSI mode off, failures included."""
        self._settled[id(value)] = value
        return value

    def finished(self, value: Expr) -> Expr:
        """A value that a frame method has put together from columns and constants, under the frame's ANSI mode."""
        return value if self.meaning.ansi else without_ansi(value, self._settled)

    def bind(self, node: s.Syntax) -> Expr:
        return unwind(self._bind(node))

    def define(self, node: s.Syntax, value: Expr) -> None:
        self._bound[node] = value

    def remember_alias(self, name: str, value: Expr) -> None:
        """Lets later columns of the same step name `value`. A random one would be drawn twice, so it is left out."""
        if self.dialect.reaches_earlier_aliases and not value.traits & VOLATILE:
            self._aliases.setdefault(name.lower(), []).append(value)

    def bind_order(self, node: s.Syntax) -> r.SortKey:
        if isinstance(node, s.Ordering):
            return r.SortKey(self.bind(node.child), node.descending, node.nulls_first)
        return r.SortKey(self.bind(node))

    def bind_columns(self, nodes: Iterable[s.Syntax]) -> list[r.Assignment]:
        """The output columns of a select list. A plain reference keeps its column's identity."""
        self.may_change_rows = True
        columns: list[r.Assignment] = []
        for node in self.spread(nodes):
            if (generated := self.generate(node)) is not None:
                columns += generated
                for field, value in generated if isinstance(node, s.Alias) else ():
                    self.remember_alias(field.name, value)
                    self._generated.add(value)
                continue
            if isinstance(node, _REFERENCES) and not self._is_alias(node) and not self._outer(node):
                field, path = self.resolve(node)
                if not path:
                    spelled = name_parts(node.text)[-1] if isinstance(node, s.Name) else node.name
                    if spelled != field.name and self.dialect.same_name(spelled, field.name):
                        field = attrs.evolve(field, name=spelled)
                    columns.append((field, field.ref))
                    continue
            name = node.names[0] if isinstance(node, s.Alias) else default_name(node, limit=80)
            with within(name[:80]):
                value = self.bind(node)
            if not isinstance(node, s.Alias):
                name = default_name(node, self._bound, self._named_parts)
            elif len(node.names) == 1:
                self.remember_alias(name, value)
            else:
                raise EtlanticError(Code.BAD_ARGUMENT, "Only a generator such as `posexplode` takes several names.")
            columns.append((field := Field.of(name, value), value))
            field.id.note = self.note(node, value)
        return columns

    def note(self, node: s.Syntax, value: Expr, position: int = 0) -> Written | None:
        """What a session needs to tell the nullability and metadata that Spark gives `node`."""
        if self.dialect.session is None or value.traits & OUTER:
            return None
        keys = self.grouping_sets.keys if self.grouping_sets else ()
        bindings = self._bound, self._in_lambdas, self._spread
        return Written(node, value, self.relation, *bindings, keys, self.meaning.ansi, position)

    def _named_parts(self, node: s.Syntax) -> Sequence[s.Syntax]:
        parts = self._spread.get(node, node.children)
        return [self._lateral.get(part, part) for part in parts] if self._lateral else parts

    def generate(self, node: s.Syntax) -> list[r.Assignment] | None:
        """If `node` is a generator, adds its rows to `relation` and gives its columns."""
        names: Sequence[str] = ()
        written = node
        while isinstance(node, s.Alias):
            names = names or node.names
            node = node.child
        if not isinstance(node, s.Generator):
            return None
        value = self.bind(node.child)
        note = self.note(written, value)
        self.relation, columns = reshape.generate(
            self.relation, value, numbered=node.numbered, outer=node.outer, inlined=node.inlined
        )
        if names and len(names) != len(columns):
            made = ", ".join(field.name for field, _ in columns)
            raise EtlanticError(Code.BAD_ARGUMENT, f"This generator makes {made}. Select it, with one name for each.")
        renamed = zip(names or (field.name for field, _ in columns), columns, strict=True)
        columns = [(Field.of(name, column), column) for name, (_, column) in renamed]
        for position, (field, column) in enumerate(columns):
            field.id.note = note and note._replace(value=column, position=position)
        return columns

    def spread(self, nodes: Iterable[s.Syntax]) -> list[s.Syntax]:
        """`nodes` with each star replaced by the columns that it stands for."""
        spread: list[s.Syntax] = []
        for node in nodes:
            if isinstance(node, s.Spread):
                spread.extend(node.columns)
            elif isinstance(node, s.Chosen):
                spread.extend(node.choose(self))
            elif isinstance(node, s.Name) and "*" in node.text and self._is_star(node.text):
                spread.extend(self._star(node.text[:-2]))
            elif type(node) is s.NameOrValue and self._names_no_column(node):
                spread.append(node.otherwise)
            else:
                spread.append(node)
        return spread

    def arguments(self, node: s.Apply) -> list[s.Syntax]:
        args = self.spread(node.args)
        if len(args) != len(node.args) and callable(node.build) and not _takes(node.build, len(args) + 1):
            raise EtlanticError(Code.MISPLACED, "`*` stands for several columns, where one value is expected.")
        if args and type(many := args[-1]) is s.Constants and not self._stay_together(many, args[:-1]):
            args[-1:] = (s.Constant(literal(value)) for value in many.literals.values)
        self._spread[node] = args
        return args

    def _stay_together(self, many: s.Constants, tested: Sequence[s.Syntax]) -> bool:
        """Beside a value of another kind, or a padded one, each candidate is converted by itself."""
        value = self.bind(tested[0]) if len(tested) == 1 else None
        return value is not None and value.type.kind == many.literals.type.kind and width_of(value) is None

    def field_of(self, value: Expr, name: str) -> Expr:
        """The field `name` of a struct or of each struct in a list, or a map's value for that key."""
        if isinstance(value.type, t.List) and isinstance(value.type.element, t.Struct):
            return each(value, lambda item: self.field_of(item, name))
        if isinstance(value.type, t.Struct):
            return self.call("dtcs:field", value, self.spelling(name, value.type.names))
        if isinstance(value.type, t.Map):
            return self.call("dtcs:element_at", value, name)
        raise EtlanticError(Code.WRONG_TYPE, f"Only a struct or a map has a field such as {name!r}, not {value.type}.")

    def _bind(self, node: s.Syntax) -> Recursion[Expr]:
        if node in self._bound:
            return self._bound[node]
        value: Expr
        match node:
            case s.Apply():
                args = []
                for arg in self.arguments(node):
                    args.append(self._leaf(arg) or (yield self._bind(arg)))
                value = as_plain_text(self._as_written(node, node.build, args))
                if self._enclosing and value.traits & AGGREGATES and value.traits & OUTER:
                    value = self._enclosing.lift_aggregates(value)
            case s.Case():
                args = []
                for arg in self.spread(node.children):
                    args.append(self._leaf(arg) or (yield self._bind(arg)))
                value = self._as_written(node, "dtcs:case_when", args)
            case s.NameOrValue() if self._names_no_column(node):
                value = yield self._bind(node.otherwise)
            case s.Name() if self._aliases and self._is_alias(node):
                first, *steps = name_parts(node.text)
                value, *others = self._aliases[first.lower()]
                if others:
                    raise ambiguous(first)
                value = reduce(self.field_of, steps, value)
                if value not in self._generated:
                    self._lateral[node] = s.Resolved(value, f"lateralAliasReference({node.text})")
            case s.Name() | s.Bound() if outer := self._outer(node):
                value = outer
            case s.Name() | s.Bound():
                field, path = self.resolve(node)
                value = field.ref
                for step in path:
                    value = self.field_of(value, step)
            case s.Constant():
                value = node.literal
                if value.type == t.Naive:
                    value = self._as_written(node, Scope._naive_literal, [value])
            case s.Constants():
                value = node.literals
            case s.Resolved():
                value = node.value
            case s.Alias():
                value = yield self._bind(node.child)
            case s.Outer():
                value = self._marked_outer(node.child)
            case s.Subquery():
                # Few programs have a subquery, and importing should stay quick.
                from etlantic.analysis.subqueries.binding import bind_subquery

                operands = list(map(self.bind, self.spread(node.args)))
                membership = partial(self._as_written, node, "dtcs:in")
                value = bind_subquery(node, operands, self.enclose(), membership, ansi=self.dialect.spark_meaning.ansi)
            case s.Over():
                value = self._as_written(node, partial(Scope._over, node=node), [])
            case s.Function():
                value = OpenLambda(len(node.parameters), partial(self._bind_body, node))
            case _:
                what = {
                    s.Ordering: "A sort order",
                    s.Spread: "`*`",
                    s.Chosen: "`*`",
                    s.Generator: "A generator such as explode",
                    s.Placeholder: "A lambda's parameter",
                }.get(type(node), "A table")
                raise EtlanticError(Code.MISPLACED, f"{what} cannot be used as a value here.")
        self._bound[node] = value
        return value

    def enclose(self) -> Enclosing:
        """What a subquery here finds its outer columns with."""
        return Enclosing(self.dialect, self._visible, self._bind_for_subquery, self.spread)

    def _bind_for_subquery(self, node: s.Syntax) -> Expr:
        return self.bind(node)

    def _outer(self, node: s.Name | s.Bound) -> Expr | None:
        """The enclosing query's column, for a name that this one lacks."""
        if self._enclosing is None:
            return None
        try:
            found = self._search(node)
        except EtlanticError:
            return None
        return None if found else self._enclosing.look_up(node)

    def _marked_outer(self, node: s.Syntax) -> Expr:
        try:
            return self.bind(node)
        except EtlanticError as error:
            if error.code != Code.UNKNOWN_COLUMN:
                raise
            raise UnboundOuterError(Code.UNKNOWN_COLUMN, error.message) from None

    def _leaf(self, node: s.Syntax) -> Expr | None:
        """A plain constant or name, which most arguments are, without the cost of a `Recursion`."""
        value: Expr
        if isinstance(node, s.Constant) and node.literal.type.kind != "datetime":
            value = node.literal
        elif isinstance(node, s.Name) and "." not in node.text and len(fields := self.find(node.text)) == 1:
            value = fields[0].ref
        else:
            return None
        self._bound[node] = value
        return value

    def _bind_body(self, node: s.Function, variables: tuple[Variable, ...]) -> Expr:
        outside = len(self._bound)
        self._bound.update(zip(node.parameters, variables, strict=True))
        try:
            return self.bind(node.child)
        finally:
            while len(self._bound) > outside:
                self._in_lambdas.update([self._bound.popitem()])

    def _as_written(self, node: s.Syntax, build: str | Callable[..., Expr], args: Sequence[Expr]) -> Expr:
        """The call, with the meaning of what it was written with."""
        own, sparks = self.dialect.meaning, self.dialect.spark_meaning
        if own is sparks or not node.written or not node.written & s.WITH_SPARK:
            if self.meaning is own and own.ansi:
                return self.call(build, *args) if isinstance(build, str) else build(self, *args)
            return self._built(own, build, args)
        if node.written == s.WITH_SPARK:
            return self._built(sparks, build, args)
        was_compared, self.is_compared = self.is_compared, True
        try:
            return agreed([own, sparks], lambda meaning: self._built(meaning, build, args), MIXED_OPERANDS)
        finally:
            self.is_compared = was_compared

    def _built(self, meaning: Meaning, build: str | Callable[..., Expr], args: Sequence[Expr]) -> Expr:
        outer, self.meaning = self.meaning, meaning
        try:
            value = self.call(build, *args) if isinstance(build, str) else build(self, *args)
        finally:
            self.meaning = outer
        if meaning.ansi:
            return value
        self._settled.update((id(arg), arg) for arg in args)
        return self.as_ansi(without_ansi(value, self._settled))

    def _naive_literal(self, value: Literal) -> Expr:
        if not self.meaning.naive_datetimes_are_zoned:
            return value
        if value.value is not None and self.dialect.reads_machine_clock:
            return literal(on_machine_clock(value.value))
        return cast(value, t.Zoned)

    def _over(self, node: s.Over) -> Expr:
        order = tuple(map(self.bind_order, node.order))
        frame = node.frame
        if isinstance(frame, s.WrittenFrame):
            bounds = [bound and (bound[0], self.bind(bound[1]) if bound[1] else None) for bound in frame.bounds]
            frame = frame_of(frame.kind, bounds, order)
        # PySpark passes a frame's bounds as 64-bit integers, which Spark does not add to a date.
        refuses_dates = frame and frame.has_range_offsets and not self.meaning.ranges_over_dates
        if refuses_dates and not node.from_sql and any(key.value.type is t.Date for key in order):
            raise EtlanticError(
                Code.WRONG_TYPE, "PySpark has no range frame over dates. Order by F.datediff(day, F.lit('1970-01-01'))."
            )
        return windowed(self.bind(node.child), tuple(map(self.bind, node.partition)), order, frame)

    def _is_alias(self, node: s.Syntax) -> bool:
        if not (self._aliases and isinstance(node, s.Name) and name_parts(node.text)[0].lower() in self._aliases):
            return False
        return not any(matcher(self._visible) for matcher, _ in self._readings(node))

    def _names_no_column(self, node: s.Name) -> bool:
        try:
            self._bound.get(node) or self.bind(s.Name(node.text))
        except EtlanticError as error:
            return error.code == Code.UNKNOWN_COLUMN
        return False

    def _is_star(self, text: str) -> bool:
        return text == "*" or (text.endswith(".*") and not self.find(text))

    def _star(self, prefix: str) -> list[s.Syntax]:
        if prefix:
            fields = [field for field in self._visible if self._qualifies(field, name_parts(prefix)[0])]
        else:
            fields = [field for field in self._visible if not field.is_hidden]
        if prefix and (fields or not self.find(name_parts(prefix)[0])):
            # A join on names shows each key once, but a side's star still has its own.
            fields[:0] = (key for key in self.hidden_keys if self._qualifies(key, name_parts(prefix)[0]))
        if not prefix or (fields and len(name_parts(prefix)) == 1):
            return [s.Bound(field.id, field.name) for field in fields]
        if self._enclosing and len(name_parts(prefix)) == 1 and not self.find(name_parts(prefix)[0]):
            return self._enclosing.star(prefix)
        value = self.bind(s.Name(prefix))
        if not isinstance(value.type, t.Struct):
            raise EtlanticError(Code.WRONG_TYPE, f"`{prefix}.*` needs a struct or a frame's alias, not {value.type}.")
        members = ((name, call("dtcs:field", value, name)) for name in value.type.names)
        return [s.Alias(s.Resolved(member, f"{prefix}.{name}"), (name,)) for name, member in members]


def _takes(function: Callable[..., object], count: int) -> bool:
    import inspect

    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
