"""Turn one file into a job: the scripts that it would run, without its secrets."""

from __future__ import annotations

import dataclasses
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from airflow_ctrip_lineage.events.redaction import MASK, is_secret_name, redact
from airflow_ctrip_lineage.events.scan import FILE_PREFIX, ScannedJob, stored_path
from airflow_ctrip_lineage.extract.encodings import UnreadableFileError, decode
from airflow_ctrip_lineage.extract.local_files import LocalFiles, read_text
from airflow_ctrip_lineage.extract.scripts import analyze
from airflow_ctrip_lineage.extract.shell.expansion import Expansion, Surroundings, expand
from airflow_ctrip_lineage.model.limits import MAX_SCRIPT_BYTES, MIB
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.report import Script
from airflow_ctrip_lineage.model.work import DataX, Shell
from airflow_ctrip_lineage.scanning.finding import STDIN, Candidate
from airflow_ctrip_lineage.scanning.kinds import FileKind, UnclearKindError, hinted_kind, kind_of
from airflow_ctrip_lineage.scanning.path_settings import PathSettings
from airflow_ctrip_lineage.settings import RemoteFolder

_DIALECTS_IN_NAMES = ("hive", "spark", "presto", "trino", "mysql", "postgres", "sqlite")
_ON_THE_METASTORE = ("hive", "spark")
_INCLUDES = re.compile(r"(?im)(?:^|;)\s*(?:source|!run)\s")


class ScannedFile(NamedTuple):
    path: Path
    """As the user would write it."""
    kind: FileKind | None
    """None if it could not be read, which is then the job's one problem."""
    job: ScannedJob
    unknown_lines: tuple[int, ...] = ()
    """Where each of the job's unknown commands is first run."""


def read_file(remote_folders: Sequence[RemoteFolder], candidate: Candidate) -> ScannedFile | None:
    """None for a file that turns out to be unrelated."""
    path, stored = candidate.path, stored_path(candidate.path)
    job = ScannedJob(FILE_PREFIX + stored, stored)
    hint = FileKind.SQL if path == STDIN else hinted_kind(path)
    try:
        text = _text(candidate)
        kind = kind_of(text, hint, candidate.named)
    except UnreadableFileError as error:
        expected = candidate.named or hint
        return _refused(path, job, f"cannot read the file: {error}") if expected else None
    except UnclearKindError as error:
        return _refused(path, job, f"cannot tell what the file is: {error}")
    if kind is None:
        return None

    neighbours = _Neighbours(candidate, remote_folders)
    expansion = _expanded(kind, text, candidate, neighbours)
    scripts = tuple(_with_used_variables(neighbours.with_includes(s)) for s in expansion.scripts)
    job = replace(
        job,
        scripts=scripts,
        problems=tuple(Problem(line, redact(message)) for line, message in expansion.problems),
        files=tuple(sorted(neighbours.read_paths - {stored})),
        opaque=expansion.opaque,
        unknown_commands=expansion.unknown_commands,
    )
    return ScannedFile(path, kind, job, expansion.unknown_lines)


def _refused(path: Path, job: ScannedJob, message: str) -> ScannedFile:
    return ScannedFile(path, None, replace(job, problems=(Problem(0, message),), opaque=True))


def _text(candidate: Candidate) -> str:
    path = candidate.path
    if path == STDIN:
        content = sys.stdin.buffer.read(MAX_SCRIPT_BYTES + 1)
    elif candidate.named and path.is_fifo():  # as from `<(command)`
        with path.open("rb") as pipe:
            content = pipe.read(MAX_SCRIPT_BYTES + 1)
    elif candidate.size <= MAX_SCRIPT_BYTES:
        return read_text(path)
    if candidate.size > MAX_SCRIPT_BYTES or len(content) > MAX_SCRIPT_BYTES:
        raise UnreadableFileError(f"it is over the limit of {MAX_SCRIPT_BYTES // MIB} MiB")
    return decode(content)


