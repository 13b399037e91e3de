"""Read a command's options the way most programs do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Given(NamedTuple):
    options: list[tuple[str, str]]
    """In order, each by the first of its spellings. A flag has no value."""
    operands: list[str]

    def all(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def last(self, name: str, default: str = "") -> str:
        return next((value for key, value in reversed(self.options) if key == name), default)

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)


class Options:
    """:param valued: options that take a value, such as ``"-e|--execute -f"``.

    :param glued: those whose value, if any, is in the same word.
    :param stops: options end at the first operand, as they do for a wrapper.
    :param signed: as for a shell, ``+x`` is an option too.
    """

    def __init__(
        self, valued: str = "", *, glued: str = "", stops: bool = False, signed: bool = False
    ) -> None:
        self._valued, self._glued = (
            {name: group.split("|")[0] for group in groups.split() for name in group.split("|")}
            for groups in (valued, glued)
        )
        self._stops = stops
        self._signs = ("-", "+") if signed else ("-",)

    def read(self, arguments: Sequence[str]) -> Given:
        given, rest = Given([], []), list(reversed(arguments))
        while rest:
            word = rest.pop()
            if word == "--":
                break
            if word[:1] not in self._signs or len(word) == 1:
                given.operands.append(word)
                if self._stops:
                    break
            elif word in self._valued:
                given.options.append((self._valued[word], rest.pop() if rest else ""))
            elif word[1] == "-":
                name, _, value = word.partition("=")
                given.options.append((self._valued.get(name) or self._glued.get(name, name), value))
            else:
                self._cluster(word, rest, given)
        given.operands.extend(reversed(rest))
        return given

    def _cluster(self, word: str, rest: list[str], given: Given) -> None:
        for index in range(1, min(len(word), 20)):
            name, value = word[0] + word[index], word[index + 1 :]
            if name in self._valued:
                given.options.append((self._valued[name], value or (rest.pop() if rest else "")))
                return
            if name in self._glued:
                given.options.append((self._glued[name], value))
                return
            given.options.append((name, ""))
