"""`timing`, `anomalies` and `why`, on events that went through the writer."""

import shutil

import pytest

from airflow_ctrip_lineage.insights.timeliness.timeline import Timeline, find_anomalies
from airflow_ctrip_lineage.insights.timeliness.why import explain
from airflow_ctrip_lineage.store.opening import open_store
from tests.cli.conftest import cli, home, ingest, write  # noqa: F401
from tests.stores import sql_only
from tests.timeliness.site import at, iso, night, nightly_dag
from tests.warehouse import Warehouse, dataset, engine
from tests.writer.queries import query, table

LAST = 17
ORDERS = "INSERT OVERWRITE TABLE ods.orders SELECT id, price, city FROM src.orders"
CITY = "INSERT OVERWRITE TABLE ods.city SELECT id, name FROM src.city"
SALE = """INSERT OVERWRITE TABLE dw.sale SELECT o.price AS price, c.name AS city
          FROM ods.orders o JOIN ods.v_city c ON o.city = c.id"""
REPORT = "INSERT OVERWRITE TABLE ads.report SELECT sum(price) AS total FROM dw.sale"
DDL = """CREATE TABLE ods.orders (id int, price int, city int);
         CREATE VIEW ods.v_city AS SELECT id, name FROM ods.city"""
EVENING = ("--as-of", iso(LAST, 20))


def one_night(day, delay=0, orders=1000, sale=SALE, sales=None, city_delay=0):
    start = max(40 + delay, 10 + city_delay) + 2
    return [
        night("etl.orders", day, ORDERS, 0, 40 + delay, orders),
        night("etl.city", day, CITY, 0, 10 + city_delay, 300),
        night("etl.sale", day, sale, start, start + 20, sales or orders),
        night("etl.report", day, REPORT, start + 21, start + 30, 1),
    ]


@pytest.fixture(scope="module")
def usual_nights(tmp_path_factory):
    path = tmp_path_factory.mktemp("usual") / "lineage.db"
    store = open_store(f"sqlite:///{path}")
    nights = (event for day in range(LAST) for event in one_night(day))
    Warehouse(store).feed(nightly_dag("etl"), night("setup.ddl", -1, DDL), *nights)
    store.close()
    return path


@pytest.fixture
def site(usual_nights, home, monkeypatch, ingest):  # noqa: F811
    """Gives the function that adds the last night."""
    shutil.copy(usual_nights, home)
    monkeypatch.setenv("AIRFLOW__CTRIP_LINEAGE__STORE", f"sqlite:///{home}/lineage.db")
    monkeypatch.setattr("airflow_ctrip_lineage.model.moments.now", lambda: at(LAST + 30))
    return ingest


@pytest.fixture
def ask(site, cli):  # noqa: F811
    return lambda *arguments, when=EVENING: cli(*arguments, *when, "--format", "json").json


def kinds(found):
    return [(one["table"], one["kind"]) for one in found]


def test_a_usual_night_has_nothing_to_report(site, cli):  # noqa: F811
    site(*one_night(LAST))
    assert cli("anomalies", "--since", "30d", *EVENING)[:2] == (0, "")
    result = cli("why", "ads.report", *EVENING)
    assert (result.code, result.out.split(" since")[0]) == (0, "Nothing unusual in ads.report")


def test_a_table_that_was_never_seen_loaded_is_not_called_fine(site, cli):  # noqa: F811
    assert "No recent load of src.city has been seen" in cli("why", "src.city").out


def test_timing_follows_the_input_that_comes_last(site, ask, cli):  # noqa: F811
    site(*one_night(LAST))
    [found] = ask("timing", "ads.report")["tables"]
    assert [(s["table"], s["usually_ready"], s["wait_seconds"]) for s in found["path"]] == [
        ("ads.report", "03:12", 60),
        ("dw.sale", "03:02", 120),
        ("ods.orders", "02:40", None),
    ]
    [usual] = found["producers"]
    assert (usual["next_expected"], usual["late_after"]) == (iso(18, 3, 12), iso(18, 4, 12))
    assert "starts 2 min after the one above" in cli("timing", "ads.report", *EVENING).out
    assert len(cli("timing", *EVENING).out.splitlines()) == 4


def test_creation_is_told_from_the_first_sign(site, ask):
    site(night("setup.again", LAST, "DROP TABLE dw.sale"), night("etl.sale", LAST, SALE, 40, 62))
    created = {one["table"]: one["created"] for one in ask("timing")["tables"]}
    assert created["ods.orders"] == {"time": iso(-1, 2, 30), "seen": True}
    assert created["ods.city"] == {"time": iso(0, 2, 10), "seen": False}
    assert created["dw.sale"] == {"time": iso(LAST, 2, 62), "seen": True}
    assert created["src.city"] is None


def test_a_delay_is_traced_through_a_view_to_where_it_began(site, ask, cli):  # noqa: F811
    site(*one_night(LAST, city_delay=180))
    found = ask("why", "ads.report.total")
    assert found["cause"]["path"] == ["ods.city", "ods.v_city", "dw.sale", "ads.report"]
    assert [one["message"].partition("usual: ")[2] for one in found["chain"]] == [
        "it ran for 3 h 10 min, against the usual 10 min",
        "it started late",
        "it started late",
    ]
    result = cli("why", "ads.report", *EVENING)
    assert result.code == 1
    assert result.out.startswith("It began in ods.city: ready at 2026-01-22 05:10 UTC, 3 h later")


