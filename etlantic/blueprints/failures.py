"""The errors of blueprints. None quotes a URL's path or a body, since those may hold a row's values."""

from __future__ import annotations

import os
import sysconfig
import traceback
from collections.abc import Iterable
from types import FrameType

import httpx

from etlantic.errors import Code, EtlanticError, Origin, is_ours

_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))


class HttpError(EtlanticError):
    """A request that failed for good, or got a 3xx that is not followed.

    `response` is the last answer, as an `httpx.Response`. It and `status` are None if no answer came.
    """

    response: httpx.Response | None = None

    @property
    def status(self) -> int | None:
        """The status code of the last answer."""
        return None if self.response is None else self.response.status_code


def bad_blueprint(message: str) -> EtlanticError:
    return EtlanticError(Code.BAD_BLUEPRINT, message)


def bad_page(problem: str) -> EtlanticError:
    return EtlanticError(Code.BAD_PAGE, f"{problem}.")


def is_users(file: str) -> bool:
    return not (is_ours(file) or file.startswith(_LIBRARIES))


def users_line(frames: Iterable[tuple[FrameType, int]] | None = None) -> Origin:
    """The first of `frames`, or the innermost on the stack, that is neither ours nor a library's."""
    for frame, line in frames or traceback.walk_stack(None):
        if is_users(file := frame.f_code.co_filename):
            return Origin("", file, line)
    return Origin()
