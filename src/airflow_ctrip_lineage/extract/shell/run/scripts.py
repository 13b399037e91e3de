"""Start a script: in a new process, on another host, or inside the current one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from airflow_ctrip_lineage.extract.shell.run.branches import LimitError
from airflow_ctrip_lineage.extract.shell.run.machine import (
    ARGUMENTS,
    FOLDER,
    STATUS,
    Machine,
    Process,
)
from airflow_ctrip_lineage.extract.shell.syntax.nodes import Node
from airflow_ctrip_lineage.extract.shell.syntax.tokens import parse
from airflow_ctrip_lineage.model.limits import MAX_NESTING


def run_nested(machine: Machine, body: Node, is_in_top_script: bool) -> None:
    if machine.depth > MAX_NESTING:
        raise LimitError(f"functions and scripts call each other deeper than {MAX_NESTING}")
    outer = machine.is_in_top_script, machine.line
    machine.is_in_top_script = is_in_top_script
    machine.depth += 1
    try:
        machine.run(body)
    except LimitError:
        outer = outer[0], machine.line
        raise
    finally:
        machine.depth -= 1
        machine.is_in_top_script, machine.line = outer


def run_text(machine: Machine, text: str) -> None:
    """Inside the current process, as ``eval`` does."""
    machine.spend(min(10 * len(text), 100_000 + 200 * text.count("\n") + 4 * len(text)))
    first_line = 1 if machine.depth == 0 else machine.text_lines.get(text, 0)
    run_nested(machine, parse(text, first_line or 1), bool(first_line))


def run_process(
    machine: Machine,
    text: str,
    path: str,
    arguments: Sequence[str],
    environment: Mapping[str, Any] | None = None,
    host: str | None = None,
) -> int:
    """:param host: given for a login, which starts in the home folder with nothing exported."""

    def start() -> None:
        outer = machine.process
        variables: dict[str, Any] = {FOLDER: "~"}
        if host is None:
            variables = {name: machine.variables.get(name) for name in (*outer.exported, FOLDER)}
        machine.variables = {"HOME": "~", **variables}
        for name, value in (environment or {}).items():
            machine.assign(name, value)
        machine.process = Process(
            outer.host if host is None else host,
            set(machine.variables),
            [text],
            outer.lacks_file,
            exit=outer.exit,
        )
        script = path or machine.holes.named("script")
        machine.variables |= {"0": script, "BASH_SOURCE": script, "IFS": " \t\n"}
        machine.variables |= {ARGUMENTS: tuple(arguments), STATUS: 0, "OPTIND": "1"}
        machine.until_jump(outer.exit, run_text, machine, text)
        _run_traps(machine)

    machine.in_subshell(start)
    return machine.KEPT


def _run_traps(machine: Machine) -> None:
    status = machine.variables[STATUS]
    machine.doubt += 1
    for text in dict.fromkeys(machine.process.traps.values()):
        machine.variables[STATUS] = None
        machine.in_subshell(run_nested, machine, parse(text), False)
    machine.doubt -= 1
    machine.variables[STATUS] = status
