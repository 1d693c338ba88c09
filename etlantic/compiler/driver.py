"""The passes that turn a typed plan into one engine's `Program`, in order.

Jobs that have to share a walk are short lists of rules: `passes.fusion.STEPS` for each kind of step,
`expansion.rules.CALL_RULES` for each call, and `staging.keeping.KEEPING_RULES` for temporary columns.
Staging comes last, and runs as the engine translates the program.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from etlantic.compiler.compilation import Compilation, Outputs
from etlantic.compiler.passes.claims import require_claims, require_protocol
from etlantic.compiler.passes.first_rows import keep_first_rows
from etlantic.compiler.passes.fusion import fuse_and_expand
from etlantic.compiler.passes.join_order import order_joins
from etlantic.compiler.passes.pruning import prune_columns
from etlantic.compiler.passes.rare_rows import share_rare_formulas
from etlantic.compiler.passes.row_order import keep_row_order
from etlantic.compiler.passes.states import split_states
from etlantic.compiler.passes.unions import balance_unions
from etlantic.compiler.staging.stager import Stager
from etlantic.interface.program import Program
from etlantic.ir.definition import Definition

Pass = Callable[[Outputs, Compilation], Outputs]

PASSES: tuple[Pass, ...] = (
    split_states,
    require_claims,
    balance_unions,
    order_joins,
    keep_row_order,
    fuse_and_expand,
    prune_columns,
    keep_first_rows,
    share_rare_formulas,
)


def compile_program(definition: Definition, compilation: Compilation) -> Program:
    require_protocol(definition, compilation.compiler)
    *_, (_, outputs) = trace(definition, compilation)
    names = {column: field.name for column, field in compilation.fields.items()}
    return Program(definition.name, outputs, names, compilation.zone, compilation.ranges, Stager())


def trace(definition: Definition, compilation: Compilation) -> Iterator[tuple[str, Outputs]]:
    """The name of each pass, and the plan after it."""
    outputs: Outputs = {port.name: port.relation for port in definition.outputs}
    for run in PASSES:
        outputs = run(outputs, compilation)
        yield run.__name__, outputs
