import json

import pytest

from airflow_ctrip_lineage.insights.dependencies import Use, load_warehouse, task_findings
from tests import warehouse
from tests.dependencies.site import (
    MANUAL,
    Site,
    at,
    cron,
    dag,
    load,
    on_assets,
    run_events,
    sensor,
    structure_of,
    task,
)
from tests.fixed_days import on_fixed_days

pytestmark = on_fixed_days

ORDERS = dag("ods", at(1), task("orders", load("ods.orders"), outlets=[{"uri": "x://orders"}]))
SALES = load("dw.sales", "ods.orders")
MISSING = [("missing", "dw.sales", "ods.orders")]
YESTERDAY = "dt = '{yesterday}'"


def sales(*before, sql=SALES, schedule=None, **fields):
    last = [one["taskId"] for one in before[-1:]]
    return dag("dw", schedule or at(3), *before, task("sales", sql, **{"after": last} | fields))


def test_it_is_found_on_every_store_and_a_sensor_mends_it(store):
    site = Site(store)
    site.define("ods.orders")
    site.run(ORDERS)
    site.run(sales())
    (finding,) = site.audit()
    assert (finding.kind, finding.task, finding.upstream) == MISSING[0]
    assert finding.evidence[:2] == (
        "dw.sales reads ods.orders [logical day] (as it ran)",
        "ods.orders writes ods.orders [logical day] (as it ran)",
    )
    assert "execution_delta=timedelta(hours=2)" in finding.code

    site.scan(sales(sensor("wait", "ods", "orders", hours=2)))
    assert site.findings() == []


WAITS = {
    "the whole DAG": sensor("wait", "ods", hours=2),
    "a computed date": sensor("wait", "ods", "orders", computedDate=True),
    "a templated DAG": sensor("wait", "o{{ params.x }}", "orders", dynamic=True),
    "a partition": task("wait", role="sensor", waitsForTables=["ods.orders"]),
    "its inputs": task("wait", role="sensor", waitsForInputs={"taskIds": ["sales"]}),
    "a triggered run": task("wait", triggers=[{"dagId": "ods", "waits": True}]),
}
NO_WAITS = {
    "yesterday's run": sensor("wait", "ods", "orders", hours=26),
    "a failure": sensor("wait", "ods", "orders", hours=2, states=["failed"]),
    "another template": sensor("wait", "crm_{{ params.x }}", "orders", dynamic=True),
    "other inputs": task("wait", waitsForInputs={"taskIds": ["sales"], "ignored": ["ODS.*"]}),
    "a trigger alone": task("wait", triggers=[{"dagId": "ods"}]),
}


@pytest.mark.parametrize("way", [*WAITS, *NO_WAITS])
def test_ways_to_wait(site, way):
    site.define("ods.orders")
    site.scan(ORDERS, sales((WAITS | NO_WAITS)[way]))
    assert site.findings() == ([] if way in WAITS else MISSING)


@pytest.mark.parametrize(("group", "is_missing"), [("a", False), ("c", False), ("ab", True)])
def test_a_sensor_on_a_task_group(site, group, is_missing):
    orders = task("orders", load("ods.orders"), group="a.b", outerGroups=["c"])
    ods = dag("ods", at(1), orders, task("done", group="ab", empty=True))
    site.scan(ods, sales(sensor("wait", "ods", hours=2, groupId=group)))
    assert site.findings() == MISSING * is_missing


def test_what_is_implied_through_markers_and_other_dags_is_not_recommended(found):
    ods = dag("ods", at(1), *ORDERS["tasks"], task("done", after="orders", empty=True))
    middle = dag("mid", at(2), sensor("wait", "ods", "done", hours=1), task("t", after="wait"))
    assert found(ods, middle, sales(sensor("wait", "mid", "t", hours=1))) == []


ASSET, OTHER = {"uri": "x://orders"}, {"uri": "x://other"}


@pytest.mark.parametrize(
    ("schedule", "is_missing"),
    [
        (on_assets({"all": [ASSET, OTHER]}), False),
        (on_assets({"any": [ASSET]}), False),
        (on_assets({"any": [ASSET, OTHER]}), True),
        (on_assets(OTHER), True),
        (at(3) | on_assets(ASSET) | {"clock": "CronTriggerTimetable"}, True),
    ],
)
def test_assets(site, schedule, is_missing):
    site.scan(ORDERS, sales(schedule=schedule))
    assert site.findings() == MISSING * is_missing


