"""What each route says of the sample."""

import tracemalloc
from typing import get_args

import pytest

from airflow_ctrip_lineage.insights.browsing.nodes import is_temporary
from airflow_ctrip_lineage.insights.health import newest_dead_letters
from airflow_ctrip_lineage.insights.timeliness.timing import Usual
from airflow_ctrip_lineage.model.anomalies import ANOMALY_KINDS
from airflow_ctrip_lineage.model.facts import DeadLetter
from airflow_ctrip_lineage.model.findings import FINDING_KINDS
from airflow_ctrip_lineage.model.graph import Evidence
from airflow_ctrip_lineage.model.lineage import Kind
from airflow_ctrip_lineage.model.report import State
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.protocol import Changes
from airflow_ctrip_lineage.web import shapes
from airflow_ctrip_lineage.web.routes.tables import Habits
from airflow_ctrip_lineage.web.routes.tasks import FindingKind
from tests.warehouse import engine, scanned, task
from tests.web import sample
from tests.web.browsing import OWN_PAGE, ask, client_of, names, secrets_seen
from tests.web.sample import CONSUMERS, NEW_AMOUNT, SECRETS, date


def down(api, name, **more):
    return ask(api, "tree", name=name, direction="downstream", **more)


def up(api, name, **more):
    return ask(api, "tree", name=name, direction="upstream", **more)


def by_name(answer, key="name"):
    return {item[key]: item for item in answer["items"]}


class TestSearch:
    def test_it_finds_tables_dags_tasks_and_columns(self, api):
        found = ask(api, "search", q="BOOKING")["items"]
        assert [(hit["type"], hit["name"]) for hit in found] == [
            ("table", "dw.booking"),
            ("task", "warehouse.booking"),
        ]
        assert names(ask(api, "search", q="report")) == ["reporting", "reporting.summary"]
        assert names(ask(api, "search", q="orders pho", type="column")) == ["dw.orders.phone"]

    def test_ids_may_hold_dots_and_only_tasks_are_tasks(self, api):
        [hit] = ask(api, "search", q="ping", type="task")["items"]
        assert (hit["dag"], hit["task"]) == ("a.b", "ping")
        assert names(ask(api, "search", q="f.hql", type="task")) == []

    def test_pages_neither_skip_nor_repeat(self, api):
        whole = ask(api, "search", q="o", limit=200)
        pages = [ask(api, "search", q="o", offset=n, limit=7) for n in range(0, 70, 7)]
        assert sorted(name for page in pages for name in names(page)) == sorted(names(whole))
        assert pages[0]["truncated"] and not whole["truncated"]
        assert {hit["type"] for hit in pages[0]["items"]} >= {"table", "task", "column"}

    def test_other_jobs_with_shorter_names_crowd_out_no_task(self, empty):
        others = [engine(f"u.{n}", 1, ["dw.s"], adhoc=True) for n in range(40)]
        empty.feed(*others, task("warehouse.load", 1, "INSERT INTO t SELECT x FROM s"))
        assert names(ask(empty.api, "search", type="task", limit=2)) == [
            "warehouse",
            "warehouse.load",
        ]

    def test_a_slip_gets_suggestions(self, api):
        assert ask(api, "search", q="dw.bokking")["suggestions"][0] == "dw.booking"


