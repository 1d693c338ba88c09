"""One line on the terminal that shows that a long run is alive, and how far it has got."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from etlantic.io.traffic import tallied

# A short run shows nothing, and never imports the library that draws.
QUIET_SECONDS = 1.0


class Progress:
    def __init__(self, wanted: bool) -> None:
        self._is_shown = wanted and sys.stderr.isatty()
        self._doing: tuple[str, Callable[[], int]] = ("starting", int)
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        self._tallying = ExitStack()

    def now(self, activity: str, bytes_written: Callable[[], int]) -> None:
        self._doing = activity, bytes_written

    def __enter__(self) -> Progress:
        self._traffic = self._tallying.enter_context(tallied())
        if self._is_shown:
            self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._tallying.close()
        self._done.set()
        if self._is_shown:
            self._thread.join()

    def _draw(self) -> None:
        start = time.monotonic()
        if self._done.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.filesize import decimal
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("line")

        def line() -> Spinner:
            activity, bytes_written = self._doing
            written = f", {decimal(size)}" if (size := bytes_written()) else ""
            doing = next((str(each) for each in reversed(self._traffic) if not each.is_over), activity + written)
            spinner.update(text=Text(f"{doing} ({time.monotonic() - start:.0f} s)"))
            return spinner

        # Standard output may be carrying an output's rows, so it is not redirected.
        console = Console(stderr=True)
        with Live(get_renderable=line, console=console, transient=True, redirect_stdout=False, redirect_stderr=False):
            # A run that is killed could not show the cursor again.
            console.show_cursor()
            self._done.wait()
