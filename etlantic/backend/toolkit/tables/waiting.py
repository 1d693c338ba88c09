"""How a store waits for another run, and how it fails."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from etlantic.errors import Code, EtlanticError
from etlantic.interface.failures import raise_alone

_WAIT = "ETLANTIC_STORE_WAIT"


def _patience() -> float:
    try:
        return float(os.environ.get(_WAIT, "60"))
    except ValueError:
        raise EtlanticError(Code.BAD_ARGUMENT, f"{_WAIT} is a number of seconds.") from None


def attempts() -> Iterator[None]:
    """Yields at once, and then after growing pauses until the time to wait for a lock is up."""
    deadline, pause = time.monotonic() + _patience(), 0.01
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(pause * 2, 0.25)
        yield


@contextmanager
def locked_file(path: str, shown: str) -> Iterator[Callable[[], None]]:
    """What `Store.exclusive` gives, for a store on a disk. The system lets go of it if the process is killed."""
    import filelock

    lock = filelock.FileLock(path)
    for _ in attempts():
        try:
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
                break
        except OSError as failure:
            failed(shown, f"its lock file cannot be made ({failure.strerror})", failure)
    else:
        raise busy(shown)
    try:
        yield lambda: None
    finally:
        lock.release()


def busy(store: str) -> EtlanticError:
    message = f"{store} is in use by another run or program. Close that, or set {_WAIT} above {_patience():g} seconds."
    return EtlanticError(Code.STORE_BUSY, message)


def failed(store: str, reason: str, cause: BaseException) -> NoReturn:
    """`reason` holds no cell or credential. The store's own message may, so it is left out."""
    raise_alone(EtlanticError(Code.STORE_FAILED, f"{store}: {reason}."), cause)


def overtaken(store: str) -> EtlanticError:
    return EtlanticError(
        Code.STORE_BUSY, f"Another run or program wrote to {store} meanwhile, so this one did not. Run it again."
    )