class TestTree:
    def test_a_row_says_who_wrote_it_and_whether_it_opens(self, api):
        level = down(api, "dw.booking")
        rows = by_name(level)
        assert list(rows) == ["dw.filed", "dw.summary", "lab.copy", "tmp.stage"]
        assert [name for name, row in rows.items() if row["opens"]] == ["tmp.stage"]
        assert [name for name, row in rows.items() if row["temporary"]] == ["tmp.stage"]
        assert [name for name, row in rows.items() if row["adhoc"]] == ["lab.copy"]
        [edge] = rows["dw.summary"]["edges"]
        assert (edge["dag"], edge["task"], edge["engine"]) == ("reporting", "summary", "hive")
        assert rows["dw.summary"]["last_write"] == f"{date(19)}T02:24:00+00:00"
        assert rows["dw.filed"]["last_write"] is None
        assert rows["dw.filed"]["edges"][0]["type"] == "file"
        assert (level["root"]["name"], level["root"]["opens"]) == ("dw.booking", True)

    def test_a_hidden_temporary_table_is_seen_through(self, api):
        level = down(api, "dw.booking", temporary=False, adhoc=False)
        assert {name: row["via"] for name, row in by_name(level).items()} == {
            "dw.filed": [],
            "dw.summary": [],
            "dw.total": ["tmp.stage"],
        }
        assert (level["total"], level["hidden"]) == (3, {"temporary": 1, "adhoc": 1, "indirect": 0})
        [row] = up(api, "dw.total.amount", temporary=False)["items"]
        assert (row["name"], row["via"]) == ("dw.booking.amount", ["tmp.stage.amount"])

    def test_a_column_has_its_filters_unless_they_are_hidden(self, api):
        rows = by_name(up(api, "dw.booking.amount"))
        assert {name: row["indirect"] for name, row in rows.items()} == {
            "dw.orders.price": False,
            "dw.orders.state": True,
        }
        level = up(api, "dw.booking.amount", indirect=False)
        assert (names(level), level["hidden"]["indirect"]) == (["dw.orders.price"], 1)
        assert names(down(api, "dw.orders.state")) == ["dw.booking"]
        assert not down(api, "dw.orders.state", indirect=False)["root"]["opens"]
        assert names(up(api, "dw.booking")) == ["dw.orders"]

    def test_it_is_paged_after_it_is_filtered(self, api):
        level = down(api, "dw.day", offset=10, limit=5)
        assert (names(level), level["total"]) == (["m.m10", "m.m11"], CONSUMERS)
        level = down(api, "dw.day", q="M1", limit=1)
        assert (names(level), level["total"]) == (["m.m10"], 2)

    def test_a_cycle_opens_again(self, api):
        assert [(r["name"], r["opens"]) for r in up(api, "dw.ping")["items"]] == [("dw.pong", True)]

    def test_as_of_a_past_day(self, api):
        [row] = up(api, "dw.booking.amount", indirect=False, as_of=date(18))["items"]
        assert row["edges"][0]["kind"] == "identity"

    def test_the_work_is_that_of_the_page(self, api, monkeypatch):
        store, subjects = api.app.state.backend.session().store, []
        for method in ("records", "newest_of"):
            real = getattr(store, method)
            spy = lambda *given, real=real: subjects.extend(given[1]) or real(*given)  # noqa: E731
            monkeypatch.setattr(store, method, spy)
        down(api, "dw.day", limit=2)
        assert {name for name in subjects if name.startswith("m.")} == {"m.m00", "m.m01"}

    @pytest.mark.parametrize("table", ["tmp.a", "temp.a", "dw.tmp_a", "dw.a_tmp2", "dw_tmp.a"])
    def test_temporary_names(self, table):
        assert is_temporary(table)

    @pytest.mark.parametrize("table", ["dw.city_temp", "dw.template", "sqlite:///tmp/a.db/main.t"])
    def test_other_names(self, table):
        assert not is_temporary(table)


def test_a_trace_keeps_the_nearest_nodes_and_says_so(api):
    question = {"name": "dw.total", "direction": "upstream"}
    whole, part = ask(api, "trace", **question), ask(api, "trace", **question, limit=2)
    assert [node["name"] for node in whole["nodes"]] == ["tmp.stage", "dw.booking", "dw.orders"]
    assert [edge["source"] for edge in part["edges"]] == ["tmp.stage", "dw.booking"]
    assert (whole["truncated"], part["truncated"]) == (False, True)
    assert ask(api, "trace", **question, depth=1)["truncated"]


def test_badges_have_inherited_tags_and_heat(api):
    found = by_name(ask(api, "badges", name=["dw.total", "dw.booking.id", "dw.booking", "no.such"]))
    assert {name: [tag["tag"] for tag in one["tags"]] for name, one in found.items()} == {
        "dw.total": ["money"],
        "dw.booking.id": [],
        "dw.booking": ["money"],
    }
    assert found["dw.booking"]["reads_30d"] == 3


def test_the_sql_is_that_of_the_last_run_or_of_a_past_one(api):
    question = {"job": "warehouse.booking", "table": "dw.booking"}
    now, before = ask(api, "sql", **question), ask(api, "sql", **question, as_of=date(18))
    assert now["scripts"][0]["text"] == sample.BOOKING.format(ds=date(19), amount=NEW_AMOUNT)
    assert before["scripts"][0]["text"] == sample.BOOKING.format(ds=date(17), amount="price")
    assert ask(api, "sql", job="ann", table="dw.orders")["scripts"] == []


