"""Raise Python's recursion limit while a script is analyzed, and put it back."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from airflow_ctrip_lineage.model.limits import MAX_NESTING

# A level of nesting takes up to about 30 frames in pure sqlglot, and 20 in the shell's reader.
_RECURSION_LIMIT = 50 * MAX_NESTING

_lock = threading.Lock()
_usual: list[int] = []
"""One for each analysis under way. The last to end puts back the first one."""


@contextmanager
def room_for_deep_nesting() -> Iterator[None]:
    with _lock:
        _usual.append(limit := sys.getrecursionlimit())
        sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_usual.pop())
