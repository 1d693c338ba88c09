"""The Jinja environment. A template reaches data, listed filters and listed methods, and nothing else."""

from __future__ import annotations

import base64
import functools
import hashlib
import json
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn
from urllib.parse import quote

import jinja2
from jinja2.exceptions import SecurityError
from jinja2.filters import FILTERS as DEFAULT_FILTERS
from jinja2.runtime import Context, LoopContext, Undefined
from jinja2.sandbox import SandboxedEnvironment

from etlantic.errors import suggest
from etlantic.playbooks.keychain import conceal, hidden
from etlantic.playbooks.pieces import Bound, Escaped, Name
from etlantic.playbooks.shapes import FALSE_WORDS, TEXT_AS_CONDITION, TRUE_WORDS, described, is_false_text

# What one rendering may build, in characters. An item of a list or a mapping counts as `_ITEM`.
MOST_BUILT = 64 * 1024 * 1024
MOST_ITEMS = 1_000_000
_ITEM = 16
_MOST_BITS = 4096
# For a template that searches much and builds nothing.
_MOST_CPU_SECONDS = 10
_TEXT_METHODS = frozenset(
    "capitalize count endswith find isalnum isalpha isdigit join lower lstrip partition removeprefix removesuffix "  # noqa: SIM905
    "replace rpartition rsplit rstrip split splitlines startswith strip title upper zfill".split()
)
_MAPPING_METHODS = frozenset(("get", "items", "keys", "values"))
_LOOP_FACTS = frozenset(("first", "last", "index", "index0", "length", "revindex", "revindex0"))
_JINJA_FILTERS = (
    "abs batch capitalize count d default dictsort e escape first float format groupby int items join last length "  # noqa: SIM905
    "list lower map max min reject rejectattr replace reverse round select selectattr slice sort string sum title trim "
    "truncate unique upper wordcount".split()
)


class Refused(jinja2.TemplateRuntimeError):
    """Its message holds no data."""


class Rendering:
    """What one rendering has spent, and the values that it has kept apart from its text."""

    __slots__ = ("built", "due", "items", "kept", "started")

    def __init__(self) -> None:
        self.built = self.items = 0
        self.started, self.due = time.thread_time(), time.monotonic() + _MOST_CPU_SECONDS
        self.kept: list[Bound | Name] = []


rendering: ContextVar[Rendering] = ContextVar("rendering")


class Absent(jinja2.StrictUndefined):
    """Fails wherever it is used, but `a.b.c | default(0)` works when `b` is already missing."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        name, owner = self._undefined_name, self._undefined_obj
        if self._undefined_hint:
            return self._undefined_hint
        if owner is jinja2.utils.missing:
            return f"{name!r} is undefined."
        if isinstance(owner, Mapping):
            return f"{_asked(name)} is undefined. {suggest(str(name), map(str, owner), 'keys')}"
        return f"{_asked(name)} is undefined, as it is asked of {described(owner)}."


class _Spelled(str):
    """A key that the template spells out. Any other may be data, and is not shown."""

    __slots__ = ()


def _asked(name: object) -> str:
    return repr(name) if isinstance(name, _Spelled | int) else "A key"


def _afford(size: int) -> None:
    spent = rendering.get()
    # The clock on the wall is the cheaper to read.
    if time.monotonic() > spent.due and time.thread_time() - spent.started > _MOST_CPU_SECONDS:
        raise Refused(f"It takes more than {_MOST_CPU_SECONDS} seconds. Do this work in a task.")
    if spent.built + size > MOST_BUILT:
        raise Refused(f"It builds more than {MOST_BUILT >> 20} MiB. Do this work in a task.")


def _weight(value: Any) -> int:
    """Counts a part once for each place where it stands, and gives up past the limit."""
    total, waiting = 0, [value]
    while waiting and total <= MOST_BUILT:
        if isinstance(part := waiting.pop(), str):
            total += len(part)
        elif isinstance(part, list | tuple | dict):
            total += _ITEM * len(part)
            waiting += (*part, *part.values()) if isinstance(part, dict) else part
        elif isinstance(part, int) and part.bit_length() > _MOST_BITS:
            _too_large()
    return total


def _too_large() -> NoReturn:
    raise Refused(f"It builds a number of more than {_MOST_BITS} bits.")


def charged(value: Any) -> Any:
    if isinstance(value, Iterator | MappingView):
        value = list(counted(value))  # type: ignore[arg-type]
    _afford(size := _weight(value))
    rendering.get().built += size
    return value


def counted(items: Iterable[Any]) -> Iterator[Any]:
    spent = rendering.get()
    for item in items:
        spent.items += 1
        if spent.items > MOST_ITEMS:
            raise Refused(f"It goes through more than {MOST_ITEMS:,} items. Do this work in a task.")
        yield item


def _compared(value: Any) -> Any:
    _afford(0)
    return _present(value)


def _tested(value: Any) -> Any:
    if is_false_text(value):
        raise Refused(TEXT_AS_CONDITION)
    return value


def _compared_with_flag(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() in TRUE_WORDS:
        raise Refused("Text such as yes or true never equals true. Write `VALUE | bool` to read the text as one.")
    return _tested(value)


def _present(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def _at_run_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja calls a filter of constants while it compiles, unless the filter takes the context."""
    return jinja2.pass_context(lambda context, *arguments: function(*arguments))


