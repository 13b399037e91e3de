"""Shell text to lineage."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from airflow_ctrip_lineage.extract.local_files import LocalFiles
from airflow_ctrip_lineage.extract.sequence import analyze_sequence, lookup_in
from airflow_ctrip_lineage.extract.shell.expansion import Surroundings, expand
from airflow_ctrip_lineage.model.lineage import Analysis, Problem
from airflow_ctrip_lineage.model.work import Shell


def analyze_shell(
    text: str,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    schemas: Mapping[str, Any] | None = None,
) -> Analysis:
    """Find the tables and columns that a shell script reads and writes, without running it.

    Files that it names are read from this host's disks, starting from the working folder. Text
    that cannot be analyzed gives ``problems``, never an exception.

    :param args: ``$1`` and so on. None if they are not known, and empty if there are none.
    :param env: variables that the script gets. This process's own are not used.
    :param schemas: as for ``analyze_sql``.
    """
    files = LocalFiles()
    surroundings = Surroundings(files.read, _working_folder(), list_folder=files.list_folder)
    expansion = expand(Shell(text, args, env or {}), surroundings)
    analysis = analyze_sequence(expansion.scripts, lookup_in(schemas))
    commands = zip(expansion.unknown_commands, expansion.unknown_lines, strict=True)
    return with_problems(analysis, expansion.problems, commands)


def with_problems(
    analysis: Analysis, earlier: Sequence[Problem], unknown_commands: Iterable[tuple[str, int]]
) -> Analysis:
    """With no summary to list them in, unknown commands are problems, each at its line."""
    unknown = [
        Problem(line, f"what the command {name} reads and writes is not known")
        for name, line in unknown_commands
        if not any(name in problem.message for problem in earlier)
    ]
    problems = dict.fromkeys([*earlier, *unknown, *analysis.problems])
    return replace(analysis, problems=tuple(sorted(problems, key=lambda problem: problem.line)))


def _working_folder() -> str:
    with suppress(OSError):  # it has been deleted
        return os.getcwd()  # noqa: PTH109
    return ""