def _expanded(
    kind: FileKind, text: str, candidate: Candidate, neighbours: _Neighbours
) -> Expansion:
    settings = candidate.settings
    variables = dict(settings.variables)
    if kind is FileKind.SQL:
        dialect = settings.dialect or settings.server.dialect or _dialect_from_name(candidate)
        masked = tuple((k, MASK if is_secret_name(k) else redact(v)) for k, v in variables.items())
        script = Script(redact(text), dialect=dialect, variables=masked)
        return Expansion((_on_server(script, settings),))

    work = Shell(text, None, variables) if kind is FileKind.SHELL else DataX(text, variables)
    own_path = "" if candidate.path == STDIN else str(candidate.path.absolute())
    surroundings = Surroundings(neighbours.read, path=own_path, list_folder=neighbours.list_folder)
    found = expand(work, surroundings)
    scripts = tuple(_on_server(s, settings) if _takes(s, settings) else s for s in found.scripts)
    return dataclasses.replace(found, scripts=scripts)


def _with_used_variables(script: Script) -> Script:
    """The others were set for other files, and may be a shell script's passwords."""
    texts = [script.text, *(text for _, text in script.files), *(v for _, v in script.variables)]
    used = (
        (name, value)
        for name, value in script.variables
        if any(name.rpartition(":")[2] in text for text in texts)
    )
    return replace(script, variables=tuple(used))


def _takes(script: Script, settings: PathSettings) -> bool:
    """A client in a shell script takes the settings if they are for its engine and it has none."""
    meant_for = settings.dialect or settings.server.dialect or "hive"
    same_engine = script.dialect == meant_for or {script.dialect, meant_for} <= {*_ON_THE_METASTORE}
    server = settings.server.namespace
    elsewhere = server and script.namespace and "://localhost" not in script.namespace
    return script.language == "sql" and same_engine and not elsewhere


def sql_on_server(text: str, settings: PathSettings) -> Script:
    """For SQL that is in no file."""
    dialect = settings.dialect or settings.server.dialect or "hive"
    return _on_server(Script(redact(text), dialect=dialect), settings)


def _on_server(script: Script, settings: PathSettings) -> Script:
    server = settings.server
    return replace(
        script,
        namespace=server.namespace or script.namespace,
        connection_id=server.connection_id,
        database=script.database or _database(settings),
    )


def _database(settings: PathSettings) -> str:
    """On Presto, `database = dw` is a schema of the connection's catalog."""
    catalog, dot, _ = settings.server.database.rpartition(".")
    if settings.database and dot and "." not in settings.database:
        return f"{catalog}.{settings.database}"
    return settings.database or settings.server.database


def _dialect_from_name(candidate: Candidate) -> str:
    """From ``x.spark.sql``, else from the nearest folder that is named for a dialect."""
    path, root = candidate.path, candidate.root
    top = root.resolve().parent if candidate.named else root.resolve()
    folders = [top.name, *path.relative_to(root).parts[:-1]]
    hints = [Path(path.stem).suffix[1:], *reversed(folders)]
    return next((hint.lower() for hint in hints if hint.lower() in _DIALECTS_IN_NAMES), "hive")


class _Neighbours(LocalFiles):
    """The files that one file names. The folder in which it would run is not known."""

    def __init__(self, candidate: Candidate, remote_folders: Sequence[RemoteFolder]) -> None:
        super().__init__(remote_folders)
        self.read_paths: set[str] = set()
        depth = max(1, len(candidate.path.relative_to(candidate.root).parts))
        self._starts = [*candidate.path.absolute().parents[:depth], Path()]

    def locate(self, path: str, host: str = "") -> Path | None:
        if host or path.startswith(("/", "~")):
            return super().locate(path, host)
        return next(filter(os.path.exists, (start / path for start in self._starts)), None)

    def read(self, path: str, host: str = "") -> str | None:
        """Raises ``UnreadableFileError``, which the shell's reader turns into a problem."""
        found = self.locate(path, host)
        if found is None:
            return None
        self.read_paths.add(stored_path(found))
        return read_text(found)

    def with_includes(self, script: Script) -> Script:
        """Only the SQL analyzer can tell which files ``source`` names, as variables count."""
        if script.language != "sql" or not _INCLUDES.search(script.text):
            return script
        files = dict(script.files)

        def include(name: str) -> str | None:
            try:
                if name not in files and (text := self.read(name)) is not None:
                    files[name] = redact(text)
            except UnreadableFileError:
                return None
            return files.get(name)

        analyze(script, lambda name: None, include)
        return replace(script, files=tuple(files.items()))
