"""What goes into an expansion, and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from airflow_ctrip_lineage.extract import extensions
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.report import Script


def _no_file(path: str, host: str) -> None:
    return None


def _no_names(path: str, host: str) -> Sequence[str]:
    return ()


@dataclass(frozen=True, slots=True)
class Surroundings:
    read_file: Callable[[str, str], str | None] = _no_file
    """From a path and an ssh host (empty for this one) to the text, or None if there is no file.

    The path is absolute if the folder is known. OSError or ValueError becomes a problem.
    """
    folder: str = ""
    """The working folder. Empty if it is not known."""
    path: str = ""
    """The script's own, for ``$0``."""
    host: str = ""
    """The ssh host on which the script runs. Empty for this one."""
    now: datetime | None = None
    """When the run started, in the time zone of its host. None if there is no run."""
    commands: Mapping[str, extensions.Extension] = field(default_factory=extensions.commands)
    """A site's wrapper commands by base name. By default, those that are installed."""
    list_folder: Callable[[str, str], Sequence[str]] = _no_names
    """Like ``read_file``, for the names in a folder. OSError counts as none."""


@dataclass(frozen=True, slots=True)
class Expansion:
    scripts: tuple[Script, ...] = ()
    """In the order in which they run, and free of secrets."""
    problems: tuple[Problem, ...] = ()
    unknown_commands: tuple[str, ...] = ()
    """Base names, each once, of programs that may move data and that we do not know."""
    files: tuple[str, ...] = ()
    """The paths that were read."""
    opaque: bool = False
    """Something that may move data was not understood."""
    unknown_lines: tuple[int, ...] = ()
    """Where each of ``unknown_commands`` is first run."""