class TestTable:
    def test_its_columns(self, api):
        table = ask(api, "table", name="DW.orders.phone")
        assert (table["name"], table["column"]) == ("dw.orders", "phone")
        assert [(c["name"], c["comment"]) for c in table["columns"]][:2] == [
            ("id", ""),
            ("phone", "手机"),
        ]
        [edge] = ask(api, "column", name="dw.booking.amount")["sources"]
        assert (edge["source"], edge["expression"]) == ("dw.orders.price", NEW_AMOUNT)

    def test_its_jobs(self, api):
        jobs = ask(api, "table/jobs", name="dw.booking", role="consumer", offset=2)
        assert (names(jobs, "job"), jobs["total"]) == (["reporting.summary", "warehouse.stage"], 4)
        jobs = ask(api, "table/jobs", name="dw.booking", role="producer")
        assert names(jobs, "tables") == [["dw.orders"]]
        jobs = ask(api, "table/jobs", name="dw.booking", role="consumer", q="TMP warehouse")
        assert (names(jobs, "job"), jobs["total"]) == (["warehouse.stage"], 1)

    @pytest.mark.parametrize("most_runs", [2000, 6], ids=["all", "more reads than are looked at"])
    def test_its_runs_and_partitions(self, api, monkeypatch, most_runs):
        monkeypatch.setattr("airflow_ctrip_lineage.insights.browsing.runs.MOST_RUNS", most_runs)
        writes = ask(api, "table/runs", name="dw.booking", access="write")
        assert (names(writes, "rows"), writes["truncated"]) == ([119, 118, 117, 116, 115], False)
        reads = ask(api, "table/runs", name="dw.booking", access="read")
        assert (reads["total"], reads["truncated"]) == (3, most_runs == 6)
        partitions = ask(api, "table/partitions", name="dw.booking", limit=2)
        assert names(partitions, "partition") == [f"dt={date(19)}", f"dt={date(18)}"]

    def test_its_loads(self, api):
        loads = ask(api, "table/loads", name="dw.booking")
        assert names(loads, "rows") == [115, 116, 117, 118, 119]
        assert loads["producers"][0]["usually_ready"] == "01:12"

    def test_what_changed(self, api):
        changes = ask(api, "table/changes", name="dw.booking", since=date(17))
        [change] = changes["changed"]
        assert (change["was"], change["expression"]) == ("price", NEW_AMOUNT)
        assert (change["dag"], change["task"]) == ("warehouse", "booking")
        assert changes["added"] == changes["removed"] == []
        first = ask(api, "table/changes", name="dw.booking", since=date(1), until=date(17))
        assert (len(first["added"]), first["changed"]) == (5, [])
        history = ask(api, "table/history", name="dw.booking")
        assert names(history, "changed") == [[change], []]

    def test_its_columns_between_two_dates(self, empty):
        empty.feed(
            task("d.t", 1, "CREATE TABLE dw.t (a INT, b INT, c INT)"),
            task("d.t", 3, "DROP TABLE dw.t; CREATE TABLE dw.t (a BIGINT, c INT, d STRING)"),
        )
        found = ask(empty.api, "table/changes", name="dw.t", since=date(2))["columns"]
        changes = {column["name"]: column["change"] for column in found}
        assert changes == {"a": "retyped", "b": "removed", "d": "added"}


def test_what_a_dag_reads_and_writes(api):
    tasks = by_name(ask(api, "tasks", dag="warehouse"), "task")
    assert tasks["booking"]["reads"] == [{"table": "dw.orders", "partitions": []}]
    assert tasks["booking"]["writes"] == [{"table": "dw.booking", "partitions": [f"dt={date(19)}"]}]
    assert (tasks["idle"]["known"], tasks["idle"]["last_run"]) == (False, None)
    assert tasks["broken"]["problems"]
    assert names(ask(api, "tasks", dag="warehouse", task="total"), "task") == ["total"]


def test_findings_come_with_code(api):
    [finding] = ask(api, "findings", dag="reporting", task="summary", kind="missing")["items"]
    assert finding["upstream"] == "warehouse.booking"
    assert "ExternalTaskSensor(" in finding["code"]
    assert ask(api, "findings", dag="warehouse", task="idle")["total"] == 0


def test_the_governance_lists(api):
    assert names(ask(api, "heat", limit=1)) == ["dw.booking"]
    assert names(ask(api, "tags", tag="MONEY", q="total")) == ["dw.total.amount"]
    unused = ask(api, "unused", verdict="unknown", q="m.m0")
    assert (unused["total"], unused["counts"]["unused"]) == (10, 0)
    [anomaly] = ask(api, "anomalies", hours=200, kind=["lineage", "schema"])["items"]
    assert anomaly["message"].startswith(f"amount is now {NEW_AMOUNT}")