def plain(value: Any) -> Any:
    """A copy in JSON's types."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(_present(value), str):
        return value[:]
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, Name):
        raise Refused("`identifier` is for SQL, and comes last in its expression.")
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    raise Refused("It gives something that is not data. Call a method with (), and keep numbers finite.")


def _key(key: Any) -> str:
    return plain(key) if isinstance(key, str) else json.dumps(plain(key))


def as_text(value: Any) -> str:
    text: str = charged(value if type(value) is str else str(plain(value)))
    return text


def kept_apart(value: Any) -> str:
    """Leaves a NUL in the text where the value belongs."""
    if not isinstance(value, Name):
        value = Bound(value if isinstance(value, Escaped) else plain(charged(value)))
    rendering.get().kept.append(value)
    return "\0"


def _identifier(name: Any) -> Name:
    """Text is one name, dots and all. A list is a qualified name."""
    parts = given if isinstance(given := plain(name), list) else [given]
    if not (parts and all(isinstance(part, str) and part and "\0" not in part for part in parts)):
        raise Refused("`identifier` takes text that is not empty, or a list of such texts.")
    return Name(tuple(parts))


def _number(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    """Jinja's own give 0 for text that is no number."""

    def converted(value: Any, default: Any = ...) -> Any:
        try:
            return convert(plain(value))
        except (TypeError, ValueError):
            if default is ...:
                raise Refused(f"It asks for a number, from {described(value)} that is none.") from None
            return default

    return converted


def _whole(value: Any) -> int:
    return int(re.sub(r"(?<=\d)\.\d*\s*$", "", value) if isinstance(value, str) else value)


def _flag(value: Any) -> bool:
    if not isinstance(value, str):
        return bool(value)
    if (word := value.strip().lower()) not in (*TRUE_WORDS, *FALSE_WORDS, ""):
        raise Refused("`bool` takes text such as true, false, yes or no.")
    return word in TRUE_WORDS


def _sum(environment: jinja2.Environment, items: Any, attribute: Any = None, start: Any = 0) -> Any:
    terms = list(map(jinja2.filters.make_attrgetter(environment, attribute), items))
    return [*start, *(item for term in terms for item in term)] if isinstance(start, list) else sum(terms, start)


def _encoded(value: Any) -> str:
    """This is how a header for HTTP Basic is made, and a credential in Base64 is one still."""
    encoded = base64.b64encode((text := as_text(value)).encode()).decode()
    return encoded if hidden(text) == text else conceal(encoded)


def _range(*bounds: int) -> list[int]:
    return list(counted(range(*bounds)))


def _widths(pattern: Any, values: Iterable[Any]) -> int:
    """The most that `%` can make of a pattern."""
    fields = re.findall(r"%(?:\([^)]*\))?([^a-zA-Z%]*)", pattern := str(pattern))
    if any("*" in field or "(" in field for field in fields):
        raise Refused("A format's widths must be written out.")
    widths = sum(int(digits[:12]) for field in fields for digits in re.findall(r"[1-9]\d*", field))
    return widths + (len(fields) if "%(" in pattern else 1) * _weight(list(values))


def _joined(items: Any, separator: Any = "", *rest: Any, **named: Any) -> int:
    return len(items) * len(str(named.get("d", separator)))


def _replaced(text: Any, old: Any, new: Any, *rest: Any, **named: Any) -> int:
    return str(text).count(str(old)) * len(str(new))


def _rounded(value: Any, precision: int = 0, *rest: Any, **named: Any) -> int:
    return 0 if abs(precision) < 400 else _too_large()


