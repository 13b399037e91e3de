"""The known tables that globs match."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from airflow_ctrip_lineage.store.protocol import Store

_ALL = 10_000_000


def is_pattern(name: str) -> bool:
    """In a name with a server, brackets may hold its address."""
    return "*" in name or "?" in name or ("[" in name and "://" not in name)


def tables_matching(store: Store, patterns: Iterable[str]) -> set[str]:
    """Only the names that hold a pattern's longest plain part are read."""
    globs = {pattern.lower() for pattern in patterns}
    words = {max(re.split(r"[*?]|\[.*\]", glob), key=len) for glob in globs}
    searches = [[]] if "" in words else [[word] for word in words]
    names = {
        node.table for one in searches for node in store.search(one, columns=False, limit=_ALL)
    }
    return {name for name in names if any(fnmatchcase(name, glob) for glob in globs)}
