"""What earlier versions stored gives the same answers, and what later ones stored is left alone."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from airflow_ctrip_lineage.insights.names import search_jobs
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.janusgraph import pages
from airflow_ctrip_lineage.store.janusgraph.vertices import id_prefix
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Changes, StoreError
from airflow_ctrip_lineage.store.sql.databases import Postgres
from airflow_ctrip_lineage.store.sql.tables import REVISION, VERSION_TABLE
from airflow_ctrip_lineage.store.sql.upgrade import upgrade
from airflow_ctrip_lineage.transport.spool import Spool
from airflow_ctrip_lineage.writer import rules, writer
from tests.adoption.stored.freeze import FOLDER, OF_THIS_VERSION, at_its_time, freeze
from tests.adoption.stored.graph import GRAPHS, OF_THIS_FORMAT, header_of, restore_graph
from tests.stores import sql_only
from tests.warehouse import Warehouse, task

STORE = "AIRFLOW__CTRIP_LINEAGE__STORE"
KEPT = sorted(path.parent for path in FOLDER.glob("*/answers.json"))
SHELVES = {s.name: s for s in vars(shelves).values() if isinstance(s, shelves.Shelf)}
LOAD = task("load", 1, "INSERT INTO t SELECT a FROM s")


@pytest.fixture(params=KEPT, ids=lambda folder: folder.name)
def kept(request):
    with at_its_time(request.param):
        yield request.param


@pytest.fixture
def url(home, store_url, monkeypatch):
    monkeypatch.setenv(STORE, store_url)
    return store_url


def restore(kept, url):
    is_sqlite = url.startswith("sqlite")
    with closing(sqlite3.connect(url[10:] if is_sqlite else ":memory:")) as dump:
        dump.executescript((kept / "sqlite.sql").read_text("utf-8"))
        if not is_sqlite:
            copy_to_postgres(dump, Postgres(url))


def copy_to_postgres(dump, database):
    """The same rows, in the tables that the migrations up to that revision make there."""
    upgrade(database, *dump.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchone())
    with database.writing() as connection:
        metadata = sa.MetaData()
        metadata.reflect(connection, only=lambda name, _: name != VERSION_TABLE)
        for table in metadata.sorted_tables:
            columns = [column.name for column in table.c if column.autoincrement is not True]
            rows = dump.execute(f"SELECT {', '.join(columns)} FROM {table.name}")
            connection.execute(table.insert(), [dict(zip(columns, r, strict=True)) for r in rows])
    database.engine.dispose()


def as_far_as(expected, found):
    """JSON may gain keys."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: as_far_as(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(as_far_as, expected, found))
    return found


def assert_whole_and_usable(kept, cli, home, url):
    for one in json.loads((kept / "answers.json").read_bytes())["answers"]:
        found = cli(*one["question"], "--format", "json").json
        assert as_far_as(one["answer"], found) == one["answer"], one["question"]
    with closing(open_store(url)) as store:
        for name in store.shelves():
            list(SHELVES[name].items(store))  # raises for a record that it cannot read
        assert search_jobs(store, "revenue", 9) == ["dws.revenue"]

    shutil.copytree(kept / "spool", home / "ctrip_lineage/spool", dirs_exist_ok=True)
    assert cli("write", "--format", "json").json["dead_letters"] == 0
    assert cli("prune").code == 0
    nodes = cli("upstream", "dw.top.total", "--format", "json").json["nodes"]
    names = ["dw.booking.amount", "dw.revenue.total", "ods.stay.nights", "ods.stay.price"]
    assert sorted(node["name"] for node in nodes) == names


def test_this_version_is_kept():
    assert OF_THIS_VERSION in KEPT, "run `python -m tests.adoption.stored.freeze`"
    assert OF_THIS_FORMAT.exists(), "run `python -m tests.adoption.stored.graph`"
    with pytest.raises(FileExistsError):
        freeze(OF_THIS_VERSION)


@pytest.mark.servers
@pytest.mark.once
def test_the_next_version_can_be_kept(cli, home):
    freeze(home / "next")
    assert len(json.loads((home / "next/answers.json").read_bytes())["answers"]) > 10


