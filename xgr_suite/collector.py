"""Python's garbage collector, set for our kind of work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Walking cases and results, which have few cycles, would be a fifth of a run."""
    usual = gc.get_threshold()
    gc.set_threshold(400_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
