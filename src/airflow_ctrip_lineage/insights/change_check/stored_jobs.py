"""The jobs that the store knows, with the text that each last ran or was scanned with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from airflow_ctrip_lineage.events.scan import ScannedJob
from airflow_ctrip_lineage.insights.change_check.faults import fault_of
from airflow_ctrip_lineage.insights.change_check.warehouse import Job
from airflow_ctrip_lineage.insights.runs import merged_reports
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.facts import Lineage, Link, Run, Scan
from airflow_ctrip_lineage.model.graph import Direction, Edge, Evidence, Label, When
from airflow_ctrip_lineage.model.lineage import Node, Problem
from airflow_ctrip_lineage.model.report import Origin, Report, State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Store
from airflow_ctrip_lineage.writer.resolving.effects import Read, Written

_RUNS_TO_LOOK_AT = 100
# A job that only selects leaves no edge. This long covers one that runs monthly.
_RECENT = 35 * moments.DAY


class StoredJobs:
    """Of the tables given and all that lie downstream. Ad-hoc queries are no jobs."""

    def __init__(self, store: Store, scans: Mapping[str, Scan], tables: Iterable[str]) -> None:
        self._store = store
        self._scans = scans
        self._targets: dict[str, set[str]] = defaultdict(set)
        reached = self._downstream(set(tables))
        self._selecting: dict[str, dict[str, Read]] = defaultdict(dict)
        for table, uses in shelves.ACCESSES.read(store, reached, moments.now() - _RECENT).items():
            for use in uses:
                if not use.linked and use.took_effect and use.origin is not Origin.SCAN:
                    self._selecting[use.job][table] = Read(table, True, use.columns)
        scanned = (job for job, scan in scans.items() if reached.intersection(scan.inputs))
        self._names = {*self._targets, *self._selecting, *scanned}

    def jobs(self, also: Collection[str]) -> list[Job]:
        """A job of ``also`` is left as its text has it, to be compared with another text."""
        names = sorted(self._names.union(also))
        runs = {name: self._telling_runs(name, found) for name, found in self._runs(names).items()}
        reports = self._reports(runs)
        jobs = [
            self._job(name, reports[name])
            for name in names
            if reports[name] and not all(run.adhoc for run in runs[name])
        ]
        return self.explained(jobs, lambda job: job.name not in also)

    def explained(self, jobs: Sequence[Job], wanted: Callable[[ScannedJob], bool]) -> list[Job]:
        """With their engines' word for those of the ``wanted`` whose text does not tell all."""
        unclear = {
            job.name
            for job in (job.scanned for job in jobs)
            if job.task and (job.opaque or not job.scripts) and wanted(job)
        }
        runs = {
            name: self._telling_runs(name, [run for run in found if run.origin is not Origin.SCAN])
            for name, found in self._runs(unclear).items()
            if any(run.origin is Origin.ENGINE for run in found)
        }
        runs = self._without_obscure(runs)
        reports = self._reports(runs)
        return [
            self._with_engines_word(job, runs[name], reports[name])
            if reports.get(name := job.scanned.name) and _is_as_it_ran(job.scanned, reports[name])
            else job
            for job in jobs
        ]

    def _runs(self, names: Collection[str]) -> Mapping[str, Sequence[Run]]:
        return shelves.RUNS.newest_of(self._store, names, _RUNS_TO_LOOK_AT) if names else {}

    def _reports(self, runs: Mapping[str, Sequence[Run]]) -> dict[str, list[Report]]:
        ids = {run.run_id for found in runs.values() for run in found}
        stored = merged_reports(self._store, ids)
        return {
            name: [stored[run.run_id] for run in found if run.run_id in stored]
            for name, found in runs.items()
        }

    def _without_obscure(self, runs: Mapping[str, list[Run]]) -> dict[str, list[Run]]:
        """The writer does not list an opaque task's run once its engine has reported."""
        times = [run.time for found in runs.values() for run in found]
        listed = self._store.records(shelves.OBSCURE.name, runs, min(times)) if times else ()
        obscure = {key.id for key, _ in listed}
        return {
            name: found
            for name, found in runs.items()
            if all(run.origin is Origin.LISTENER and run.run_id not in obscure for run in found)
        }

    def _with_engines_word(self, job: Job, runs: Sequence[Run], reports: Sequence[Report]) -> Job:
        parsed = {table for run in runs for table in run.outputs} if job.scanned.scripts else ()
        clear = replace(job.scanned, opaque=False, unknown_commands=(), problems=())
        return Job(clear, reports[0].host, self._all_stated(clear.name, parsed))

    def _downstream(self, frontier: set[str]) -> set[str]:
        reached, now = set(frontier), When.now()
        edges = self._store.edges([Node(table) for table in frontier], Direction.UPSTREAM, now)
        while frontier:
            edges += self._store.edges([Node(t) for t in frontier], Direction.DOWNSTREAM, now)
            lasting = [edge for edge in edges if edge.label is Label.WRITE]
            for edge in lasting:
                self._targets[edge.job].add(edge.target.table)
            frontier, edges = {edge.target.table for edge in lasting} - reached, []
            reached |= frontier
        return reached

    def _telling_runs(self, name: str, newest_first: Sequence[Run]) -> list[Run]:
        """The last run, and earlier ones for targets that it skipped, such as a month-end step."""
        runs = [run for run in newest_first if run.state is State.SUCCESS]
        if runs and runs[0].origin is Origin.SCAN:
            return runs[:1] if name in self._scans else []
        runs = [run for run in runs if run.origin is Origin.LISTENER] or [
            run for run in runs if run.origin is not Origin.SCAN
        ]
        last = {
            run.task.map_index if run.task and run.origin is Origin.LISTENER else run.run_id: run
            for run in reversed(runs)
            if run.logical_run == runs[0].logical_run
        }
        chosen = list(last.values())
        wanted = self._targets.get(name, set()).difference(*(run.outputs for run in chosen))
        for run in runs:
            if wanted.intersection(run.outputs):
                chosen.append(run)
                wanted = wanted.difference(run.outputs)
        return chosen

    def _job(self, name: str, reports: Sequence[Report]) -> Job:
        first, scan = reports[0], self._scans.get(name, Scan())
        job = ScannedJob(name, scan.path, files=scan.files, task=first.task)
        if first.origin is not Origin.LISTENER and not first.scan:
            return Job(job, stated=self._all_stated(name, ()))
        # Map indexes and other days' runs erase nothing of each other's.
        scripts = (
            replace(script, conditional=script.conditional or report is not first, succeeded=None)
            for report in reports
            for script in report.scripts
        )
        problems = [Problem(0, message) for report in reports for message in report.problems]
        job = replace(
            job,
            scripts=tuple(scripts),
            problems=(*(first.scan.problems if first.scan else ()), *problems),
            opaque=any(report.opaque for report in reports),
            unknown_commands=first.unknown_commands,
            inlets=tuple(dataset.name for dataset in first.inputs),
            outlets=tuple(dataset.name for dataset in first.outputs if dataset.flows is None),
        )
        is_unsaid = job.opaque or any(dataset.flows is not None for dataset in first.outputs)
        targets = self._targets.get(name, set()) if is_unsaid else ()
        return Job(job, first.host, tuple(self._stated(name, targets, targets)))

    def _all_stated(self, name: str, parsed: Collection[str]) -> tuple[Read | Written, ...]:
        selected = self._selecting.get(name, {}).values()
        return (*self._stated(name, self._targets.get(name, ()), parsed), *selected)

    def _stated(
        self, name: str, targets: Iterable[str], parsed: Collection[str]
    ) -> Iterator[Read | Written]:
        """The job's scripts will say again what our analysis found for the ``parsed`` tables."""
        now = When.now()
        for table in sorted(targets):
            edges = [e for e in self._store.history(table) if e.job == name and e.visible(now)]
            unsaid = [e for e in edges if e.evidence is not Evidence.RUN or table not in parsed]
            yield from _as_effects(table, unsaid)


def _is_as_it_ran(job: ScannedJob, reports: Sequence[Report]) -> bool:
    """As far as can be told: the engine has said nothing of a gap that is newer than the run."""
    commands = {name for report in reports for name in report.unknown_commands}
    faults = {fault_of(Problem(0, message)) for report in reports for message in report.problems}
    return (
        bool(job.scripts) == any(report.scripts for report in reports)
        and commands.issuperset(job.unknown_commands)
        and faults.issuperset(map(fault_of, job.problems))
    )


def _as_effects(table: str, edges: Sequence[Edge]) -> Iterator[Read | Written]:
    if not edges:
        return
    read: dict[str, set[str]] = defaultdict(set)
    for edge in edges:
        read[edge.source.table].add(edge.source.column)
    yield from (Read(name, True, tuple(sorted(used - {""}))) for name, used in read.items())
    links = tuple(Link(e.source, e.target.column, e.kind, e.evidence, e.expression) for e in edges)
    columns = tuple(dict.fromkeys(link.column for link in links if link.column))
    yield Written(table, True, Lineage(links, columns_complete=bool(columns)), columns)