# What a call could build before its result can be weighed.
_FORESEEN: dict[str, Callable[..., int]] = {
    "batch": lambda value, linecount, fill_with=None: 0 if fill_with is None else linecount * _ITEM,
    "format": lambda pattern, *values, **named: _widths(pattern, (*values, *named.values())),
    "join": _joined,
    **dict.fromkeys(("list", "slice", "sort"), lambda items, *rest, **named: len(items) * _ITEM),
    "replace": _replaced,
    "round": _rounded,
    "zfill": lambda text, width: int(width),
}
_OWN_FILTERS: dict[str, Callable[..., Any]] = {
    "b64decode": lambda text: base64.b64decode(plain(text), validate=True).decode(),
    "b64encode": _encoded,
    "bool": _flag,
    "float": _number(float),
    "fromjson": lambda text: json.loads(plain(text)),
    "identifier": _identifier,
    "int": _number(_whole),
    "segment": lambda text: Escaped(quote(as_text(text), safe="")),
    "sha256": lambda text: hashlib.sha256(as_text(text).encode()).hexdigest(),
    "string": as_text,
    "sum": jinja2.pass_environment(_sum),
    "tojson": lambda value: json.dumps(plain(value), ensure_ascii=False),
    "urlencode": lambda value: Escaped(jinja2.filters.do_urlencode(plain(value))),
}
# These give back what they were given, or a part of it.
_BUILD_NOTHING = ("count", "d", "default", "first", "last", "length")


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    foresee, skipped = _FORESEEN.get(name), int(hasattr(function, "jinja_pass_arg"))

    @functools.wraps(function)
    def bounded(*arguments: Any, **named: Any) -> Any:
        for argument in (*arguments, *named.values()):
            if callable(argument) or isinstance(argument, Name):
                plain(argument)
        if foresee:
            _afford(foresee(*arguments[skipped:], **named))
        return charged(function(*arguments, **named))

    return bounded


class _Method:
    """The only thing that a template can call."""

    def __init__(self, name: str, function: Callable[..., Any], owner: Any = None) -> None:
        self.name, self.function, self.owner = name, function, owner

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self.name == "join":
            _afford(_joined(arguments[0], self.owner))
        elif self.name in _FORESEEN:
            _afford(_FORESEEN[self.name](self.owner, *arguments, **named))
        result = self.function(*arguments, **named)
        return result if self.name == "get" else charged(result)

    def __repr__(self) -> str:
        raise Refused(f"{self.name} is a method. Call it, with ().")


class Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(("+", "*", "**", "%"))

    def __init__(self) -> None:
        # The optimizer would work out constants while compiling, where nothing counts their cost.
        super().__init__(undefined=Absent, keep_trailing_newline=True, optimized=False)
        filters = {**{name: DEFAULT_FILTERS[name] for name in _JINJA_FILTERS}, **_OWN_FILTERS}
        self.filters = {
            name: each if name in _BUILD_NOTHING else _bounded(name, each) for name, each in filters.items()
        }
        self.public_filters = tuple(self.filters)
        # No template can spell these names.
        meters: dict[str, Any] = {
            "charged": charged,
            "counted": counted,
            "text": as_text,
            "apart": kept_apart,
            "compared": _compared,
            "tested": _tested,
            "flag": _compared_with_flag,
        }
        self.filters |= {f" {name}": _at_run_time(each) for name, each in {**meters, "method": self._method}.items()}
        tests: dict[str, Any] = self.tests
        self.tests = {name: _strict(name, test) for name, test in tests.items()}
        self.public_tests = tuple(self.tests)
        self.tests[" holds"] = lambda value: bool(_tested(value))
        self.globals = {"range": _Method("range", _range), "dict": _Method("dict", dict)}

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, LoopContext) and attribute in _LOOP_FACTS:
            return getattr(obj, attribute)
        found = self.getitem(obj, attribute)
        return Absent(obj=obj, name=_Spelled(attribute)) if isinstance(found, Undefined) and found is not obj else found

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Undefined):
            return obj
        if isinstance(argument, Undefined):
            return argument
        # The groups of `groupby`.
        if isinstance(obj, tuple) and argument in ("grouper", "list") and hasattr(obj, argument):
            return getattr(obj, argument)
        if isinstance(obj, Mapping | Sequence):
            try:
                return obj[argument]
            except (LookupError, TypeError):
                pass
        return Absent(obj=obj, name=argument)

    @staticmethod
    def _method(owner: Any, name: str) -> _Method:
        _present(owner)
        if name in (
            _TEXT_METHODS if isinstance(owner, str) else _MAPPING_METHODS if isinstance(owner, Mapping) else ()
        ):
            return _Method(name, getattr(owner, name), owner)
        raise Refused(f"It calls {name!r} on {described(owner)}, which has no such method in a template.")

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if not isinstance(function, _Method):
            plain(function)
            raise SecurityError(f"It calls {described(function)}.")
        return function(*arguments, **{key: value for key, value in named.items() if not key.startswith("_")})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                    _afford(_weight(repeated) * times)
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            if (abs(left).bit_length() - 1) * right > _MOST_BITS:
                _too_large()
        elif operator == "%" and isinstance(left, str):
            _afford(_widths(left, plain([right])))
        return charged(self.binop_table[operator](left, right))


def _strict(name: str, test: Callable[..., Any]) -> Callable[..., Any]:
    """In Jinja, `misspelt is none` is quietly false."""

    @functools.wraps(test)
    def strict(*arguments: Any, **named: Any) -> Any:
        return test(*map(_compared, arguments), **named)

    return test if name in ("defined", "undefined") else strict


METHODS = _TEXT_METHODS | _MAPPING_METHODS
SANDBOX = Sandbox()
