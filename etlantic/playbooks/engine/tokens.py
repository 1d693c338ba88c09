"""The tokens of a run, and when those that wait at a step let it start."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from etlantic.playbooks.engine.paths import Paths
from etlantic.playbooks.language.model import Playbook


@attrs.define(eq=False)
class Token:
    step: str
    # What brought it: `name`, `step` and `error`.
    event: dict[str, Any]
    args: dict[str, Any] = attrs.field(factory=dict)
    variables: dict[str, Any] = attrs.field(factory=dict)
    # The joins that have started without this branch, and so are closed to it.
    missed: frozenset[str] = frozenset()


class Tokens:
    def __init__(self, playbook: Playbook) -> None:
        self._steps, self._final = playbook.steps, playbook.final_step
        successors = {name: [arc.step for arc in step.arcs] for name, step in playbook.steps.items()}
        # The final step may have no arc to it.
        self._paths = Paths("", {"": [playbook.entry_step, *filter(None, [self._final])], **successors})
        self._rank = {name: rank for rank, name in enumerate(playbook.steps)}
        self._waiting: dict[str, list[Token]] = {}
        self._running: dict[str, Token] = {}
        # A failure that no arc took. It never moves on, so whatever waits for it never starts.
        self._stuck: list[Token] = []

    def put(self, token: Token, source: Token | None = None) -> None:
        if source:
            if token.step in source.missed:
                return
            paths = self._paths
            token.missed = frozenset(
                join
                for join in source.missed
                if token.step in paths.feeders(join) and not paths.begins_a_round(source.step, token.step, join)
            )
        self._waiting.setdefault(token.step, []).append(token)

    def finish(self, token: Token, *, is_stuck: bool = False) -> None:
        del self._running[token.step]
        if is_stuck:
            self._stuck.append(token)

    def start_ready(self) -> list[Token]:
        """One token for each step that can start now, in the order of the file. A step has one run at a time."""
        names = sorted(self._waiting.keys() - self._running.keys() - {self._final}, key=self._rank.__getitem__)
        started = [self._start(name) for name in names if name in self._waiting and self._is_ready(name)]
        if started or self._running:
            return started
        # Steps of a cycle with two ways in wait for each other.
        free = (name for name in names if self._steps[name].join.mode == "all" and not self._awaits(name, self._stuck))
        return [self._start(name) for name in free if not self._running]

    def start_final(self, event: dict[str, Any]) -> Token:
        assert self._final
        self.put(Token(self._final, event))
        return self._merged(self._final, self._waiting.pop(self._final), event)

    def remove_stranded(self) -> list[str]:
        """The steps that tokens reached, and that will never start."""
        names = sorted(self._waiting.keys() - {self._final}, key=self._rank.__getitem__)
        for name in names:
            del self._waiting[name]
        return names

    def _live(self) -> Iterator[Token]:
        yield from self._running.values()
        yield from self._stuck
        for tokens in self._waiting.values():
            yield from tokens

    def _is_ready(self, name: str) -> bool:
        join = self._steps[name].join
        if join.mode == "each":
            return True
        if join.mode == "all":
            # A join that lacks branches leads on only if another token completes it, and that one counts here too.
            return not self._awaits(name, (token for token in self._live() if not self._lacks_branches(token)))
        return self._has_enough(name)

    def _lacks_branches(self, token: Token) -> bool:
        is_counted = self._steps[token.step].join.mode in ("any", "n_of_m")
        return is_counted and token in self._waiting.get(token.step, ()) and not self._has_enough(token.step)

    def _has_enough(self, name: str) -> bool:
        join = self._steps[name].join
        counted = [token for token in self._waiting[name] if not join.steps or token.event["step"] in join.steps]
        # The first step has a token that came by no arc.
        return len(counted) >= (join.n or 1) or self._waiting[name][0].event["step"] is None

    def _awaits(self, name: str, tokens: Iterable[Token]) -> bool:
        sources, feeders = self._steps[name].join.steps, self._paths.feeders
        return any(
            token.step != name
            and token.step in feeders(name, token.missed)
            and (not sources or any(token.step in (each, *feeders(each, token.missed | {name})) for each in sources))
            for token in tokens
        )

    def _start(self, name: str) -> Token:
        join, arrived = self._steps[name].join, self._waiting.pop(name)
        if join.mode == "each":
            if arrived[1:]:
                self._waiting[name] = arrived[1:]
            return self._merged(name, arrived[:1], arrived[0].event)
        if join.mode != "all" or join.steps:
            for token in self._live():
                if token.step in self._paths.feeders(name):
                    token.missed |= {name}
        # So that the order in which branches ended changes nothing.
        arrived.sort(key=lambda token: self._rank.get(token.event["step"], -1))
        return self._merged(name, arrived, next((each for each in arrived if each.event["error"]), arrived[-1]).event)

    def _merged(self, name: str, tokens: list[Token], event: dict[str, Any]) -> Token:
        merged = self._running[name] = Token(name, event, missed=frozenset.intersection(*(t.missed for t in tokens)))
        for token in tokens:
            merged.args |= token.args
            merged.variables |= token.variables
        return merged
