"""`attrs.frozen` for the classes that a plan has thousands of."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from attrs import frozen as plan_node
else:
    # Only the type checker forbids assignment. To forbid it at run time would triple the cost of making one.
    plan_node = partial(attrs.define, on_setattr=attrs.setters.NO_OP)

__all__ = ["plan_node"]
