"""Pruning removes much, and changes no answer."""

import json
import random
from contextlib import suppress

import pytest

from airflow_ctrip_lineage.events import facets
from airflow_ctrip_lineage.events.task_events import dag_event
from airflow_ctrip_lineage.model.facts import SourceFailure
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Changes, StoreError
from airflow_ctrip_lineage.writer.pruning import pruner
from airflow_ctrip_lineage.writer.writer import writing
from tests.fixed_days import on_fixed_days
from tests.warehouse import Warehouse, dataset, day, engine, scanned, task
from tests.writer.histories import SHORT_LIVES, answers, daily_events, on_sqlite, pruned, seeds
from tests.writer.test_order import Interrupted

pytestmark = on_fixed_days

LOAD = "INSERT INTO t SELECT x FROM s"


@pytest.fixture
def local(tmp_path):
    with on_sqlite(tmp_path / "local.db", **SHORT_LIVES) as warehouse:
        yield warehouse


def days_of_runs(warehouse, job):
    runs = shelves.RUNS.read(warehouse.store, [job])[job]
    return [round((run.time - day(0)) / (day(1) - day(0)), 2) for run in runs]


def everything(store):
    return {shelf: found for shelf in store.shelves() if (found := list(store.shelved(shelf)))}


def surviving(warehouse, events):
    run_ids = {run_id for run_id, _ in shelves.REPORTS.items(warehouse.store)}
    return [event for event in events if event["run"]["runId"] in run_ids]


def old_facts(warehouse, before):
    of_runs = (shelves.TABLE_FACTS, shelves.CATALOG)
    return [r for s in of_runs for r in warehouse.store.shelved(s.name) if r.key.time < before]


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_a_store_pruned_at_random_times_answers_like_its_twin(local, tmp_path, monkeypatch, seed):
    rng, sent, waiting, comparable, removed = random.Random(seed), [], [], True, 0
    monkeypatch.setattr(pruner, "RUNS_PER_STEP", rng.choice([7, 200]))
    with on_sqlite(tmp_path / "twin.db", **SHORT_LIVES) as twin:
        for today, events in enumerate(daily_events(rng, 25, renames=seed % 2)):
            waiting += events
            if rng.random() < 0.7 and today < 24:
                continue
            horizon = shelves.upkeep_of(local.store).runs_since
            settled = old_facts(twin, horizon)
            local.feed(*waiting)
            twin.feed(*waiting)
            sent, waiting = sent + waiting, []
            # A late schema can give a meaning to a statement that had none, and that is gone.
            comparable = comparable and old_facts(twin, horizon) == settled
            expected = answers(twin if comparable else local, today)
            assert answers(local, today) == expected

            forecast = pruned(local, today, dry_run=True)
            assert pruned(local, today) == forecast
            assert answers(local, today) == expected
            removed += forecast.records["run"]
    assert removed > 5
    assert not pruned(local, 24).records

    with on_sqlite(tmp_path / "fresh.db", **SHORT_LIVES) as fresh:
        fresh.feed(*surviving(local, sent))
        assert local.snapshot() | {"upkeep": []} == fresh.snapshot()


@pytest.mark.parametrize("seed", seeds(1, 5))
def test_pruning_may_be_cut_short_anywhere_while_events_keep_coming(local, tmp_path, seed):
    rng = random.Random(seed)
    days = list(daily_events(rng, 14))
    local.feed(*(event for events in days for event in events))
    with on_sqlite(tmp_path / "twin.db", **SHORT_LIVES) as twin:
        twin.feed(*(event for events in days for event in events))
        for number, changes in enumerate([1, 2, *rng.sample(range(3, 250), 5)]):
            with suppress(StoreError):
                pruned(Warehouse(Interrupted(local.store, changes), **SHORT_LIVES), 8 + number)
            assert answers(local, 14)["edges"] == answers(twin, 14)["edges"]
            if number % 2:
                event = task("new", 14 + number / 10, "INSERT INTO t0 (a) SELECT 1")
                local.feed(event)
                twin.feed(event)
                days.append([event])
        pruned(local, 14)
        assert answers(local, 14) == answers(twin, 14)
    with on_sqlite(tmp_path / "fresh.db", **SHORT_LIVES) as fresh:
        fresh.feed(*surviving(local, [event for events in days for event in events]))
        assert local.snapshot() | {"upkeep": []} == fresh.snapshot()
        assert set(local.store.shelved("lineage")) <= set(fresh.store.shelved("lineage"))


def nightly(today):
    """The ways in which warehouses rewrite a table, each task with a report of its own."""
    dated = f"SELECT x, concat(y, '2025-{today}') AS y FROM s"
    steps = {
        "append": f"INSERT INTO appended {dated}",
        "overwrite": f"INSERT OVERWRITE TABLE overwritten {dated}",
        "drop": "DROP TABLE IF EXISTS rebuilt",
        "rebuild": f"CREATE TABLE rebuilt AS {dated}",
        "stage": "CREATE TABLE fresh LIKE live",
        "fill": f"INSERT INTO fresh {dated}",
        "retire": "DROP TABLE live",
        "swap": "ALTER TABLE fresh RENAME TO live",
        "read": "SELECT x FROM live",
    }
    events = [task(job, today + n / 20, sql) for n, (job, sql) in enumerate(steps.items(), 1)]
    return [*events, scanned("/v.sql", today, "CREATE VIEW v AS SELECT x FROM s")]