@pytest.mark.servers
@sql_only
def test_a_kept_store(kept, url, cli, home, doctor):
    restore(kept, url)
    is_older = not kept.name.endswith(REVISION)
    assert doctor("schema").troubles == ({"schema": "warning"} if is_older else {})
    assert_whole_and_usable(kept, cli, home, url)


@pytest.mark.servers
@pytest.mark.once
def test_a_kept_export(kept, url, cli, home):
    assert cli("import", kept / "export.jsonl").code == 0
    assert_whole_and_usable(kept, cli, home, url)


@pytest.mark.servers
@pytest.mark.once
@pytest.mark.parametrize("file", sorted(GRAPHS.glob("*.jsonl")), ids=lambda file: file.stem)
def test_a_kept_graph(file, new_graph_namespace, cli, home, monkeypatch):
    header = header_of(file)
    assert id_prefix(header["namespace"]) == header["prefix"]
    monkeypatch.setenv(STORE, url := new_graph_namespace())
    restore_graph(file, url)
    with at_its_time(kept := FOLDER / header["answers"]):
        assert_whole_and_usable(kept, cli, home, url)


class TestFromANewerVersion:
    COMMANDS = ("status", "init-store", "prune", "upstream dw.t", "tag set dw.t.a pii")

    def assert_refused(self, cli, home):
        spool = Spool(home / "ctrip_lineage/spool")
        spool.add(json.dumps(LOAD).encode())
        for command in (*self.COMMANDS, "write --timeout 0"):
            code, out, err = cli(*command.split())
            assert (code, out) == (2, ""), command
            assert "from a newer version" in err
        assert len(spool.waiting()) == 1

    @sql_only
    def test_a_sql_store(self, url, store, cli, home):
        Warehouse(store).feed(LOAD)
        before = Warehouse(store).snapshot()
        with store._database.writing() as connection:
            connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
        self.assert_refused(cli, home)
        with pytest.raises(StoreError, match="from a newer version"):  # a writer that was running
            Warehouse(store).feed(task("later", 2))
        assert Warehouse(store).snapshot() == before

    @pytest.mark.servers
    @pytest.mark.once
    def test_a_graph(self, new_graph_namespace, ingest, cli, home, monkeypatch):
        monkeypatch.setenv(STORE, url := new_graph_namespace())
        ingest(LOAD)
        with closing(open_store(url)) as store:
            before = Warehouse(store).snapshot()
            with monkeypatch.context() as older:
                older.setattr(pages, "FORMAT", pages.FORMAT - 1)
                older.setenv("AIRFLOW__CTRIP_LINEAGE__ADHOC_TTL_DAYS", "3")
                self.assert_refused(cli, home)
            assert Warehouse(store).snapshot() == before
        assert cli("init-store", "--format", "json").json["changes"] == []

    def test_an_export(self, cli, write):
        header, rest = (OF_THIS_VERSION / "export.jsonl").read_text().split("\n", 1)
        newer = json.dumps(json.loads(header) | {"version": 9999})
        code, _, err = cli("import", write("newer.jsonl", f"{newer}\n{rest}"))
        assert (code, "upgrade airflow-ctrip-lineage" in err) == (2, True)
        assert cli("status", "--format", "json").json["events"] == 0

    @sql_only
    def test_runs_that_it_resolved(self, store, monkeypatch):
        with monkeypatch.context() as newer:
            for module in (rules, writer):
                newer.setattr(module, "RESOLUTION_VERSION", 9999)
            Warehouse(store).feed(LOAD)
        before = Warehouse(store).snapshot()
        with pytest.raises(StoreError, match="from a newer version"):
            Warehouse(store).feed()
        assert Warehouse(store).snapshot() == before

    @sql_only
    def test_a_record(self, url, store, cli):
        Warehouse(store).feed(LOAD)
        (run,) = store.shelved(shelves.RUNS.name)
        (use, *_) = store.shelved(shelves.ACCESSES.name)
        newer = [one._replace(body=one.body.replace("success", "paused")) for one in (run, use)]
        store.apply(Changes(put=newer))
        code, _, err = cli("show", use.key.subject)
        assert (code, "from a newer version" in err) == (2, True)
