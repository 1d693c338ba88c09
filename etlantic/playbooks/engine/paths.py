"""Which steps can still lead to which."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property


class Paths:
    def __init__(self, entry: str, successors: Mapping[str, Sequence[str]]) -> None:
        self._entry, self._successors = entry, successors
        self._feeders: dict[tuple[str, frozenset[str]], frozenset[str]] = {}

    def feeders(self, step: str, closed: frozenset[str] = frozenset()) -> frozenset[str]:
        """The steps that can lead to `step` in this round of any cycle around it, without entering a closed one."""
        if (step, closed) not in self._feeders:
            found, unvisited = {step}, [step]
            while unvisited:
                if (target := unvisited.pop()) in closed:
                    continue
                for source in self._predecessors[target]:
                    if source not in found and not self.begins_a_round(source, target, step):
                        found.add(source)
                        unvisited.append(source)
            self._feeders[step, closed] = frozenset(found - {step})
        return self._feeders[step, closed]

    def begins_a_round(self, source: str, target: str, step: str) -> bool:
        """Whether the arc goes back to a step that lies on every way to `step`."""
        dominators, bit = self._dominators, self._bits[target]
        return target != step and bool(dominators[source] & dominators[step] & bit)

    @cached_property
    def _bits(self) -> dict[str, int]:
        """A bit for each step that the entry leads to, breadth first."""
        order, bits = [self._entry], {self._entry: 1}
        for step in order:
            for successor in self._successors[step]:
                if successor not in bits:
                    bits[successor] = 1 << len(order)
                    order.append(successor)
        return bits

    @cached_property
    def _predecessors(self) -> dict[str, list[str]]:
        predecessors: dict[str, list[str]] = {step: [] for step in self._bits}
        for step in self._bits:
            for successor in self._successors[step]:
                predecessors[successor].append(step)
        return predecessors

    @cached_property
    def _dominators(self) -> dict[str, int]:
        """For each step, the bits of those on every way to it, its own included."""
        dominators = {**dict.fromkeys(self._bits, -1), self._entry: 1}
        is_settled = False
        while not is_settled:
            is_settled = True
            for step, bit in list(self._bits.items())[1:]:
                common = -1
                for source in self._predecessors[step]:
                    common &= dominators[source]
                is_settled &= dominators[step] == common | bit
                dominators[step] = common | bit
        return dominators
