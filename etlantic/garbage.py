"""Python's cycle collector visits the whole heap again and again while many objects are made and none is let go."""

from __future__ import annotations

import gc


class collected_later:
    """Holds the collector back inside the block, which must leave few cycles behind."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *exception: object) -> None:
        if self._was_enabled:
            gc.enable()
