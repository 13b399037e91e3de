"""The graph after an edit, a deletion or a real run."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from airflow_ctrip_lineage.events.scan import ScannedJob, scan_event
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.lineage import Problem
from airflow_ctrip_lineage.model.report import Script, Task
from airflow_ctrip_lineage.store.opening import open_store
from tests.cli.samples import datax_job, hive, load
from tests.warehouse import task


@pytest.fixture
def shown(cli):
    return lambda table: cli("show", table, "--format", "json").json


@pytest.fixture
def run(ingest):
    def run_now(job, sql):
        ingest(task(job, 1, sql) | {"eventTime": moments.format_moment(moments.now())})

    return run_now


def test_an_edit_counts_even_beside_a_problem_that_was_always_there(scan, sources, write):
    for target, source in [("dw.t", "ods.old"), ("dw.t", "ods.new"), ("dw.t_v2", "ods.new")]:
        write("jobs/job.sh", hive(load(target, source)) + "hive -f /nowhere/other.sql")
        assert len(scan("jobs")["problems"]) == 1
        assert list(sources(target)) == [source]
    assert sources("dw.t") == {}


@pytest.mark.parametrize(
    ("name", "content", "broken"),
    [
        ("job.json", datax_job(), datax_job()[:-40]),
        ("job.sh", hive(load("ods.orders", "ods.s")), b"\0\0\0\0" * 9),
        ("job.sh", hive(load("ods.orders", "ods.s")), 'sql="\nhive -e "$sql"'),
    ],
    ids=["datax", "binary", "shell"],
)
def test_a_broken_file_keeps_its_edges_until_it_is_deleted(
    cli, scan, sources, write, name, content, broken
):
    path = write(f"jobs/{name}", content)
    scan("jobs")
    before = sources("ods.orders")
    write(f"jobs/{name}", broken)
    for _ in range(2):
        assert scan("jobs")["problems"]
        assert sources("ods.orders") == before != {}
    path.unlink()
    assert scan("jobs")["removed"] == [f"file:{path}"]
    assert (sources("ods.orders"), cli("status").code) == ({}, 0)
    assert scan("jobs")["removed"] == []


def test_an_included_file_is_edited_deleted_and_left_alone(scan, sources, write):
    script = write("jobs/job.sh", "hive -f t.sql")
    for source in ("ods.old", "ods.new"):
        included = write("jobs/t.sql", load("dw.t", source))
        scan("jobs")
        assert sources("dw.t") == {source: ["job.sh"]}
    included.unlink()
    assert len(scan("jobs")["problems"]) == 1
    assert sources("dw.t") == {}
    write("jobs/t.sql", load("dw.t", "ods.new"))
    scan("jobs")
    script.unlink()
    scan("jobs")
    assert sources("dw.t") == {"ods.new": ["t.sql"]}


def test_only_the_scanned_folder_loses_jobs(scan, sources, write):
    paths = [write(f"{name}/job.sql", load(f"dw.{name}", "ods.s")) for name in ("jobs", "jobs2")]
    scan("jobs", "jobs2")
    for path in paths:
        path.unlink()
    scan("jobs")
    assert (sources("dw.jobs"), list(sources("dw.jobs2"))) == ({}, ["ods.s"])


def test_a_file_is_deleted_from_a_linked_folder(scan, sources, write, home):
    file = write("common/a.sql", load("dw.a", "ods.s"))
    write("jobs/b.sql", load("dw.b", "ods.s"))
    (home / "jobs/shared").symlink_to("../common")
    assert scan("jobs")["outputs"] == ["dw.a", "dw.b"]
    file.unlink()
    assert (scan("jobs")["removed"], sources("dw.a")) == ([f"file:{file}"], {})


@pytest.mark.parametrize("root", ["sync", "sync/current", "sync/current/etl"])
def test_a_link_moves_to_a_new_revision(scan, sources, write, home, root):
    write(".one/etl/a.sql", load("dw.a", "ods.old"))
    write(".one/etl/b.sql", load("dw.b", "ods.old"))
    write(".two/etl/a.sql", load("dw.a", "ods.new"))
    (home / "sync").mkdir()
    for revision in (".one", ".two"):
        (home / "sync/current").unlink(missing_ok=True)
        (home / "sync/current").symlink_to(home / revision)
        scan(root)
    assert (list(sources("dw.a")), sources("dw.b")) == (["ods.new"], {})


def test_a_pipe_is_refused_since_no_later_scan_could_take_it_back(cli, home):
    os.mkfifo(home / "pipe")
    result = cli("scan", "pipe")
    assert (result.code, "a pipe" in result.err) == (2, True)


def test_a_deleted_reader_is_no_longer_a_consumer(scan, shown, write):
    write("jobs/load.sql", load("dw.t", "ods.s"))
    check = write("jobs/check.sql", "SELECT count(*) FROM dw.t")
    scan("jobs")
    assert len(shown("dw.t")["consumers"]) == 1
    check.unlink()
    scan("jobs")
    assert shown("dw.t")["consumers"] == []


class TestDeletedDdl:
    @pytest.fixture
    def ddl(self, write):
        write("jobs/load.sql", load("dw.t", "ods.s"))
        return write("jobs/ddl.sql", "CREATE TABLE dw.t (a int) LOCATION '/data/t'")

    @pytest.mark.parametrize("deleted", [True, False])
    def test_its_schema_stops_applying(self, scan, shown, sources, ddl, deleted):
        scan("jobs")
        assert list(sources("dw.t.a")) == ["ods.s.x"]
        ddl.write_text("CREATE TABLE dw.other (a int)")
        if deleted:
            ddl.unlink()
        assert scan("jobs")["missing_schemas"][0]["tables"] == ["dw.t", "ods.s"]
        assert (shown("dw.t")["schema_known"], shown("dw.t")["location"]) == (False, None)
        assert (sources("dw.t.a"), list(sources("dw.t.x"))) == ({}, ["ods.s.x"])

    def test_it_uncovers_what_another_file_or_a_run_defined(self, scan, run, sources, write, ddl):
        run("create", "CREATE TABLE dw.t (by_run int)")
        other = write("other/ddl.sql", "CREATE TABLE dw.t (by_file int)")
        scan("other")
        scan("jobs")
        ddl.unlink()
        scan("jobs")
        assert list(sources("dw.t.by_file")) == ["ods.s.x"]
        other.unlink()
        scan("other", "jobs")
        assert (sources("dw.t.by_file"), list(sources("dw.t.by_run"))) == ({}, ["ods.s.x"])


def test_a_run_takes_over_from_the_script_that_it_ran(scan, run, sources, write):
    daily, monthly = hive(load("dw.d", "ods.old")), hive(load("dw.m", "dw.d"))
    write("jobs/job.sh", f"if [ $1 = day ]; then {daily}else {monthly}fi")
    scan("jobs")
    run("daily", load("dw.d", "ods.new"))
    for _ in range(2):
        assert list(sources("dw.d")) == ["ods.new"]
        assert sources("dw.m") == {"dw.d": ["job.sh"]}
        scan("jobs")


def test_nightly_scans_and_pruning_leave_a_store_of_one_size(cli, scan, write, home, monkeypatch):
    write("jobs/ddl.hql", "CREATE TABLE ods.s (a int) LOCATION 'hdfs://nn/s'")
    write("jobs/load.hql", "INSERT INTO dw.t SELECT * FROM ods.s")
    monkeypatch.setenv("AIRFLOW__CTRIP_LINEAGE__HISTORY_DAYS", "1")
    sizes, start = [], moments.parse_moment("2026-01-01T12:00:00Z")
    for night in range(5):
        monkeypatch.setattr(moments, "now", lambda night=night: start + 2 * night * moments.DAY)
        scan("jobs")
        assert cli("prune").code == 0
        with closing(open_store(f"sqlite:///{home}/ctrip_lineage/lineage.db")) as store:
            sizes.append((sum(map(store.count, store.shelves())), len(store.history("dw.t"))))
    assert sizes[2] == sizes[3] == sizes[4]
    assert sizes[0][1] == sizes[4][1] == 2


def test_a_scans_facets_follow_their_schema():
    schema = json.loads((Path(__file__).parents[2] / "docs/facets.schema.json").read_text())
    job = ScannedJob(
        "a.b",
        "/a.py",
        (Script("SELECT 1", dialect="hive", line=2),),
        (Problem(1, "unclear"),),
        ("/b.sql",),
        opaque=True,
        task=Task("a", "b", operator="BashOperator"),
    )
    details = {"retracted": ["dw.t"], "withdrawn": [("dw.t", "schema")]}
    event = json.loads(scan_event(job, "default", 1, doubtful=True, gone=True, **details))
    Draft202012Validator(schema).validate(event["run"]["facets"] | event["job"]["facets"])