def test_a_loss_of_rows_is_traced_to_its_source(site, ask):
    site(*one_night(LAST, orders=480))
    cause = ask("why", "dw.sale")["cause"]
    assert (cause["table"], cause["expected"], cause["actual"]) == ("ods.orders", 1000, 480)
    assert kinds(ask("anomalies", "dw.*")["anomalies"]) == [("dw.sale", "rows")]
    assert ask("anomalies", "--kind", "late")["anomalies"] == []


def test_a_changed_query_comes_before_the_rows_that_it_lost(site, ask):
    changed = SALE.replace("o.price AS", "o.price * 2 AS") + " WHERE o.id > 0"
    site(*one_night(LAST, sale=changed, sales=300))
    found = ask("why", "ads.report")
    assert kinds(found["chain"]) == [("dw.sale", "lineage"), ("dw.sale", "rows")]
    assert found["cause"]["message"] == (
        "price is now o.price * 2 (was ods.orders.price); "
        "it now filters, joins or groups by ods.orders.id"
    )


def test_a_change_upstream_does_not_explain_a_delay(site, ask):
    events = one_night(LAST)[:3] + one_night(LAST, delay=200)[3:]
    site(night("setup.alter", LAST, "ALTER TABLE ods.city RENAME TO ods.x", -30, -20), *events)
    site(night("etl.orders", LAST, ORDERS.replace("price,", "price + 1,"), 50, 60, 1000, attempt=2))
    found = ask("why", "ads.report")
    assert kinds([found["cause"]]) == [("ads.report", "late")]
    assert ("ods.orders", "lineage") in kinds(found["others"])


def test_what_happened_after_the_table_was_loaded_is_not_its_cause(site, ask):
    site(*one_night(LAST), night("etl.orders", LAST, ORDERS, 300, 340, 5, attempt=2))
    assert kinds(ask("anomalies")["anomalies"]) == [("ods.orders", "rows")]
    assert ask("why", "ads.report")["cause"] is None


def test_a_failure_explains_what_is_missing_for_as_long_as_it_lasts(site, ask):
    site(night("etl.orders", LAST, "", 0, 5, state="FAIL"), one_night(LAST)[1])
    for when in (EVENING, ()):
        assert kinds(ask("why", "ads.report", when=when)["chain"]) == [
            ("ods.orders", "failed"),
            ("ods.orders", "missing"),
            ("dw.sale", "missing"),
            ("ads.report", "missing"),
        ]
    assert ask("anomalies", when=())["anomalies"] == []
    assert ask("timing", "dw.sale", when=())["tables"][0]["producers"][0]["stopped"]


def test_a_retry_is_late_and_a_rerun_mends_the_count(site, ask):
    failed = night("etl.orders", LAST, ORDERS, 0, 5, state="FAIL")
    site(failed, night("etl.orders", LAST, ORDERS, 200, 240, 7, attempt=2))
    late, rows = ask("anomalies", "ods.orders")["anomalies"]
    assert late["message"].endswith("3 h 20 min later than usual, after 1 failed attempt")
    assert rows["message"] == "7 rows where about 1,000 are usual (-99%)"
    site(night("etl.orders", LAST, ORDERS, 500, 540, 990, attempt=3))
    assert ask("anomalies", "ods.orders")["anomalies"] == [late]


def test_a_mapped_task_is_ready_with_its_last_part(site, ask):
    site(*(night("etl.orders", LAST, ORDERS, 0, 30 + 200 * i, 500, index=i) for i in (0, 1)))
    [waiting] = ask("anomalies", "ods.orders", when=("--as-of", iso(LAST, 5)))["anomalies"]
    [late] = ask("anomalies", "ods.orders")["anomalies"]
    assert (waiting["kind"], late["kind"], late["actual"]) == ("missing", "late", iso(LAST, 2, 230))


def test_schema_changes_are_named_and_other_spellings_of_a_type_are_none(site, ask):
    rebuilt = "DROP TABLE ods.orders; CREATE TABLE ods.orders (id integer, price string, tax int)"
    site(night("setup.ddl", LAST, rebuilt, -30, -20))
    [found] = ask("anomalies", "--kind", "schema")["anomalies"]
    assert found["message"] == (
        "column city was removed; column price changed from int to string; column tax was added"
    )


def test_a_dropped_table_is_reported_once_and_not_as_missing(site, ask):
    site(night("setup.retire", LAST, "DROP TABLE ads.report", -30, -20))
    [found] = ask("anomalies", "ads.*")["anomalies"]
    assert found["message"] == "dropped by setup.retire"