def test_with_unchanged_reruns_the_store_stops_growing(tmp_path):
    sizes = []
    with on_sqlite(tmp_path / "lineage.db") as warehouse:
        warehouse.feed(task("ddl", -1, "CREATE TABLE live (x int, y string)"))
        for today in range(3, 19, 3):
            warehouse.feed(*(event for back in (2, 1, 0) for event in nightly(today - back)))
            pruned(warehouse, today, history=2, retention=4)
            counts = {s: warehouse.store.count(s) for s in warehouse.store.shelves()}
            del counts["count"]  # one for each table and period, so it depends on the date
            sizes.append(counts | {"edges": sum(map(len, warehouse.snapshot()["edges"].values()))})
        assert warehouse.columns("dw.live") == ["x <- dw.s.x", "y <- dw.s.y"]
    assert sizes[-3] == sizes[-2] == sizes[-1]


@pytest.mark.parametrize("history", [1, 4])
def test_no_run_is_kept_for_each_retention_period_that_has_passed(tmp_path, history):
    output = dataset("dw.tmp", columns={"a": ["dw.s.x"]})
    sizes, openings = [], set()
    with on_sqlite(tmp_path / "lineage.db", retention_days="4", adhoc_ttl_days="2") as warehouse:
        for today in range(1, 25):
            query = engine("query", today, ["dw.s"], [output], adhoc=True)
            warehouse.feed(task("load", today, LOAD), query)
            pruned(warehouse, today, history=history, retention=4)
            sizes.append(warehouse.store.count("run"))
            openings.add(min(edge.opened for edge in warehouse.store.history("dw.t")))
            assert warehouse.columns("dw.t", at=max(1, today - 4)) == ["x <- dw.s.x"]
            assert warehouse.columns("dw.tmp", at=max(1, today - 4)) == ["a <- dw.s.x"]
    assert max(sizes[12:]) <= max(sizes[:12])
    # The edges are written anew once in a retention period, and not every night.
    assert len(openings) <= 24 // 4


def test_ended_edges_their_runs_and_their_tables_go(store):
    warehouse = Warehouse(store, retention_days="4", adhoc_ttl_days="1")
    output = dataset("dw.tmp", columns={"a": ["dw.s.x"]})
    warehouse.feed(
        task("retired", 1, "INSERT INTO old SELECT x FROM older; INSERT INTO old SELECT ((("),
        engine("query", 1, ["dw.s"], [output], adhoc=True),
        task("dropper", 2, "DROP TABLE old; DROP TABLE tmp"),
        *(task("load", at, LOAD) for at in range(17, 21)),
    )
    before = everything(store)
    forecast = pruned(warehouse, 20, history=0.5, retention=4, dry_run=True)
    assert everything(store) == before

    assert pruned(warehouse, 20, history=0.5, retention=4) == forecast
    assert (forecast.records["run"], forecast.edges, forecast.tables) == (4, 4, 3)
    assert (warehouse.tables(), warehouse.problems()) == (["dw.s", "dw.t"], [])
    assert days_of_runs(warehouse, "dag.load") == [17, 19, 20]
    assert store.count(shelves.LINEAGES.name) == 1
    assert warehouse.columns("dw.t", at=18.5) == ["x <- dw.s.x"]


def test_what_the_design_exempts_outlives_retention(local):
    local.feed(
        task("ddl", 0, "CREATE TABLE s (x int, y int) LOCATION '/data/s'"),
        task("ddl", 1, "ALTER TABLE s ADD COLUMNS (z int)"),
        task("view", 1, "CREATE VIEW v AS SELECT y FROM s"),
        scanned("/file.sql", 2, "INSERT INTO from_file SELECT z FROM s"),
        task("lost", 1, "INSERT INTO first SELECT lost FROM elsewhere"),
        task("fill", 2, "INSERT OVERWRITE TABLE first SELECT x FROM s"),
        task("move", 3, "ALTER TABLE first RENAME TO second"),
        task("move", 4, "ALTER TABLE second RENAME TO third"),
    )
    pruned(local, 100)
    assert days_of_runs(local, "dag.lost") == []
    assert local.data_from("dw.third") == ["dw.s.x"]
    assert local.columns("dw.v", at=100) == ["y <- dw.s.y"]
    assert local.columns("dw.from_file", at=100) == ["z <- dw.s.z"]
    local.feed(
        task("star", 101, "INSERT INTO copy SELECT * FROM s"),
        engine("spark", 101, [dataset("/data/s/dt=1", "hdfs://nn:8020")], ["dw.by_path"]),
    )
    assert local.columns("dw.copy", at=101) == ["x <- dw.s.x", "y <- dw.s.y", "z <- dw.s.z"]
    assert local.inputs("dw.by_path", at=101) == ["dw.s"]