def test_health(api):
    status = ask(api, "status")
    assert (status["empty"], status["dead_letters"], status["advice"]) == (False, 1, None)
    assert "not valid JSON" in ask(api, "dead-letters")["items"][0]["reason"]
    assert ask(api, "problems")["total"] == status["problems"] > 0
    assert set(names(ask(api, "problems", q="broken"), "job")) == {"warehouse.broken"}


def test_tags_are_set_and_unset_where_they_were_set(empty):
    empty.feed(scanned("/a.hql", 1, "INSERT INTO dw.t SELECT x FROM dw.s"))
    api = empty.api
    api.headers.update(OWN_PAGE)
    assert ask(api, "tags")["total"] == 0
    new = {"name": "dw.s.x", "tag": "pii", "level": "3", "reason": "law"}
    assert api.put("api/v1/tags", json=new).json()["changed"]
    assert not api.put("api/v1/tags", json=new).json()["changed"]
    assert names(ask(api, "tags")) == ["dw.s.x", "dw.t.x"]
    [tag] = ask(api, "table/tags", name="dw.t")["tags"]
    assert (tag["level"], tag["reason"], tag["path"]) == (3, "law", ["dw.s.x", "dw.t.x"])

    inherited = api.delete("api/v1/tags", params={"name": "dw.t.x", "tag": "pii"})
    assert inherited.status_code == 409
    assert "was set on dw.s.x" in inherited.json()["detail"]
    assert api.delete("api/v1/tags", params={"name": "dw.s.x", "tag": "pii"}).is_success
    assert ask(api, "tags")["total"] == 0


def test_dead_letters_are_paged_and_cut(empty):
    for letter in "abc":
        empty.send(letter.encode() * 20_000)
    page = ask(empty.api, "dead-letters", offset=1, limit=1)
    assert (page["total"], names(page, "event")) == (3, ["b" * 10_000])


def test_long_dead_letters_are_never_in_memory_together(empty):
    store, size = empty.api.app.state.backend.session().store, 500_000
    letters = [DeadLetter(f"{n:02}", n, "junk", "spool", "x" * size) for n in range(40)]
    store.apply(Changes(put=[shelves.DEAD_LETTERS.record(one, one.id) for one in letters]))
    tracemalloc.start()
    try:
        newest = newest_dead_letters(store, 2, 3)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [(one["id"], one["event"]) for one in newest] == [("39", "xxx"), ("38", "xxx")]
    assert peak < 20 * size


def test_an_unresolved_partition_quotes_no_sql(empty):
    empty.feed(task("a", 1, "INSERT INTO t PARTITION (dt='${private}') SELECT x FROM s"))
    assert names(ask(empty.api, "table/partitions", name="dw.t"), "partition") == ["dt=?"]


def test_a_negative_row_count_breaks_no_heat(empty):
    script = {"text": "INSERT INTO dw.t SELECT x FROM dw.s", "rows": -1}
    empty.feed(task("d.t", 19, script))
    assert names(ask(empty.api, "heat", q="dw.t"), "rows_written") == [None]


@pytest.mark.parametrize(
    "store_url",
    [pytest.param(kind, marks=pytest.mark.servers) for kind in ("postgresql", "janusgraph")],
    indirect=True,
)
@pytest.mark.once
def test_every_store_gives_the_same_answers(api, tmp_path, store, store_url):
    sample.fill(store)
    of_this_moment = {"status", "dead-letters", "tags", "table/tags", "table/changes"}
    of_this_moment |= {"badges", "table/loads", "findings", "heat", "unused", "anomalies"}
    with client_of(tmp_path, store=store_url) as other:
        tag = {"name": "dw.orders.price", "tag": "money"}
        assert other.put("api/v1/tags", json=tag, headers=OWN_PAGE).is_success
        assert secrets_seen(other).keys() == SECRETS.keys()
        for route in sample.QUESTIONS.keys() - of_this_moment:
            for question in sample.QUESTIONS[route]:
                assert ask(other, route, **question) == ask(api, route, **question), route
        assert ask(other, "status")["store"] == store_url.replace("ws", "janusgraph").split(":")[0]


def test_the_description_has_every_value_of_the_model():
    assert get_args(shapes.AnomalyKind) == ANOMALY_KINDS
    assert get_args(FindingKind) == FINDING_KINDS
    assert get_args(shapes.EdgeKind) == tuple(Kind)
    assert get_args(shapes.RunState) == tuple(State)
    assert get_args(shapes.Edge.model_fields["evidence"].annotation) == tuple(Evidence)
    assert tuple(Habits.model_fields) == Usual._fields
