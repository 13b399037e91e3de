"""Whether events can be put in the spool, and leave it again."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from airflow_ctrip_lineage.cli.doctor.findings import Finding, fault, ok, warning
from airflow_ctrip_lineage.cli.doctor.site import Site
from airflow_ctrip_lineage.model.wording import counted
from airflow_ctrip_lineage.settings import SECTION
from airflow_ctrip_lineage.transport.spool import Spool

# A long task's first event waits for its last, so hours would be too few.
_OLD_SECONDS = 24 * 3600
_MANY = 10_000


def check_spool(site: Site) -> Iterator[Finding]:
    folder = site.settings.spool
    try:
        site.ask_server(lambda: _try_writing(folder))
    except OSError as error:
        yield fault(
            f"cannot write to {folder}: {error.strerror or error}",
            f"Make it a folder with free space that the tasks' user may write to, or set "
            f"[{SECTION}] spool to one.",
        )
        return
    yield from site.ask_server(lambda: list(_contents(site, folder)))


def _try_writing(folder: Path) -> None:
    """A missing folder is made by the first task, in the nearest one that exists."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    with TemporaryFile(dir=nearest) as file:
        file.write(b"?")
        file.flush()
        os.fsync(file.fileno())


def _contents(site: Site, folder: Path) -> Iterator[Finding]:
    waiting, age = Spool(folder).waiting(), 0.0
    with suppress(IndexError, FileNotFoundError):
        age = time.time() - waiting[0].stat().st_mtime
    holds = f"{folder} holds {counted(len(waiting), 'event')}"
    if any(not os.access(file, os.R_OK) and file.exists() for file in waiting[:_MANY]):
        remedy = "Run commands and the writer as the user that runs the tasks."
        yield fault(f"{holds}, and this user may not read them all", remedy)
    elif age > _OLD_SECONDS or len(waiting) >= _MANY:
        pile = f"{holds}, the oldest for {counted(int(age // 3600), 'hour')}"
        if site.settings.kafka_conn_id:
            yield fault(pile, "Run `ctrip-lineage flush`, and from cron on idle workers.")
        else:
            yield warning(pile, "Run `ctrip-lineage write`, and add the writer DAG.")
    else:
        yield ok(f"{holds}, and is writable")
    if oversized := list(folder.glob("*.oversized")):
        yield warning(
            f"{folder} keeps {counted(len(oversized), 'event')} too large to store",
            "`ctrip-lineage dead-letters` says whose. Delete the *.oversized files.",
        )