def test_a_jobs_last_success_and_a_tables_last_use_stay_for_the_retention(local):
    local.feed(
        *(task("report", at, "SELECT x FROM s; SELECT (((") for at in (1, 2, 3)),
        *(task("report", at, "SELECT 1", state="FAIL") for at in (4, 5)),
        task("other", 1.5, "SELECT x FROM rare"),
        task("other", 8, "SELECT 1"),
    )
    pruned(local, 10)
    assert days_of_runs(local, "dag.report") == [3, 5]
    assert (local.tables(), len(local.problems())) == (["dw.rare", "dw.s"], 1)
    pruned(local, 20)
    assert everything(local.store).keys() == {"mark", "upkeep"}


def test_a_replayed_event_revives_nothing_and_is_not_lost_silently(local):
    events = [task("load", 1, LOAD), task("drop", 2, "DROP TABLE t")]
    events.append(task("view", 1, "CREATE VIEW v AS SELECT x FROM s"))
    local.feed(*events)
    pruned(local, 15)
    before = local.snapshot()

    local.send(events[0], events[2])
    ((_, letter),) = shelves.DEAD_LETTERS.items(local.store)
    assert (letter.source, "have been pruned" in letter.reason) == ("dag.load", True)
    assert local.snapshot()["edges"] == before["edges"]
    with writing(local.store, local.rules, 0) as writer:
        writer.replay_dead_letters()
    assert not pruned(local, 15).records
    assert (local.store.count("dead_letter"), local.store.history("dw.t")) == (1, [])

    with writing(local.store, local.rules, 0) as writer:
        writer.discard_dead_letters([letter.id])
    pruned(local, 15)
    assert local.snapshot() == before


def test_old_events_are_welcome_until_a_run_has_been_removed(local):
    local.feed(task("new", 15, "SELECT 1"))
    pruned(local, 15)
    local.feed(task("load", 1, LOAD))
    assert local.data_from("dw.t") == ["dw.s.x"]


def test_a_late_schema_and_a_new_mapping_apply_to_what_was_kept(local):
    sql = {"text": "INSERT INTO hive.dw.t SELECT x FROM crm.shop.s", "dialect": "trino"}
    local.feed(*(task("load", at, sql) for at in range(4)))
    assert pruned(local, 50).records["run"] == 3
    local.feed(engine("spark", 50, [dataset("dw.t", schema=["real_name"])]))
    mapping = json.dumps({"catalogs": {"crm": "mysql://crm-db:3306"}})
    Warehouse(local.store, name_mapping=mapping, **SHORT_LIVES).feed()
    (edge,) = (e for e in local.store.history("dw.t") if e.holds_data and e.target.column)
    assert (str(edge.source), edge.target.column) == ("mysql://crm-db:3306/shop.s.x", "real_name")


def under_structure(digest, event):
    event["run"]["facets"][facets.TASK]["dagDigest"] = digest
    return event


def structure(digest):
    return dag_event("default", digest, {"dagId": "dag", "tasks": []})


def test_a_dag_structure_goes_with_the_last_run_that_names_it(local):
    local.feed(*map(structure, ["old", "current", "not run yet"]))
    named = {1: "old", 2: "current", 3: "current", 20: "current"}
    local.feed(*(under_structure(d, task("read", at, "SELECT 1")) for at, d in named.items()))
    assert pruned(local, 20).records["dag"] == 1
    assert [s.digest for _, s in shelves.DAGS.items(local.store)] == ["current", "not run yet"]


def test_what_the_writer_uses_again_during_the_search_for_unused_records_stays(local, monkeypatch):
    local.feed(structure("d"), under_structure("d", task("load", 1, LOAD)))
    local.feed(task("drop", 2, "DROP TABLE t"))
    in_use = pruner.shared_in_use

    def overtaken(*arguments):
        yield from in_use(*arguments)
        local.feed(under_structure("d", task("load", 20, LOAD)))

    monkeypatch.setattr(pruner, "shared_in_use", overtaken)
    assert pruned(local, 20).records["run"] == 2
    assert [local.store.count(shelf) for shelf in ("lineage", "dag", "spared")] == [1, 1, 0]


def test_lapsed_books_go_and_dead_letters_stay(tmp_path):
    with on_sqlite(tmp_path / "lineage.db", schema_sources="metastore") as warehouse:
        warehouse.send(b"junk")
        books = [
            shelves.ANSWERED.record(day(1), "dw.lapsed", id="metastore"),
            shelves.ANSWERED.record(day(99), "dw.fresh", id="metastore"),
            *(shelves.QUESTIONS.record("dw.t", s, id="dw.t") for s in ("gone", "metastore")),
            shelves.SOURCE_FAILURES.record(SourceFailure("down", 0), "gone"),
        ]
        warehouse.store.apply(Changes(put=books))
        assert pruned(warehouse, 999).records == {"answered": 1, "question": 1, "source_failure": 1}
        left = everything(warehouse.store)
    assert [left[shelf][0].key.subject for shelf in ("answered", "question")] == [
        "dw.fresh",
        "metastore",
    ]
    assert len(left["dead_letter"]) == 1
