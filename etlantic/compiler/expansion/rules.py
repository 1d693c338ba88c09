"""What happens to each call, in order. The rules share one walk, because a decomposition makes calls that need them."""

from __future__ import annotations

from etlantic.compiler.expansion.arguments import expand_arguments
from etlantic.compiler.expansion.checks import (
    add_checks,
    guard_explicit_failure,
    list_failures,
    note_null_sources,
    separate_failures,
)
from etlantic.compiler.expansion.decomposing import decompose, decompose_before_arguments, require_literals
from etlantic.compiler.expansion.expander import Rule
from etlantic.compiler.expansion.folding import (
    bind_run_zone,
    fold_casts,
    fold_collections,
    fold_constants,
    read_candidates,
)
from etlantic.compiler.expansion.narrowing import compare_without_widening, drop_idle_checks, narrow_decimals

CALL_RULES: tuple[Rule, ...] = (
    bind_run_zone,
    require_literals,
    list_failures,
    read_candidates,
    decompose_before_arguments,
    expand_arguments,
    fold_collections,
    fold_casts,
    fold_constants,
    guard_explicit_failure,
    compare_without_widening,
    narrow_decimals,
    drop_idle_checks,
    separate_failures,
    decompose,
    add_checks,
    note_null_sources,
)
