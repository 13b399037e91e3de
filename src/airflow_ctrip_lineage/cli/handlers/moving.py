"""``export`` and ``import``."""

from __future__ import annotations

import shutil
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.input_files import check_files
from airflow_ctrip_lineage.cli.output import note, print_json, print_lines
from airflow_ctrip_lineage.cli.progress import ProgressDisplay
from airflow_ctrip_lineage.cli.session import open_session, reading_session
from airflow_ctrip_lineage.model.wording import counted
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.writer.exports.export_file import ExportFileError
from airflow_ctrip_lineage.writer.exports.moving import export_store, import_store


def export(arguments: Namespace) -> int:
    if arguments.file == "-":
        raise UsageError("export needs a file: a slow pipe would keep the writer waiting")
    with reading_session() as session, ProgressDisplay() as progress:
        try:
            counts = export_store(session.store, Path(arguments.file), progress)
        except ExportFileError as error:
            raise UsageError(f"cannot export to {arguments.file}: {error}") from None
    if not counts.keys() - {shelves.MARKS.name, shelves.UPKEEP.name}:
        note(f"warning: the store {session.store.name} is empty")
    _report(arguments, counts, session.store.name, "Exported", f"to {arguments.file}")
    return 0


def import_(arguments: Namespace) -> int:
    with _rereadable(arguments.file) as path, open_session() as session:
        try:
            with ProgressDisplay() as progress:
                counts = import_store(session.store, path, progress)
        except ExportFileError as error:
            raise UsageError(f"cannot import {arguments.file}: {error}") from None
    _report(arguments, counts, session.store.name, "Imported", f"into {session.store.name}")
    return 0


@contextmanager
def _rereadable(name: str) -> Iterator[Path]:
    """The file is checked to its end before any of it is stored, so a pipe is copied first."""
    check_files([name])
    path = Path(name)
    if name != "-" and path.is_file():
        yield path
        return
    with (
        nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as pipe,
        tempfile.NamedTemporaryFile() as copy,
    ):
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _report(arguments: Namespace, counts: Counter[str], store: str, did: str, where: str) -> None:
    runs, events = counts[shelves.RUNS.name], counts[shelves.REPORTS.name]
    if arguments.format == "json":
        numbers = {"runs": runs, "events": events, "records": counts.total()}
        print_json({"file": arguments.file, "store": store, **numbers})
    else:
        records = counted(counts.total(), "record")
        print_lines([[f"{did} {counted(runs, 'run')} ({records}) {where}."]])
