"""Find the statements that a ROLLBACK undoes, so that a second run can leave them out."""

from __future__ import annotations

import re

# BEGIN also opens a block, and in T-SQL the next statement may follow with no semicolon.
_BEGIN = re.compile(
    r"begin(?:\s+(?:work|tran\w*|deferred|immediate|exclusive|isolation|read)\b"
    r"(?!.*\b(?:select|insert|update|delete|merge|create|alter|drop|truncate|exec(?:ute)?)\b).*)?",
    re.I | re.S,
)
_CONTROL = re.compile(
    rf"(?P<begin>{_BEGIN.pattern}$"
    r"|start\s+transaction\b)|(?P<commit>commit\b|end(?:\s+(?:work|transaction))?$)"
    r"|savepoint\s+(?P<savepoint>\S+)"
    r"|(?P<rollback>rollback)\b(?:.*\sto\s+(?:savepoint\s+)?(?P<to>\S+))?",
    re.I | re.S,
)
_SESSION_STATE = re.compile(r"(?:use|set)\b", re.I)


def begins_transaction(text: str) -> bool:
    return _BEGIN.fullmatch(text) is not None


class Transactions:
    def __init__(self, skipped: frozenset[int]) -> None:
        self._skipped = skipped
        self._count = 0
        self._open: list[int] | None = None
        self._savepoints: dict[str, int] = {}
        self.undone: set[int] = set()

    def admits(self, text: str) -> bool:
        """Note the next statement, and say whether to run it."""
        self._count += 1
        control = _CONTROL.match(text)
        if control is None:
            if self._open is not None and not _SESSION_STATE.match(text):
                self._open.append(self._count)
        elif control["begin"]:
            self._open = []
        elif control["savepoint"]:
            self._open = self._open or []
            self._savepoints[control["savepoint"].lower()] = len(self._open)
        elif control["commit"]:
            self._open = None
        elif self._open is not None:
            start = self._savepoints.get(control["to"].lower(), 0) if control["to"] else 0
            self.undone.update(self._open[start:])
            self._open = self._open[:start] if control["to"] else None
        return self._count not in self._skipped
