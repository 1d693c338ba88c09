"""Spark SQL text as a sqlglot tree that keeps each function call as it was written."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokenizer_core import Token, TokenType

from etlantic.errors import Code, EtlanticError

_SPARK = Spark()
_WITH_KEYWORDS = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")


def _unary_plus(parser: SparkParser) -> exp.Expr:
    return exp.Anonymous(this="+", expressions=[parser._parse_unary()])


class _Parser(SparkParser):
    # sqlglot would otherwise reorder, drop and add arguments to suit its own function classes.
    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {name: SparkParser.FUNCTION_PARSERS[name] for name in _WITH_KEYWORDS}
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {"CASE": SparkParser.NO_PAREN_FUNCTION_PARSERS["CASE"]}
    UNARY_PARSERS: ClassVar[dict[Any, Any]] = {**SparkParser.UNARY_PARSERS, TokenType.PLUS: _unary_plus}
    # Or `array(1, 2)[0]` would be read as another dialect's `array[0]`.
    ARRAY_CONSTRUCTORS: ClassVar[dict[str, Any]] = {}
    STRICT_CAST: ClassVar[bool] = True

    def build_cast(self, strict: bool, **kwargs: Any) -> exp.Expr:
        cast = super().build_cast(strict, **kwargs)
        # `DATE '...'` does not come this way, but `10L` does: the tokenizer gives it a `::` at its own place.
        cast.meta["written"] = self._prev.start != self._tokens[self._index - 2].start
        return cast

    def _warn_unsupported(self) -> None:
        """A statement is refused later; sqlglot would log its text."""


@lru_cache(maxsize=1024)
def parse(text: str) -> exp.Expr:
    """The one expression in `text`. The tree is shared: do not change it."""
    if re.search(r"\$\{\S+?\}", text):
        raise EtlanticError(
            Code.UNSUPPORTED_NAME, "Spark would replace `${...}` in SQL text with a setting. Pass it with F.lit(...)."
        )
    where = ""
    try:
        trees = _Parser(dialect=_SPARK).parse(_tokens(text), text)
        if len(trees) == 1 and trees[0] is not None:
            return trees[0]
    except RecursionError:
        raise EtlanticError(Code.LIMIT_EXCEEDED, "The SQL expression nests too deeply. Split it into steps.") from None
    except SqlglotError as error:
        if isinstance(error, ParseError) and error.errors and error.errors[0].get("line"):
            where = f" near line {error.errors[0]['line']}, column {error.errors[0]['col']}"
    raise EtlanticError(
        Code.BAD_ARGUMENT, f"Cannot read {text[:200]!r}{where}. Write one Spark SQL expression, such as 'a + 1 AS b'."
    )


def _tokens(text: str) -> list[Token]:
    """Adjacent strings are one string. sqlglot also splits at a doubled quote, which in Spark stands for a quote."""
    tokens: list[Token] = []
    for token in _SPARK.tokenize(text):
        if tokens and tokens[-1].token_type == token.token_type == TokenType.STRING:
            gap = text[tokens[-1].end : token.start + 1]
            token.text = tokens.pop().text + (gap[0] if gap in ("''", '""') else "") + token.text
        tokens.append(token)
    return tokens


def spelling(node: exp.Expr) -> str:
    try:
        return node.sql(_SPARK, unsupported_level=ErrorLevel.IGNORE)
    except ValueError:
        # The Spark generator reads a type's parameters as numbers; the plain one does not.
        return node.sql()


def is_typed_literal(cast: exp.Cast) -> bool:
    return not cast.meta.get("written")
