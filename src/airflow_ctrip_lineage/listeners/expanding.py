"""Expand shell and job files where the task ran, since only that host has the files."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

from airflow_ctrip_lineage.extract.extensions import COMMANDS
from airflow_ctrip_lineage.extract.local_files import LocalFiles
from airflow_ctrip_lineage.extract.shell.expansion import Expansion, Surroundings, expand
from airflow_ctrip_lineage.listeners.shell_operators import Invocation
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.settings import SettingError, Settings
from airflow_ctrip_lineage.version_compat import entry_point_names


def expanded(invocation: Invocation, settings: Settings, now: datetime | None) -> Expansion:
    """Its ``files`` are paths on this host."""
    problems, read = [], []
    try:
        files = LocalFiles(settings.remote_folders)
    except SettingError as error:
        files = LocalFiles()
        problems.append(Problem(0, str(error)))

    def read_file(path: str, host: str) -> str | None:
        text = files.read(path, host)
        if text is not None:
            read.append(str(files.locate(path, host)))
        return text

    surroundings = Surroundings(
        read_file,
        folder=invocation.folder,
        host=invocation.host,
        now=now and now.astimezone(),
        list_folder=files.list_folder,
    )
    if not entry_point_names(COMMANDS):  # which spares a second walk over all distributions
        surroundings = replace(surroundings, commands={})
    expansion = expand(invocation.work, surroundings)
    return replace(
        expansion, problems=(*problems, *expansion.problems), files=tuple(dict.fromkeys(read))
    )
