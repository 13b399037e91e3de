"""Read the two versions that ``check`` compares: the working tree, and a revision or the store."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from airflow_ctrip_lineage.cli.connections import store_url
from airflow_ctrip_lineage.cli.errors import UsageError
from airflow_ctrip_lineage.cli.output import note
from airflow_ctrip_lineage.cli.scan_options import NOTHING_FOUND
from airflow_ctrip_lineage.events.scan import FILE_PREFIX, ScannedJob, is_below, stored_path
from airflow_ctrip_lineage.insights.change_check.change import Change
from airflow_ctrip_lineage.insights.change_check.check import check as check_change
from airflow_ctrip_lineage.insights.change_check.dependencies import (
    new_since_revision,
    new_since_store,
)
from airflow_ctrip_lineage.insights.change_check.findings import Remark
from airflow_ctrip_lineage.insights.change_check.reports import report_jobs, with_owners
from airflow_ctrip_lineage.insights.change_check.sensitive import newly_sensitive
from airflow_ctrip_lineage.insights.change_check.stored import WorkingTree, change_from_store
from airflow_ctrip_lineage.insights.change_check.warehouse import Analyzer, Job, Version
from airflow_ctrip_lineage.insights.dependencies import load_warehouse
from airflow_ctrip_lineage.insights.dependencies.structure import read_structure
from airflow_ctrip_lineage.insights.tags.scheme_file import read_scheme
from airflow_ctrip_lineage.model.names import last_part
from airflow_ctrip_lineage.scanning.kinds import FileKind, hinted_kind
from airflow_ctrip_lineage.scanning.scope import Scope
from airflow_ctrip_lineage.scanning.snapshot import Snapshot
from airflow_ctrip_lineage.scanning.tree import Tree, TreeReader
from airflow_ctrip_lineage.settings import SettingError, Settings
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.opening import open_store, store_exists
from airflow_ctrip_lineage.store.protocol import Store, StoreError
from airflow_ctrip_lineage.transport.spool import Spool
from airflow_ctrip_lineage.writer.rules import Rules

_NOTHING_STORED = (
    "nothing is stored to compare with",
    "Pass --base REVISION to compare with git, or `ctrip-lineage scan` the deployed files first.",
)


def against_revision(
    reader: TreeReader, analyzer: Analyzer, rules: Rules, snapshot: Snapshot, store: Store | None
) -> dict[str, Any]:
    given = [*reader.roots, *reader.dag_folders]
    _must_exist([path for path in given if not snapshot.place(path).exists()])
    # A file is no warehouse: its readers and its DDL are elsewhere in the repository.
    if any(not root.is_dir() and not snapshot.place(root).is_dir() for root in reader.roots):
        scripts = (FileKind.SQL, FileKind.SHELL)
        own = [root for root in reader.roots if root.is_dir() or hinted_kind(root) in scripts]
        reader = reader._replace(roots=[snapshot.root, *own])
    after, before = reader.working_tree(), reader.revision(snapshot)
    if not after.jobs and not before.jobs:
        raise UsageError(NOTHING_FOUND)
    change = _with_reports(store, analyzer, _version(before), _version(after))

    asked = list(map(stored_path, given))

    def is_asked_about(job: ScannedJob) -> bool:
        paths = (job.path, *job.files)
        is_given = any(is_below(path, folder) for path in paths for folder in asked)
        return is_given or snapshot.root not in reader.roots

    used = {path for job in (*before.jobs, *after.jobs) for path in (job.path, *job.files)}
    gaps = snapshot.gaps(given, used)
    unchecked = [_about_file(str(path), cause) for path, cause in gaps.items()]
    unchecked += [
        _about_file(stored_path(path), "Python is read only through --dags")
        for path in given
        if path.suffix == ".py" and not reader.dag_folders
    ]
    unchecked += _users_elsewhere(reader, after, change, snapshot)
    more = [partial(new_since_revision, rules, before.dags, after.dags)] if after.dags else []
    scheme = read_scheme(reader.settings.sensitivity_file)
    more.append(partial(newly_sensitive, scheme, rules.mapping, store))
    result = check_change(change, more, unchecked, is_asked_about)
    return {"base": snapshot.commit, **with_owners(store, result)}


def against_store(reader: TreeReader, analyzer: Analyzer, rules: Rules) -> dict[str, Any]:
    url = store_url(reader.settings.store)
    if not store_exists(url):
        raise UsageError(*_NOTHING_STORED)
    tree = reader.working_tree()
    given = [*reader.roots, *reader.dag_folders]
    scope = Scope(reader.roots, tree.listing, reader.dag_folders, tree.dag_files)
    working = WorkingTree(_version(tree), list(map(stored_path, given)), scope.would_have_found)
    with closing(open_store(url)) as store:
        if not any(next(store.shelved(s.name), None) for s in (shelves.RUNS, shelves.CATALOG)):
            raise UsageError(*_NOTHING_STORED)
        if Spool(reader.settings.spool).waiting():
            note("warning: events are waiting in the spool; `ctrip-lineage status` takes them in")
        stored = load_warehouse(store, rules.mapping) if reader.dag_folders else None
        dags = {name: dag.structure for name, dag in stored.dags.items()} if stored else {}
        change, unchecked = change_from_store(store, analyzer, working, dags)
        known = [p for job in change.before.jobs for p in (job.job.path, *job.job.files)]
        _must_exist([p for p in given if not any(is_below(k, stored_path(p)) for k in known)])
        if not tree.jobs and not change.removed and all(map(Path.exists, given)):
            raise UsageError(NOTHING_FOUND)
        more = [partial(new_since_store, rules, stored, tree.dags)] if stored else []
        scheme = read_scheme(reader.settings.sensitivity_file)
        more.append(partial(newly_sensitive, scheme, rules.mapping, store))
        return {"base": None, **with_owners(store, check_change(change, more, unchecked))}


@contextmanager
def store_if_any(settings: Settings) -> Iterator[Store | None]:
    """A comparison with git needs none, but reports and tags that were set by hand are in one."""
    try:
        store = open_store(url) if store_exists(url := store_url(settings.store)) else None
    except (StoreError, SettingError, UsageError) as error:
        note(f"warning: reports, and tags that were set by hand are not checked: {error}")
        store = None
    with closing(store) if store else nullcontext():
        yield store


def _with_reports(
    store: Store | None, analyzer: Analyzer, before: Version, after: Version
) -> Change:
    change = Change(analyzer.warehouse(before), analyzer.warehouse(after))
    if not (store and (reports := report_jobs(store, change))):
        return change
    before, after = (one._replace(jobs=[*one.jobs, *reports]) for one in (before, after))
    return Change(analyzer.warehouse(before), analyzer.warehouse(after))


def _must_exist(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder, now or before")


def _version(tree: Tree) -> Version:
    structures = filter(None, (read_structure(dag.structure) for dag in tree.dags.values()))
    return Version(list(map(Job, tree.jobs)), {one.dag_id: one for one in structures})


def _users_elsewhere(
    reader: TreeReader, tree: Tree, change: Change, snapshot: Snapshot
) -> Iterator[Remark]:
    said: set[str] = set()
    if snapshot.root not in map(Path.resolve, reader.roots):
        for table in sorted(change.affected_tables):
            mentioning = snapshot.repository.files_with([last_part(table)])
            for path in sorted(set(reader.unread_files(tree, mentioning)) - said):
                said.add(path)
                yield _about_file(path, f"it may use {table}, but is outside the paths given")


def _about_file(path: str, message: str) -> Remark:
    return Remark(ScannedJob(FILE_PREFIX + path, path), message)
