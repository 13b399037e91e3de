"""A value that only a run has. It renders as ``${name}``, which the analyzers know as unknown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from jinja2 import Undefined
from jinja2.utils import missing
from msgspec.structs import replace

from airflow_ctrip_lineage.model.report import Script

OF_A_RUN = frozenset(
    {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "run_id", "logical_date"}
    | {"data_interval_start", "data_interval_end", "execution_date", "prev_ds", "next_ds"}
    | {"yesterday_ds", "yesterday_ds_nodash", "tomorrow_ds", "tomorrow_ds_nodash"}
)
"""The names in Airflow's context whose values tell one run from another."""

_PROBES = ("unsafe_callable", "alters_data", "jinja_pass_arg", "resolve", "template_fields")
# A name that says it is a date is harmless in a path too.
_DATE_NAMES = {"data_interval_start": "start_date", "data_interval_end": "end_date"}
_QUOTED_OR_BARE = re.compile(
    r"""(?msx) --[^\n]* | /\*.*?\*/ | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" | `[^`]*`
    | (?:^|;)\s*(?i:set)\s[^;]* | (?<![\w.}$])\$\{[\w:]+\}(?![\w.$])"""
)


class Unknown(Undefined):
    """Whatever is computed from it is unknown too."""

    __slots__ = ()

    def __init__(
        self, hint: str | None = None, obj: Any = missing, name: Any = None, exc: Any = None
    ) -> None:
        word = re.sub(r"\W+", "_", str(name), flags=re.ASCII).strip("_") if name else ""
        word = word if word[:1].isalpha() else f"value_{word}".rstrip("_")
        super().__init__(name=_DATE_NAMES.get(word, word))

    def __str__(self) -> str:
        return f"${{{self._undefined_name}}}"

    def __repr__(self) -> str:
        return repr(str(self))

    def __format__(self, specification: str) -> str:
        return str(self)

    def __getattr__(self, name: str) -> Any:
        # Jinja's sandbox and Airflow's renderer ask for these to learn what a value is.
        if name.startswith("__") or name in _PROBES:
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[Unknown]:
        """One round of a loop shows what the loop does."""
        yield self

    def __add__(self, other: Any) -> Any:
        return f"{self}{other}" if isinstance(other, str) else self

    def __radd__(self, other: Any) -> Any:
        return f"{other}{self}" if isinstance(other, str) else self

    def _itself(self, *arguments: Any, **keywords: Any) -> Any:
        return self

    __call__ = __getitem__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _itself
    __truediv__ = __floordiv__ = __mod__ = __lt__ = __le__ = __gt__ = __ge__ = _itself


def with_quoted_dates(script: Script) -> Script:
    """A bare ``{{ ds_nodash }}`` is a number, but any other bare unknown might be a column."""
    dates = {f"${{{_DATE_NAMES.get(name, name)}}}" for name in OF_A_RUN}
    dates |= {f"${{{name}}}" for name, value in dict(script.variables).items() if value in dates}

    def quoted(found: re.Match[str]) -> str:
        return f"'{found[0]}'" if found[0] in dates else found[0]

    if script.language != "sql" or not any(date in script.text for date in dates):
        return script
    return replace(script, text=_QUOTED_OR_BARE.sub(quoted, script.text))


def unless_unknown(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """A function that fails on an unknown argument gives an unknown result."""
    try:
        return function(*arguments, **keywords)
    except Exception:
        for argument in (*arguments, *keywords.values()):
            if isinstance(argument, Unknown):
                return argument
        raise
