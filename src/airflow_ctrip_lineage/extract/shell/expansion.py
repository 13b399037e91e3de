"""Turn what a task or a file runs into scripts for the analyzers."""

from __future__ import annotations

from contextlib import suppress

from airflow_ctrip_lineage.extract.deep_nesting import room_for_deep_nesting
from airflow_ctrip_lineage.extract.shell.clients.work import run_work
from airflow_ctrip_lineage.extract.shell.run.branches import Jump, LimitError
from airflow_ctrip_lineage.extract.shell.run.machine import FOLDER, Machine
from airflow_ctrip_lineage.extract.shell.run.statements import run
from airflow_ctrip_lineage.extract.shell.surroundings import Expansion, Surroundings
from airflow_ctrip_lineage.extract.shell.syntax.words import TOO_DEEP
from airflow_ctrip_lineage.extract.shell.tools.dispatch import call
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB, is_larger
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.work import Shell, Work

__all__ = ["Expansion", "Surroundings", "expand"]


def expand(work: Work, surroundings: Surroundings) -> Expansion:
    """Bad text gives problems, never an exception."""
    text = work.text
    if is_larger(text, MAX_SCRIPT_BYTES):
        return _refused(f"the script is larger than {MAX_SCRIPT_BYTES // MIB} MiB")
    if "\0" in text[:10_000] and isinstance(work, Shell):
        return _refused("the script is binary, not text")
    with suppress(RecursionError):
        return _expand(work, surroundings)
    with suppress(RecursionError), room_for_deep_nesting():
        return _expand(work, surroundings)
    return _refused(TOO_DEEP)


def _refused(message: str) -> Expansion:
    return Expansion(problems=(Problem(1, message),), opaque=True)


def _expand(work: Work, surroundings: Surroundings) -> Expansion:
    machine = Machine(surroundings, run, call)
    machine.variables[FOLDER] = surroundings.folder or machine.holes.named(FOLDER)
    machine.line = int(isinstance(work, Shell))
    try:
        run_work(machine, work, surroundings.path)
    except Jump:
        pass
    except LimitError as error:
        machine.findings.is_quiet = False
        machine.problem(f"{error}; the rest of the script is not followed")
    return machine.findings.expansion()