def test_the_asset_that_a_lineage_operator_updates(site):
    ods = dag("ods", at(1), task("orders", load("ods.orders"), publishes=True))
    site.scan(ods, sales(schedule=on_assets({"uri": "hive://metastore/ods/orders"})))
    assert site.findings() == []


@pytest.mark.parametrize(
    ("schedule", "after", "is_missing"),
    [(MANUAL, "orders", False), (MANUAL, "", True), (at(3), "orders", True)],
)
def test_a_triggered_dag(site, schedule, after, is_missing):
    ods = dag("ods", at(1), *ORDERS["tasks"], task("go", after=after, triggers=[{"dagId": "dw"}]))
    site.scan(ods, sales(schedule=schedule))
    assert site.findings() == MISSING * is_missing


@pytest.mark.parametrize("has_ddl", [True, False])
@pytest.mark.parametrize(
    ("where", "is_missing"),
    [
        (YESTERDAY, False),
        ("dt < '{ds}'", False),
        ("dt = date_sub('{ds}', 1)", False),
        ("dt BETWEEN '{yesterday}' AND '{ds}'", True),
        ("", True),
    ],
)
def test_yesterdays_partition_needs_no_wait(site, found, has_ddl, where, is_missing):
    if has_ddl:
        site.define("ods.orders")
    consumer = sales(sql=load("dw.sales", "ods.orders", where=where))
    assert found(ORDERS, consumer) == MISSING * is_missing


@pytest.mark.parametrize(("where", "is_missing"), [("dt = '{ds}'", True), (YESTERDAY, False)])
def test_a_filter_counts_under_a_mapped_catalog(site, found, where, is_missing):
    site.rules = warehouse.rules(name_mapping='{"catalogs": {"lake": "hive://metastore"}}')
    consumer = sales(sql=load("dw.sales", "lake.ods.orders", where=where), dialect="spark")
    assert found(ORDERS, consumer) == MISSING * is_missing


def test_a_namesake_in_another_catalog_is_another_table(site, found):
    site.rules = warehouse.rules(name_mapping='{"catalogs": {"shop": "mysql://shop-db:3306"}}')
    both = load("dw.sales", "ods.orders", where=YESTERDAY) + " UNION SELECT x FROM shop.ods.orders"
    assert found(ORDERS, sales(sql=both, dialect="spark")) == []


@pytest.mark.parametrize(("date", "is_missing"), [("2026-01-01", True), ("2025-12-31", False)])
def test_a_filter_counts_in_an_engines_report_that_names_no_keys(site, date, is_missing):
    site.run(ORDERS)
    structure, attempt = run_events(sales(sql=None), 18.125, 18.125, 18.14)
    run = json.loads(attempt)
    parent = {"parent": {"run": {"runId": run["run"]["runId"]}, "job": run["job"]}}
    orders = warehouse.dataset("ods.orders", schema=["x", "dt"])
    sql = f"SELECT x FROM ods.orders WHERE dt = '{date}'"
    query = warehouse.engine("dw.sales", 18.13, [orders], sql=sql, run_facets=parent)
    site.feed(structure, attempt, query)
    assert site.findings() == MISSING * is_missing


def test_yesterday_is_the_days_work_where_the_producer_writes_it_too(found):
    ods = dag("ods", at(1), task("orders", load("ods.orders", into=YESTERDAY)))
    consumer = sales(sql=load("dw.sales", "ods.orders", into=YESTERDAY, where=YESTERDAY))
    assert found(ods, consumer) == MISSING


def test_a_task_does_not_wait_for_itself_nor_for_yesterday_in_its_own_dag(found):
    total = task("total", load("dw.total", "dw.total", "ods.orders", where=YESTERDAY))
    assert found(dag("ods", at(1), *ORDERS["tasks"], total)) == []


