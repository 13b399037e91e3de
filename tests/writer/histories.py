"""Long random histories, in which jobs mostly do today what they did yesterday."""

import os
import random
from contextlib import closing, contextmanager

import pytest

from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.writer.pruning.horizons import Horizons
from airflow_ctrip_lineage.writer.pruning.pruner import prune
from airflow_ctrip_lineage.writer.schemas.catalog import Catalog, CatalogView
from tests.warehouse import Warehouse, dataset, day, engine, scanned, task
from tests.writer.queries import query
from tests.writer.test_order import TABLES, named, statement

RETENTION, HISTORY = 9, 3
SHORT_LIVES = {"retention_days": str(RETENTION), "adhoc_ttl_days": "2"}


def seeds(quick, in_all):
    """The rest run with the slow tests. Set `LINEAGE_TEST_SEEDS` for more than `in_all`."""
    rest = range(quick, int(os.environ.get("LINEAGE_TEST_SEEDS", in_all)))
    slow = (pytest.mark.servers, pytest.mark.once)
    return [*range(quick), *(pytest.param(seed, marks=slow) for seed in rest)]


@contextmanager
def on_sqlite(path, **options):
    with closing(open_store(f"sqlite:///{path}")) as store:
        yield Warehouse(store, **options)


def pruned(warehouse, today, history=HISTORY, retention=RETENTION, **options):
    horizons = Horizons(day(today - history), day(today - retention))
    return prune(warehouse.store, warehouse.rules, horizons, **options)


def daily_events(rng: random.Random, days, renames=True):
    """For each day, its events."""

    def sql():
        t, s = rng.sample(TABLES, 2)
        dated = f"INSERT INTO {t} SELECT a, concat(b, 'TODAY') AS b FROM {s}"
        broken = f"INSERT INTO {t} SELECT a FROM {s}; INSERT INTO {t} SELECT ((("
        text = rng.choice([dated, broken, *(statement(rng) for _ in range(4))])
        return text if renames or "RENAME" not in text else sql()

    jobs = {f"j{number}": sql() for number in range(4)}
    for today in range(days):
        events = []
        if rng.random() < 0.15:
            jobs[rng.choice(sorted(jobs))] = rng.choice([sql(), sql(), None])
        for job, text in jobs.items():
            if text and rng.random() < 0.9:
                events += _run(rng, job, today, text.replace("TODAY", f"2025-{today}"), sql)
        at, kind = today + rng.randrange(10) / 10, rng.random()
        if kind < 0.1:
            events.append(task("once", at, sql()))
        elif kind < 0.2:
            events.append(
                scanned(f"/{rng.randrange(2)}.sql", at, sql(), [f"dw.{rng.choice(TABLES)}"])
            )
        elif kind < 0.3:
            events.append(engine("spark", at, [named(rng)], [named(rng)]))
        elif kind < 0.6:
            output = dataset(f"dw.{rng.choice(TABLES[:2])}", columns={"a": ["dw.t4.b"]})
            events.append(engine("query", at, ["dw.t4"], [output], adhoc=True))
        yield events


def _run(rng, job, today, text, other_sql):
    at, run, kind = today + rng.randrange(1, 9) / 10, f"r{today}", rng.random()
    events = [task(job, at - 0.05, state="START", run=run)] if kind < 0.3 else []
    events.append(task(job, at, text, run=run, state="FAIL" if kind > 0.9 else "COMPLETE"))
    if 0.5 < kind < 0.65 and "RENAME" not in text:  # its engine reports too, and knows of more
        of = {"of": f"default/dag/{job}/{run}/-1/1"}
        events.append(query(at - 0.04, "CREATE TABLE tmp AS SELECT a FROM t4", **of))
        events.append(query(at - 0.03, "INSERT INTO t0 SELECT a FROM tmp", **of))
        events += [query(at - 0.02, "DROP TABLE tmp", **of), query(at - 0.01, text, **of)]
    elif kind > 0.95:
        events.append(task(job, at + 1.2, text, run=run, attempt=2))
    elif 0.3 < kind < 0.35:
        events.append(task(job, at + rng.choice([0.01, 1.5]), other_sql(), run=run, index=1))
    return events


def answers(warehouse, today, retention=RETENTION):
    """What users can ask about the time since `retention` days before `today`."""
    store, tables = warehouse.store, [f"dw.{table}" for table in TABLES]
    tables = sorted({*tables, *warehouse.tables()})
    edges = [edge for table in tables for edge in store.history(table)]
    catalog, since = CatalogView(Catalog(store)), day(today - retention)
    active = {run.job for _, run in shelves.RUNS.items(store) if run.time >= since}
    return {
        "edges": {
            edge._replace(opened=opened)
            for edge in edges
            if edge.ended > (opened := max(since, edge.opened))
        },
        "data": {(e.source, e.target, e.job, e.kind) for e in edges if e.holds_data},
        "schemas": {table: catalog.schema(table) for table in tables if catalog.schema(table)},
        "problems": [(job, problem) for job, problem in warehouse.problems() if job in active],
        "used": {use.table for _, use in shelves.ACCESSES.items(store) if use.time >= since},
    }