def test_a_task_that_took_over_is_a_change_and_the_old_one_is_not_missed(site, ask):
    site(*(night("etl.summary", day, REPORT, 63, 72, 1) for day in (LAST, LAST + 1)))
    found = ask("anomalies", "ads.*", "--since", "3d", when=("--as-of", iso(LAST + 1, 20)))
    assert [one["message"] for one in found["anomalies"]] == [
        "etl.summary wrote it for the first time; so far etl.report did"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["why", "ads.reprot"], "Did you mean"),
        (["anomalies", "--since", "yesterday"], "since: 'yesterday' is not a time"),
        (["anomalies", "--since", "2026-02-01", "--as-of", "2026-01-01"], "is not before"),
        (["timing", "--as-of", "noon"], "as-of: 'noon' is not a time"),
    ],
)
def test_wrong_use(site, cli, arguments, message):  # noqa: F811
    result = cli(*arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_dates_and_a_branch_seen_before_change_no_lineage(store):
    def load(day):
        source = f"ods.log_202601{day + 10}" if day % 3 else "ods.full"
        return (
            f"DROP TABLE dw.t; CREATE TABLE dw.t AS SELECT concat(a, '2026-{day}') b FROM {source}"
        )

    Warehouse(store).feed(*(night("etl.t", day, load(day)) for day in range(8)))
    assert list(find_anomalies(store, "UTC", ["dw.t"], at(2), at(8))) == []


def test_timing_follows_an_input_that_is_named_after_its_day(ingest, cli):  # noqa: F811
    events = [nightly_dag("etl")]
    for day in range(4):
        part = f"part_2026010{5 + day}"
        events.append(night("etl.a", day, f"CREATE TABLE {part} AS SELECT x FROM s", 0, 20))
        events.append(night("etl.b", day, f"INSERT INTO t SELECT x FROM {part}", 22, 30))
    ingest(*events)
    [timing] = cli("timing", "dw.t", "--as-of", iso(3, 12), "--format", "json").json["tables"]
    assert [step["table"] for step in timing["path"]] == ["dw.t", f"dw.{part}"]
    assert "before 1970" in cli("why", "dw.t", "--as-of", "0001-01-01").err


@sql_only
def test_a_cycle_ends_the_walk(store):
    copies = [("etl.a", "dw.a", "dw.b"), ("etl.b", "dw.b", "dw.a")]
    sql = "INSERT INTO {} SELECT x FROM {}"
    Warehouse(store).feed(*(night(job, 0, sql.format(*ends)) for job, *ends in copies))
    found = explain(store, "UTC", "dw.a", at(1))
    assert (found.cause, found.checked, found.unjudged) == (None, 2, ["dw.a", "dw.b"])


@sql_only
def test_an_engines_counts_are_added_up_within_the_last_attempt(store):
    def counted(attempt, number):
        output = dataset("dw.t") | {
            "outputFacets": {"outputStatistics": {"rowCount": 10 * attempt}}
        }
        parent = {"run": attempts[attempt]["run"], "job": attempts[attempt]["job"]}
        more = {"adhoc": True, "run_facets": {"parent": parent}, "run": f"{attempt} {number}"}
        return engine("q", 0, ["dw.s"], [output], **more) | {
            "eventTime": iso(0, 2 * attempt, number)
        }

    attempts = {n: night("etl.t", 0, "", 120 * (n - 1), 120 * n - 90, attempt=n) for n in (1, 2)}
    Warehouse(store).feed(*attempts.values(), *(counted(a, n) for a in (1, 2) for n in (1, 2, 3)))
    [feed] = Timeline(store, "UTC", at(1))["dw.t"].feeds
    assert [(load.ready, load.rows) for load in feed.loads] == [(at(0, 2, 30), 60)]


@sql_only
def test_the_queries_of_a_tasks_retry_replace_those_of_its_first_attempt(store):
    def insert(attempt, number):
        output = table("dw.t") | {"outputFacets": {"outputStatistics": {"rowCount": 10 * attempt}}}
        sql, of = f"INSERT INTO dw.t SELECT {number} FROM dw.s", f"default/etl/t/r/-1/{attempt}"
        event = query(0, sql, [table("dw.s")], [output], of=of)
        return event | {"eventTime": iso(0, 1 + attempt, number)}

    first = night("etl.t", 0, "", 0, 30, run="r", state="FAIL")
    second = night("etl.t", 0, "", 60, 90, run="r", attempt=2)
    Warehouse(store).feed(first, second, insert(1, 1), insert(2, 1), insert(2, 2))
    [feed] = Timeline(store, "UTC", at(1))["dw.t"].feeds
    assert [(load.ready, load.rows) for load in feed.loads] == [(at(0, 3, 30), 40)]


def test_brackets_make_a_pattern_unless_they_hold_an_address(cli, ingest):  # noqa: F811
    ends = [dataset("db.t", "postgres://[2001:db8::1]:5432"), dataset("dw.t1"), dataset("dw.t3")]
    ingest(engine("load", 1, outputs=ends))
    names = ["dw.t1", "postgres://[2001:db8::1]:5432/db.t"]
    asked = ("dw.t[12]", names[1], "--format", "json")
    assert [one["table"] for one in cli("timing", *asked).json["tables"]] == names
    assert sorted(one["name"] for one in cli("heat", *asked).json["heat"]) == names
