"""Settling what one cell cannot: the decimal mark, and whether the day or the month comes first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import methodcaller
from typing import NamedTuple

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from etlantic.io.files.options import File
from etlantic.io.files.text.dates import order_shown_by
from etlantic.io.files.text.numbers import DISPUTED, mark_shown_by
from etlantic.types.model import DataType

# How many cells of a block are examined, and how many that agree are more than slips of the hand.
_SAMPLE = 200
_MANY = 20


class _Question(NamedTuple):
    # The cells that bear on it, and those of them that have two readings.
    bearing: str
    open: str
    shown_by: Callable[[str], str | None]
    # Each cell that bears on it has one of these bytes.
    signs: bytes
    # A text that shows the same as the cell, and that many cells share.
    shape: Callable[[str], str]


_MARK = _Question(
    r"^[^A-Za-z]*[.,][^A-Za-z]*(?:[eE][-+]?\d+)?\s*$",
    r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$",
    mark_shown_by,
    b".,",
    methodcaller("translate", str.maketrans("23456789", "1" * 8)),
)
_ORDER = _Question(
    r"^\D*\d\d?[-/.] ?\d\d?[-/.]", r"^\D*(?:0?\d|1[0-2])\D ?(?:0?\d|1[0-2])\D", order_shown_by, b"-/.", str
)


@attrs.define
class _Evidence:
    """Of one column: the cells that show each answer, and the cells with two readings, by the mark in them."""

    votes: Counter[str] = attrs.field(factory=Counter)
    open: Counter[str] = attrs.field(factory=Counter)

    def add(self, question: _Question, texts: pa.Array) -> None:
        data = bytes(texts.buffers()[2] or b"")
        if not any(sign in data for sign in question.signs):
            return
        texts = texts.filter(pc.match_substring_regex(texts, question.bearing))
        if not len(texts):
            return
        is_open = pc.match_substring_regex(texts, question.open)
        commas = pc.match_substring(texts.filter(is_open), ",")
        self.open.update({",": commas.true_count, ".": commas.false_count})
        witnesses = texts.filter(pc.invert(is_open))
        sample = witnesses.take(pa.arange(0, len(witnesses), len(witnesses) // _SAMPLE + 1))
        for text, count in Counter(map(question.shape, sample.to_pylist())).items():
            if answer := question.shown_by(text):
                self.votes[answer] += count * (len(witnesses) // len(sample))

    @property
    def is_ample(self) -> bool:
        return self.votes.total() >= _MANY and self.votes.total() * _MANY >= self.open.total()


def _leader(votes: Counter[str]) -> str | None:
    """The answer that all give, but for a rare slip."""
    for answer, count in votes.most_common(1):
        return answer if count >= _MANY * (votes.total() - count) else DISPUTED
    return None


class Survey:
    """What a file's cells show. It reads only as far as the questions put to it require.

    A column answers for itself, and the others only if it shows nothing. An answer is None if no cell shows one, and
    `DISPUTED` if the cells disagree or are too few to rule the other answer out.
    """

    def __init__(self, blocks: Iterable[Sequence[pa.Array | None]]) -> None:
        self._blocks: Iterator[Sequence[pa.Array | None]] = iter(blocks)
        self._evidence: dict[tuple[_Question, int], _Evidence] = defaultdict(_Evidence)
        self._pooled: dict[_Question, Counter[str]] = {}
        # The cells of the latest block that nothing has asked about yet.
        self._unseen: dict[tuple[_Question, int], pa.Array] = {}
        # The answers given so far, by column.
        self.marks: dict[int, str | None] = {}
        self.orders: dict[int, str | None] = {}

    def mark(self, column: int, usual: str) -> str | None:
        """`usual` is the mark that goes with the file's separator, which one cell is enough to confirm."""
        if column not in self.marks:
            own, votes = self._gathered(_MARK, column, usual)
            mark = _leader(votes)
            if mark not in (None, usual) and own.open.total():
                outnumber = votes.total() > own.open.total() or own.is_ample
                # Another column's habit does not turn this one's fractions into thousands.
                if not outnumber or (not own.votes and own.open[usual]):
                    mark = DISPUTED
            self.marks[column] = mark
        return self.marks[column]

    def order(self, column: int) -> str | None:
        if column not in self.orders:
            own, votes = self._gathered(_ORDER, column)
            is_lone = votes.total() == 1 and own.open.total() > 4
            self.orders[column] = DISPUTED if is_lone else _leader(votes)
        return self.orders[column]

    def _gathered(self, question: _Question, column: int, usual: str = "") -> tuple[_Evidence, Counter[str]]:
        own = self._evidence[question, column]
        self._look_at([(question, column)])
        while not (own.is_ample or _leader(own.votes) == usual) and (block := next(self._blocks, None)) is not None:
            self._look_at(list(self._unseen))
            self._unseen = {
                (each, at): texts for at, texts in enumerate(block) if texts is not None for each in (_MARK, _ORDER)
            }
            self._look_at([(question, column)])
        if not own.votes and question not in self._pooled:
            self._look_at([key for key in self._unseen if key[0] is question])
            everywhere = (found.votes for (asked, _), found in self._evidence.items() if asked is question)
            self._pooled[question] = sum(everywhere, Counter())
        return own, own.votes or self._pooled[question]

    def _look_at(self, keys: list[tuple[_Question, int]]) -> None:
        for key in keys:
            if (texts := self._unseen.pop(key, None)) is not None and not self._evidence[key].is_ample:
                self._evidence[key].add(key[0], texts)


@attrs.frozen
class Spelling:
    """How one column is spelled: what the user has said, and otherwise what the file shows."""

    file: File
    survey: Survey = attrs.field(factory=lambda: Survey(()))
    column: int = 0
    # The decimal mark to assume when nothing shows one. A file may lean to a comma, but not that far.
    usual_mark: str | None = "."

    def mark(self) -> str | None:
        return self.file.decimal or self.survey.mark(self.column, self.usual_mark or ",")

    def order(self) -> str | None:
        return self.file.date_order or self.survey.order(self.column)

    def self_evident(self, texts: pa.Array, values: pa.Array, of: DataType) -> pa.Array:
        """`texts`, which gave `values`, so that they give the same in any other file. Null where only ISO would."""
        was_read = values.is_valid()
        if of.is_numeric:
            is_open = pc.and_(was_read, pc.match_substring_regex(texts, _MARK.open))
            if not is_open.true_count:
                return texts
            mark, other = ",." if self.mark() == "," else ".,"
            longer = pc.replace_substring_regex(texts, rf"([{mark}]\d{{3}})", r"\10")
            return pc.if_else(is_open, pc.replace_substring(longer, other, ""), texts)
        if of.kind in ("date", "datetime"):
            needs_file = "" if self.file.date_format or self.file.time_zone else _ORDER.open
            return pc.if_else(pc.and_(was_read, pc.match_substring_regex(texts, needs_file)), None, texts)
        return texts

    def inferred(self, name: str) -> dict[str, str]:
        """What had to be settled to read the column so far, for the run's report."""
        mark, order = self.survey.marks.get(self.column), self.survey.orders.get(self.column)
        found = {f"decimal mark of {name}": repr(mark)} if mark in (".", ",") else {}
        return found | ({f"date order of {name}": order} if order and order != DISPUTED else {})
