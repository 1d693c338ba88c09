from __future__ import annotations

import string
from functools import reduce
from operator import add

import polars as pl

from etlantic.backend import Lowering, Rewrite, ir, strings
from etlantic.types import Binary
from etlantic_polars.expressions import PolarsOp, direct, repeating
from etlantic_polars.functions.regex import RUST

_WORD_STARTS = {f" {letter}": f" {letter.upper()}" for letter in string.ascii_lowercase}


def _known(op: PolarsOp, index: int) -> bool:
    return op.is_constant(index) and op.constant(index) is not None


def _unless_null(op: PolarsOp, value: pl.Expr, *indices: int) -> pl.Expr:
    """Polars reads a null option as no option. These arguments must already be bound."""
    present = [op.args[index].is_not_null() for index in indices if op.call.args[index].nullable]
    return pl.when(*present).then(value) if present else value


def _length(op: PolarsOp) -> pl.Expr:
    (value,) = op.args
    return (value.bin.size() if op.types[0] is Binary else value.str.len_chars()).cast(pl.Int32)


def _ascii(op: PolarsOp) -> pl.Expr:
    """Polars has no code-point function, so the first character's UTF-8 is decoded."""
    text = op.operand(0)
    encoded = op.bind(text.str.head(1).cast(pl.Binary).bin.encode("hex").str.zfill(1).str.to_integer(base=16))
    size = text.str.head(1).str.len_bytes()
    # Each byte holds six bits, but for the marks of the length in the first.
    bits = sum((encoded // 256**place % 64 * 64**place for place in range(1, 4)), encoded % 64)
    decoded = pl.when(size <= 1).then(encoded).when(size == 2).then(bits).when(size == 3).then(bits % 2**16)
    return decoded.otherwise(bits % 2**21).cast(pl.Int32, strict=False)


def _decomposed(node: ir.Call) -> ir.Expr:
    decompose = ir.FUNCTIONS[node.function].decompose
    assert decompose
    return decompose(node)


def _separator_from_data(node: ir.Call) -> ir.Expr | None:
    separator = node.args[0]
    return None if isinstance(separator, ir.Literal) and not separator.nullable else _decomposed(node)


def _slice(op: PolarsOp) -> pl.Expr:
    count = op.operand(2)
    return _unless_null(op, op.args[0].str.slice(op.args[1], count), 2)


def _trim(method: str) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        characters = op.operand(1)
        return _unless_null(op, getattr(op.args[0].str, method)(characters), 1)

    return lower


def _other_padding(node: ir.Call) -> ir.Expr | None:
    fill = node.args[2]
    return None if isinstance(fill, ir.Literal) and len(fill.value or "") == 1 else _decomposed(node)


def _pad(method: str) -> Lowering:
    def lower(op: PolarsOp) -> pl.Expr:
        padded: pl.Expr = getattr(op.args[0].str, method)(op.args[1].clip(0), op.constant(2))
        return padded

    return Rewrite(_other_padding, lower)


def _repeat(op: PolarsOp) -> pl.Expr:
    if _known(op, 0) and len(op.constant(0)) == 1 and op.call.args[1].traits & ir.READS_ROW:
        # Padding makes no list.
        return pl.lit("").str.pad_start(op.args[1].clip(0), op.constant(0))
    text = op.operand(0)
    return _unless_null(op, text.repeat_by(op.args[1].clip(0)).list.join(""), 0)


def _is_ascii(text: pl.Expr) -> pl.Expr:
    return text.str.len_bytes() == text.str.len_chars()


def _reverse(text: pl.Expr) -> pl.Expr:
    # reverse() keeps a combining mark after its letter, and \r before \n.
    plain = _is_ascii(text) & ~text.str.contains("\r", literal=True)
    by_code_point = pl.when(~plain).then(text).str.split("").list.reverse().list.join("")
    return pl.when(plain).then(text.str.reverse()).otherwise(by_code_point)


def _replace(op: PolarsOp) -> pl.Expr:
    if _known(op, 1) and _known(op, 2):
        return (
            op.args[0].str.replace_all(op.constant(1), op.constant(2), literal=True) if op.constant(1) else op.args[0]
        )
    # replace_all takes no column of patterns.
    text, search, replacement = op.bound
    return _unless_null(
        op, pl.when(search == "").then(text).otherwise(text.str.split(search).list.join(replacement)), 2
    )


def _translate(op: PolarsOp) -> pl.Expr:
    mapping = strings.translation(op)
    return _unless_null(op, op.args[0].str.replace_many(mapping) if mapping else op.args[0], 1, 2)


def _offset(op: PolarsOp, found: pl.Expr) -> pl.Expr:
    """Polars' searches give null for absent."""
    return _unless_null(op, found.cast(pl.Int32).fill_null(-1), *range(len(op.args)))


def _position(op: PolarsOp) -> pl.Expr:
    text, needle = op.bound
    return _offset(op, text.str.find(needle, literal=True))


def _nth_position(op: PolarsOp) -> pl.Expr:
    text, needle, number = op.bound
    needles = pl.concat_list(pl.when(needle != "").then(needle).otherwise(pl.lit(" ")))
    return _offset(op, text.str.find_many(needles, overlapping=True).list.get(number - 1, null_on_oob=True))


def _like(op: PolarsOp) -> pl.Expr:
    if _known(op, 1):
        return op.args[0].str.contains(RUST.pattern(strings.like_regex(strings.parse_like(op.constant(1), "\\"))))
    # Escaping for a regex doubles each backslash, and leaves % and _ alone.
    pieces = {r"\\\\": r"\\", r"\\%": "%", r"\\_": "_", "%": ".*", "_": "."}
    pattern = op.args[1].str.escape_regex().str.replace_many(pieces, leftmost=True)
    return op.args[0].str.contains(pl.lit(r"(?s)\A") + pattern + pl.lit(r"\z"))


def _split(op: PolarsOp) -> pl.Expr:
    if _known(op, 1) and op.constant(1):
        return op.args[0].str.split(op.args[1])
    text, separator = op.bound
    return pl.when(text == "", separator == "").then(pl.lit([""])).otherwise(text.str.split(separator))


LOWERINGS: dict[str, Lowering] = {
    **strings.DERIVED_STRINGS,
    "dtcs:lower": direct(lambda text: text.str.to_lowercase()),
    "dtcs:upper": direct(lambda text: text.str.to_uppercase()),
    "internal:is_ascii": repeating(_is_ascii),
    "internal:ascii_initcap": direct(
        lambda text: (pl.lit(" ") + text.str.to_lowercase()).str.replace_many(_WORD_STARTS).str.slice(1)
    ),
    "dtcs:length": _length,
    "etlantic:ascii": _ascii,
    "dtcs:concat": lambda op: pl.concat_str(op.args),
    "etlantic:concat_bytes": lambda op: reduce(add, op.args),
    "dtcs:concat_ws": Rewrite(
        _separator_from_data, lambda op: pl.concat_str(op.args[1:], separator=op.constant(0), ignore_nulls=True)
    ),
    "internal:slice": _slice,
    "internal:trim": _trim("strip_chars"),
    "internal:ltrim": _trim("strip_chars_start"),
    "internal:rtrim": _trim("strip_chars_end"),
    "internal:pad_left": _pad("pad_start"),
    "internal:pad_right": _pad("pad_end"),
    "internal:repeat": _repeat,
    "dtcs:reverse": repeating(_reverse),
    "internal:replace": _replace,
    "dtcs:translate": _translate,
    "dtcs:contains": direct(lambda text, needle: text.str.contains(needle, literal=True)),
    "dtcs:starts_with": direct(lambda text, prefix: text.str.starts_with(prefix)),
    "dtcs:ends_with": direct(lambda text, suffix: text.str.ends_with(suffix)),
    "dtcs:position": _position,
    "internal:nth_position": _nth_position,
    "internal:like": _like,
    "internal:split": _split,
}
