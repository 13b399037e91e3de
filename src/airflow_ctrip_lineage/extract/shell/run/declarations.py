"""``local``, ``declare``, ``typeset``, ``export`` and ``readonly``."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ctrip_lineage.extract.shell.run.arithmetic import calculate
from airflow_ctrip_lineage.extract.shell.run.assignments import assigned_value
from airflow_ctrip_lineage.extract.shell.run.expanding import fields_of
from airflow_ctrip_lineage.extract.shell.run.machine import STATUS, Machine
from airflow_ctrip_lineage.extract.shell.run.values import Array
from airflow_ctrip_lineage.extract.shell.syntax.nodes import Assignment, Word


def declare(machine: Machine, builtin: str, words: Sequence[Word | Assignment]) -> None:
    flags, taken_away = "x" if builtin == "export" else "", ""
    values: list[tuple[str, str | Array | None]] = []
    # As in bash, every word is expanded before any variable is set.
    for word in words:
        if isinstance(word, Assignment):
            values.append((word.name, assigned_value(machine, word, is_associative="A" in flags)))
            continue
        for field in fields_of(machine, [word]):
            name, sign, text = field.partition("=")
            if field.startswith("-"):
                flags += field
            elif field.startswith("+"):
                taken_away += field
            elif name.isidentifier():
                values.append((name, text if sign else None))
    is_local = builtin not in ("export", "readonly") and "g" not in flags
    unexports = "x" in taken_away or (builtin == "export" and "n" in flags)
    exported = machine.process.exported
    for name, value in values:
        if "f" not in flags and "p" not in flags:
            _set(machine, name, value, flags, is_local)
        if unexports or "x" in flags:
            (exported.discard if unexports else exported.add)(f"{name}()" if "f" in flags else name)
    machine.variables[STATUS] = 0


def _set(
    machine: Machine, name: str, value: str | Array | None, flags: str, is_local: bool
) -> None:
    hidden = machine.process.locals
    if is_local and hidden is not None and name not in hidden:
        hidden[name] = machine.variables.get(name)
        machine.variables[name] = None
        value = "" if value is None and not {"a", "A"} & set(flags) else value
    if value is None and {"a", "A"} & set(flags) and machine.variables.get(name) is None:
        value = Array({}, "A" in flags)
    if isinstance(value, str):
        value = _converted(machine, name, value, flags)
    if value is not None:
        machine.assign(name, value)


def _converted(machine: Machine, name: str, text: str, flags: str) -> str | Array:
    if "n" in flags and "x" not in flags:  # a reference, followed only for reading
        target = machine.get(text) if text.isidentifier() else None
        return target if isinstance(target, str | Array) else machine.holes.named(name)
    if "i" in flags:
        number = calculate(machine, text)
        return machine.holes.named(name) if number is None else str(number)
    return text.lower() if "l" in flags else text.upper() if "u" in flags else text
