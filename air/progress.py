"""Progress lines for long steps. They are whole lines, because several jobs share one terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def progress(items: Sequence[T], label: str, every: float = 15.0) -> Iterator[T]:
    """Yield `items`, and report how far along they are at most once in `every` seconds."""
    start = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - reported >= every and done < len(items):
            left = (now - start) / done * (len(items) - done)
            print(f"{label}: {done} of {len(items)}, about {left:.0f} s left", file=sys.stderr)
            reported = now