@pytest.mark.parametrize(("where", "is_missing"), [("dt = '{ds}'", True), (YESTERDAY, False)])
def test_through_views_whose_maker_is_no_producer(found, where, is_missing):
    views = "CREATE VIEW ods.v AS SELECT x, dt FROM ods.orders; CREATE VIEW ods.w AS SELECT x, dt FROM ods.v"  # noqa: E501
    consumer = sales(sql=load("dw.sales", "ods.w", where=where))
    assert found(ORDERS, dag("ddl", at(0), task("views", views)), consumer) == MISSING * is_missing


def test_only_the_writer_of_the_partitions_read(site, found):
    site.define("ods.orders", partitions="dt STRING, shop STRING")
    shops = (task(s, load("ods.orders", into=f"dt = '{{ds}}', shop = '{s}'")) for s in "ab")
    consumer = sales(sql=load("dw.sales", "ods.orders", where="dt = '{ds}' AND shop = 'b'"))
    assert found(dag("ods", at(1), *shops), consumer) == [("missing", "dw.sales", "ods.b")]


def test_waiting_for_the_first_hour_of_a_day_is_partial(site):
    site.define("ods.orders", partitions="dt STRING, hr STRING")
    hourly = load("ods.orders", into="dt = '{ds}', hr = '{hour}'")
    ods = dag("ods", cron("0 * * * *"), task("orders", hourly))
    site.scan(ods, sales(sensor("wait", "ods", "orders"), schedule=at(0)))
    assert site.findings() == [("partial", "dw.sales", "ods.orders")]
    site.scan(sales(sensor("wait", "ods", "orders", hours=-23), schedule=at(0)), when=19.5)
    assert site.findings() == []


@pytest.mark.parametrize(
    ("rule", "is_missing"),
    [("all_done", False), ("none_failed", False), ("one_success", True), ("always", True)],
)
def test_trigger_rules(site, rule, is_missing):
    before = task("other", empty=True), sensor("wait", "ods", "orders", hours=2)
    site.scan(ORDERS, sales(*before, after="other wait", triggerRule=rule))
    assert site.findings() == MISSING * is_missing
    assert all(".trigger_rule = " in finding.code for finding in site.audit())


def test_a_hasty_rule_still_waits_for_what_all_its_upstream_tasks_do(site):
    fan = [task(name, after="wait", empty=True) for name in "ab"]
    wait = sensor("wait", "ods", "orders", hours=2)
    site.scan(ORDERS, sales(wait, *fan, after="a b", triggerRule="one_done"))
    assert site.findings() == []


def test_branches_neither_compete_nor_wait_for_each_other(found):
    tasks = (
        task("choose", role="branch"),
        task("full", load("dw.t"), after="choose"),
        task("delta", load("dw.t", "dw.t"), after="choose"),
        task("use", load("dw.u", "dw.t"), after="full delta", triggerRule="one_success"),
    )
    assert found(dag("d", at(1), *tasks)) == []


def test_no_cycle_is_recommended(found):
    first = task("first", load("dw.a", "dw.b", into="", where=""))
    second = task("second", load("dw.b", "dw.a", into="", where=""), after="first")
    assert found(dag("d", at(1), first, second)) == []


def test_nor_one_that_the_recommendations_would_make_together(site):
    ring = [task(a, load(f"dw.{a}", f"dw.{b}")) for a, b in ("ab", "bc", "ca")]
    site.scan(dag("d", at(1), *ring))
    assert [kind for kind, _, _ in site.findings()] == ["missing", "missing"]


def test_a_wait_for_yesterdays_run_in_the_other_direction_is_no_cycle(site):
    site.define("ods.orders", "dw.sales")
    orders = task("orders", load("ods.orders", "dw.sales", where=YESTERDAY), after="wait")
    site.scan(dag("ods", at(1), sensor("wait", "dw", "sales", hours=22), orders), sales())
    assert site.findings() == MISSING


def test_ddl_housekeeping_repairs_and_adhoc_queries_produce_nothing(site, found):
    site.feed(warehouse.engine("ann", 18, ["ods.x"], ["ods.orders"], adhoc=True))
    upkeep = dag(
        "upkeep",
        at(0),
        task("add", "ALTER TABLE ods.orders ADD PARTITION (dt = '{ds}')"),
        task("create", "CREATE TABLE IF NOT EXISTS ods.orders (x INT) PARTITIONED BY (dt STRING)"),
        task("purge", "DELETE FROM ods.orders WHERE x < 0"),
    )
    repair = dag("repair", MANUAL, task("orders", load("ods.orders")))
    assert found(ORDERS, upkeep, repair, sales()) == MISSING


