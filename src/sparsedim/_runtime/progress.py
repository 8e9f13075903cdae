"""A progress bar that appears only when it is wanted."""

import sys
import time
from typing import Any

PATIENCE_SECONDS = 2.0


class Progress:
    """Counts work done. `show=None` means: after a while, if someone is watching."""

    __slots__ = ("_bar", "_done", "_due", "_show", "_total", "_unit")

    def __init__(self, show: bool | None, total: int, unit: str) -> None:
        self._show, self._total, self._unit = show, total, unit
        self._due = time.monotonic() + PATIENCE_SECONDS
        self._done = 0
        self._bar: Any = None

    def advance(self, count: int, note: str = "") -> None:
        self._done += count
        if self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(count)
        elif self._show or (self._show is None and self._is_due()):
            from tqdm import tqdm  # noqa: PLC0415 - most calls never need it

            self._bar = tqdm(
                total=self._total, initial=self._done, unit=" " + self._unit, postfix=note
            )

    def _is_due(self) -> bool:
        return time.monotonic() >= self._due and self._done < self._total and _someone_is_watching()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
