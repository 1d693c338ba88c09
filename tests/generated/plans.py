"""Random well-typed plans whose result is fully determined, so that engines have to agree on it."""

import attrs

import etlantic as et
from etlantic.analysis.dialect import PORTABLE
from etlantic.authoring.contracts import schema_of
from etlantic.errors import Code
from etlantic.ir.relations import Source
from etlantic.testing.trial import Trial
from tests.generated import values
from tests.generated.expressions import GROUPS, Expressions, kind_of, split

AGGREGATES = """
    F.count('*'); F.count(<any>); F.sum(<exact>); F.avg(<exact>); F.min(<atom>); F.max(<atom>); F.count_if(<bool>)
    F.bool_and(<bool>); F.bool_or(<bool>)"""
GROUP_ONLY = """
    F.count_distinct(<atom>); F.sum_distinct(<exact>); F.sort_array(F.collect_list(<int>))
    F.sort_array(F.collect_set(<str>)); (F.sum(<int>) + F.count('*'))"""
# These depend on the order of the rows, or only on that of their sort keys.
BY_ROW = """
    F.row_number(); F.ntile(3); F.lag(<any>); F.lead(<atom>, <k>); F.lag(<int>, 1, 0)"""
BY_FRAME = "F.first(<atom>); F.last(<atom>, True); F.nth_value(<atom>, 2); F.collect_list(<int>)"
BY_PEERS = "F.rank(); F.dense_rank(); F.percent_rank(); F.cume_dist()"
DIRECTIONS = ["asc", "desc", "asc_nulls_last", "desc_nulls_first"]
BOUNDS = ["Window.unboundedPreceding", "-2", "-1", "0", "1", "3", "Window.unboundedFollowing"]
JOINS = ["inner", "left", "right", "full", "semi", "anti"]


@attrs.define
class Generated:
    """A plan as source text over the tables `t` and `u`, and as one trial for each of its prefixes."""

    tables: dict
    zone: str
    steps: list = attrs.field(factory=list)
    trials: list = attrs.field(factory=list)

    def __str__(self):
        tables = [
            f"{name} = et.frame({rows}, {ddl!r}, timezone={self.zone!r})" for name, (ddl, rows) in self.tables.items()
        ]
        return "\n".join([*tables, *(f"t = {step}" for step in self.steps)])