def test_a_scratch_table_that_two_dags_refill_is_contested_and_no_dependency(found):
    def user(name):
        fill = task("fill", load("tmp.t", into=""))
        return dag(name, at(1), fill, task("use", load(f"dw.{name}", "tmp.t", where=""), "fill"))

    assert found(user("a"), user("b")) == [("competing_writers", "a.fill", "b.fill")]


def test_a_producer_that_another_has_taken_over_from(site):
    old = dag("old", at(1), task("orders", load("ods.orders")))
    site.run(old, on=14)
    site.run(ORDERS)
    site.run(sales())
    assert site.findings() == MISSING
    site.scan(old, ORDERS, sales())
    assert site.findings() == MISSING


def test_a_task_that_has_moved_on_to_another_table(site):
    site.run(dag("old", at(1), task("orders", load("ods.orders"))), on=17)
    for spec in (dag("old", at(1), task("orders", load("ods.other"))), ORDERS, sales()):
        site.run(spec)
    assert site.findings() == MISSING


def test_a_late_backfill_of_old_code_changes_nothing(site):
    site.run(ORDERS)
    site.run(sales(sensor("wait", "ods", "orders", hours=2)))
    for number in range(8):
        site.run(sales(), on=number, start=18.5 + number / 100, kind="backfill")
    assert site.findings() == []


def test_all_indexes_of_a_mapped_task_count(site):
    for index in range(9):
        shard = task("orders", load("ods.orders" if index == 0 else f"ods.t{index}"), mapped=True)
        site.run(dag("ods", at(1), shard), index=index, minutes=index + 1)
    site.run(sales())
    assert site.findings() == MISSING
    assert "UpstreamDependencySensor" in site.audit()[0].code


def test_a_scan_does_not_hide_what_python_code_was_seen_to_do(site):
    site.run(ORDERS)
    site.scan(dag("ods", at(1), task("orders", python=True, opaque=True)), sales())
    assert site.findings() == MISSING


@pytest.mark.parametrize("pattern", ["ods.orders", "ods", "missing", "*", "ODS.ord*", "other"])
def test_silencing(site, pattern):
    site.scan(ORDERS, sales(silenced=[pattern]))
    assert site.findings() == MISSING * (pattern == "other")


def test_a_task_that_has_never_run_is_judged_by_its_live_dag(site):
    site.run(ORDERS)
    site.run(dag("far", at(1), task("t", load("dw.far"))))

    def findings(spec):
        found = task_findings(
            site.store, site.rules.mapping, structure_of(spec), "sales", [Use("ods.orders")]
        )
        return [(one.kind, one.task, one.upstream) for one in found]

    assert findings(sales()) == MISSING
    assert findings(sales(sensor("wait", "ods", "orders", hours=2))) == []
    assert load_warehouse(site.store, site.rules.mapping, ["ods.orders"]).dags.keys() == {"ods"}


def test_a_live_read_does_not_take_the_last_runs_partition_for_yesterdays(site):
    site.run(ORDERS)
    site.run(sales(), on=17)
    today = Use("ods.orders", logical_date=warehouse.day(18.125))
    found = task_findings(site.store, site.rules.mapping, structure_of(sales()), "sales", [today])
    assert [(one.kind, one.task, one.upstream) for one in found] == MISSING


@pytest.mark.parametrize(
    "schedule",
    [cron("not a cron"), cron("0 0 30 2 *"), cron("0 1 * * *", "Mars/Base"), cron("* * * * * *")],
)
def test_a_schedule_that_cannot_be_followed_gets_our_sensor(site, schedule):
    site.scan(ORDERS, sales(schedule=schedule))
    assert ["UpstreamDependencySensor" in finding.code for finding in site.audit()] == [True]


def test_a_malformed_structure_hides_no_other_dag(site):
    site.scan(ORDERS, sales(), dag("odd", at(1), task("t", triggerRule=7)))
    assert site.findings() == MISSING
