from functools import partial

from etlantic.backend import STANDARD_LOGIC, Lowering, Rewrite, SqlOp, checks, sql, terms
from etlantic.types import Float32


def _extreme(function: str) -> Lowering:
    def lower(op: SqlOp) -> str:
        if op.type != Float32:
            return f"{function}({', '.join(op.args)})"
        # DuckDB picks among floats by their sort keys, which lose the sign of a zero. Doubles keep it.
        return f"CAST({function}({', '.join(f'CAST({arg} AS DOUBLE)' for arg in op.args)}) AS FLOAT)"

    return lower


def _in_list(op: SqlOp) -> str:
    """A subquery is looked up by its hash, but neither a lambda nor try() can hold one."""
    value, listed = op.args
    if column := op.own_column(f"({value} IN (SELECT unnest({listed})))"):
        return column
    return f"({value} IN ({', '.join(op.literal(item, op.types[0]) for item in op.constant(1))}))"


LOWERINGS: dict[str, Lowering] = {
    **STANDARD_LOGIC,
    **sql.nan_safe_comparisons("CAST(0 AS FLOAT)"),
    **checks("error({marker})"),
    "dtcs:case_when": Rewrite(partial(terms.as_search, fewest=128), STANDARD_LOGIC["dtcs:case_when"]),
    "internal:item": "list_extract({0}, {1} + 1)",
    "dtcs:in": Rewrite(terms.in_one_list),
    "internal:in_list": _in_list,
    "etlantic:greatest": _extreme("greatest"),
    "etlantic:least": _extreme("least"),
    "internal:group_key": "({0} + CAST(0 AS {type}))",
}