class Steps:
    """Writes the next step for a frame. Each public method is one kind of step."""

    def __init__(self, random, frame, other, number):
        self.random, self.number = random, number
        self.fields, self.other = list(frame.schema), list(other.schema)
        self.expressions = Expressions(random, self.fields)
        self.comparable = [field.name for field in self.fields if field.type.kind != "map"]

    def _of(self, kind, depth=2):
        return self.expressions.of(kind, depth)

    def _one_of(self, forms):
        return self.expressions.fill(self.random.choice(split(forms)), 1)

    def _named(self, write, most, prefix="v"):
        return ", ".join(f"{write()}.alias('{prefix}{self.number}_{n}')" for n in range(self.random.randint(1, most)))

    def _keys(self):
        return self._named(lambda: self._of("atom", self.random.choice([0, 0, 1])), 2, "k")

    def _sort_key(self):
        return f"{self._of('atom', 1)}.{self.random.choice(DIRECTIONS)}()"

    def _total_order(self):
        """An order in which only identical rows tie."""
        return f"{self._sort_key()}, {self._tie_breakers()}"

    def _tie_breakers(self):
        """Every column. As text, -0.0 differs from 0.0, and a map has an order."""
        as_text = {"float": "F.col('{}').cast('string')", "map": "F.to_json('{}')"}
        return ", ".join(as_text.get(field.type.kind, "'{}'").format(field.name) for field in self.fields)

    def _plain(self):
        return f"t.select({self.comparable})"

    def derive(self):
        name = self.random.choice([f"v{self.number}", self.random.choice(self.fields).name])
        return f"t.withColumn('{name}', {self._of('any', 3)})"

    def select(self):
        kept = self.random.sample([field.name for field in self.fields], self.random.randint(0, len(self.fields)))
        return f"t.select(*{kept}, {self._named(lambda: self._of('any'), 3)})"

    def filter(self):
        return f"t.filter({self._of('bool')})"

    def aggregate(self):
        grouping = self.random.choice(["groupBy()", *[f"groupBy({self._keys()})"] * 3, f"rollup({self._keys()})"])
        return f"t.{grouping}.agg({self._named(lambda: self._one_of(AGGREGATES + ';' + GROUP_ONLY), 3)})"

    def pivot(self):
        return f"t.groupBy({self._keys()}).pivot({self._of('int', 0)}, [0, 1, None]).agg({self._one_of(AGGREGATES)})"

    def unpivot(self):
        melted = self._named(lambda: self._of("num", 1), 3)
        return f"t.unpivot('{self.fields[0].name}', [{melted}], 'n{self.number}', 'v{self.number}')"

    def explode(self):
        generator = self.random.choice(["explode", "explode_outer"])
        if self.random.random() < 0.5:
            return f"t.withColumn('v{self.number}', F.{generator}({self._of('list', 1)}))"
        return f"t.select('*', F.pos{generator}({self._of('list', 1)}).alias('p{self.number}', 'v{self.number}'))"

    def window(self):
        columns, ties = self._named(self._windowed, 2), self._tie_breakers()
        if columns.count(f", {ties})") < 2:
            return f"t.select('*', {columns})"
        # Two windows may each put identical rows in an order of their own, so number the rows first.
        numbered = f"t.withColumn('w', F.row_number().over(Window.orderBy({ties})))"
        columns = columns.replace(f", {ties})", f", {ties}, 'w')")
        return f"{numbered}.select('*', {columns}).drop('w')"

    def _windowed(self):
        random = self.random
        window = f"Window.partitionBy({self._of('atom', 0) if random.random() < 0.7 else ''})"
        low = random.randrange(len(BOUNDS) - 1)
        bounds = f"({BOUNDS[low]}, {random.choice(BOUNDS[max(low, 1) :])})"
        forms, rest = random.choice(
            [
                (AGGREGATES, ""),
                (AGGREGATES + ";" + BY_PEERS, f".orderBy({self._sort_key()}, {self._sort_key()})"),
                (AGGREGATES, f".orderBy({self._of('int', 0)}.{random.choice(DIRECTIONS)}()).rangeBetween{bounds}"),
                (BY_ROW, f".orderBy({self._total_order()})"),
                (AGGREGATES + ";" + BY_FRAME, f".orderBy({self._total_order()}).rowsBetween{bounds}"),
            ]
        )
        return f"{self._one_of(forms)}.over({window}{rest})"

    def latest(self):
        window = f"Window.partitionBy({self._of('atom', 0)}).orderBy({self._total_order()})"
        return f"t.withColumn('r{self.number}', F.row_number().over({window})).filter(F.col('r{self.number}') == 1)"

    def join(self):
        random = self.random
        source, fields = random.choice([("u", self.other), ("t", self.fields[:3])])
        renamed = [attrs.evolve(field, name=f"j{self.number}_{index}") for index, field in enumerate(fields)]
        right = f"{source}.select({[field.name for field in fields]}).toDF(*{[field.name for field in renamed]})"
        kind = random.choice([kind for field in fields if (kind := kind_of(field.type)) in GROUPS["atom"]] or ["int"])
        a, b = self._of(kind, 1), Expressions(random, renamed).of(kind, 1)
        rest = Expressions(random, self.fields + renamed).of("bool", 2)
        condition = random.choice([f"{a} == {b}", f"{a}.eqNullSafe({b})", f"({a} == {b}) & {rest}", rest])
        return f"t.join({right}, {condition}, '{random.choice(JOINS)}')"

    def combine(self):
        method = self.random.choice(["union", "intersect", "intersectAll", "subtract", "exceptAll"])
        return f"{self._plain()}.{method}(t.filter({self._of('bool', 1)}).select({self.comparable}))"

    def distinct(self):
        return f"{self._plain()}.distinct()"

    def deduplicate(self):
        return f"t.orderBy({self._total_order()}).dropDuplicates({self.comparable[:1]})"

    def top(self):
        return (
            f"t.orderBy({self._total_order()}).offset({self.random.randint(0, 1)}).limit({self.random.randint(1, 5)})"
        )


WEIGHTS = {"derive": 8, "select": 5, "filter": 4, "aggregate": 3, "window": 4, "join": 3, "explode": 2, "top": 2}
STEP_KINDS = [name for name in vars(Steps) if not name.startswith("_") for _ in range(WEIGHTS.get(name, 1))]
# A form may not suit its operands' exact types; the step is then written again.
ILL_TYPED = (Code.WRONG_TYPE, Code.BAD_ARGUMENT)


def generate(random):
    def types(count):
        return ["int", *random.sample(sorted(values.POOLS), count), random.choice(["string", "bigint"])]

    tables = {"t": values.table(random, "a", types(4)), "u": values.table(random, "b", types(1))}
    plan = Generated(tables, random.choice(["UTC", "UTC", "America/New_York"]))
    sources = {name: Source(schema_of(ddl), name) for name, (ddl, _) in tables.items()}
    inputs = {sources[name]: eval(rows, dict(values.NAMES)) for name, (_, rows) in tables.items()}
    names = {**values.NAMES, **{name: et.Frame(source, PORTABLE) for name, source in sources.items()}}
    wanted = random.randint(1, 4)
    while len(plan.steps) < wanted:
        step = getattr(Steps(random, names["t"], names["u"], len(plan.steps)), random.choice(STEP_KINDS))()
        try:
            frame = eval(step, names)
        except et.EtlanticError as error:
            if error.code in ILL_TYPED:
                continue
            raise AssertionError(f"{plan}\nt = {step}") from error
        if frame.columns and len(set(frame.columns)) == len(frame.columns):
            names["t"] = frame
            plan.steps.append(step)
            plan.trials.append(Trial(frame._relation, inputs))
    return plan
