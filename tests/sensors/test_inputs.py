"""What `UpstreamDependencySensor` waits for, from a task's code, the store and Airflow's states."""

from datetime import timedelta

import msgspec
import pytest

from airflow_ctrip_lineage.insights.readiness import planning
from airflow_ctrip_lineage.insights.readiness.needs import Code, needs_of
from airflow_ctrip_lineage.insights.readiness.producers import InputWatch
from airflow_ctrip_lineage.insights.readiness.verdict import Verdict
from airflow_ctrip_lineage.model.moments import as_moment
from airflow_ctrip_lineage.model.report import Script
from tests.fixed_days import on_fixed_days
from tests.sensors.site import Site, at, ds, run_id
from tests.warehouse import engine

pytestmark = on_fixed_days

DAILY, HOURLY = "0 1 * * *", "0 * * * *"


def write(day, table="orders", **more):
    spec = ", ".join(f"{key}='{value}'" for key, value in {"dt": ds(day), **more}.items())
    return f"INSERT OVERWRITE TABLE {table} PARTITION ({spec}) SELECT n FROM raw"


def read(condition, table="orders", day=10):
    condition = f"dt = '{ds(condition)}'" if isinstance(condition, int) else condition
    target = f"INSERT OVERWRITE TABLE sales PARTITION (dt='{ds(day)}')"
    return f"{target} SELECT n FROM {table} WHERE {condition}"


def judge(site, sql, when=None, cron="0 2 * * *", tasks=(), doubt="", dated=True, **options):
    """The verdict for `dws.sales`, which comes after the sensor, in its run of `when`."""
    site.catch_up()
    when, later = when or at(10, 2), options.pop("later", {"sales"})
    later_writes = options.pop("later_writes", frozenset)
    structure = site.structure("dws", cron, *(tasks or ["sales"]))
    date = as_moment(when) if dated else None
    run = planning.consumer_run(structure, run_id(when), date, as_moment(when), as_moment(when))
    code = Code((Script(sql, dialect="hive", database="dw"),) if sql else (), doubt=doubt)
    needs = needs_of(site.store, site.rules, "dws.sales", [code], date)
    verdict = Verdict(notes=[needs.note] if needs.note else [])
    position, policy = planning.Position(structure, later, later_writes), planning.Policy(**options)
    watch = planning.plan(
        site.store, site.rules.mapping, position, {"sales": needs}, run, policy, verdict
    )
    # As the trigger gets it.
    site.watch = msgspec.json.decode(msgspec.json.encode(watch), type=InputWatch)
    site.watch.judge(site.store, site, verdict)
    site.notes = verdict.notes
    return f"{verdict.status.value}: {verdict.reason}".removesuffix(": ")


def no_run(when, job="ods.orders"):
    return f"{job} has no run for {when:%Y-%m-%dT%H:%M}Z yet"


def daily(site, days=(8, 9), cron=DAILY, hour=1, behind=0):
    site.dag("ods", cron, "orders")
    for day in days:
        site.ran("ods.orders", at(day, hour), write(day - behind))


def hourly(site, hours, sql=lambda day, hour: write(day, hr=f"{hour:02d}"), **schedule):
    site.dag("ods", HOURLY, "orders", **schedule)
    for hour in hours:
        site.ran("ods.orders", at(9, hour), sql(9 + hour // 24, hour % 24))


def test_it_waits_for_the_run_that_writes_the_partition_on_every_store(store):
    site = Site(store)
    daily(site)
    assert judge(site, read(10)) == f"waiting: dw.orders dt={ds(10)}: {no_run(at(10, 1))}"
    assert not site.watch.has_news(store, site)
    daily(site, [10])
    site.catch_up()
    assert site.watch.has_news(store, site)
    assert judge(site, read(10)) == "ready"


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        (None, "waiting: dw.orders dt={ds}: ods.orders has not started in {run}"),
        ("running", "waiting: dw.orders dt={ds}: ods.orders is running in {run}"),
        ("up_for_retry", "waiting: dw.orders dt={ds}: ods.orders is up for retry in {run}"),
        ("failed", "failed: dw.orders dt={ds}: ods.orders failed in {run}"),
        ("skipped", "skipped: dw.orders dt={ds}: ods.orders was skipped in {run}"),
        ("success", "ready"),
    ],
)
def test_airflow_decides_where_no_event_came(site, state, outcome):
    daily(site)
    site.ran("ods.orders", at(10, 1), state=state, event=False)
    assert judge(site, read(10)) == outcome.format(ds=ds(10), run=run_id(at(10, 1)))


def test_the_reason_names_the_task_that_stopped_the_producer(site):
    daily(site)
    site.ran("ods.extract", at(10, 1), state="failed", event=False)
    site.ran("ods.orders", at(10, 1), state="upstream_failed")
    assert judge(site, read(10)).endswith(f"not run in {run_id(at(10, 1))}, because extract failed")


def test_a_cleared_producer_is_waited_for_again(site):
    daily(site, [9, 10])
    site.ran("ods.orders", at(10, 1), state=None)
    assert "has not started" in judge(site, read(10))


def test_a_manual_run_mends_a_failure_and_can_spoil_a_success(site):
    daily(site)
    site.ran("ods.orders", at(10, 1), write(10), state="failed")
    site.ran("ods.orders", at(11, 9), write(10), run_id="repair", dated=False)
    assert judge(site, read(10)) == "ready"
    site.ran("ods.orders", at(9, 9), write(9), run_id="mishap", state="failed")
    assert judge(site, read(9), at(9, 2)).endswith("failed in mishap")


def test_a_success_that_wrote_something_else_is_not_enough(site):
    daily(site, [7, 8, 9])
    site.ran("ods.orders", at(10, 1), "SELECT 1")
    assert judge(site, read(10)).endswith("but did not write it")


def test_a_run_that_airflow_has_forgotten(site):
    daily(site, [9, 10])
    site.instances.clear()
    assert judge(site, read(10)) == "ready"


@pytest.mark.parametrize(("policy", "status"), [("warn", "ready"), ("fail", "failed")])
def test_the_policy_for_a_skipped_producer(site, policy, status):
    daily(site)
    site.ran("ods.orders", at(10, 1), state="skipped")
    assert judge(site, read(10), on_skipped=policy).startswith(status)


def test_every_map_index_must_succeed(site):
    daily(site)
    site.ran("ods.orders", at(10, 1), write(10), index=0)
    site.ran("ods.orders", at(10, 1), state="queued", index=1)
    assert "has finished 1 of 2 map indexes" in judge(site, read(10))
    site.ran("ods.orders", at(10, 1), state="failed", index=1, event=False)
    assert judge(site, read(10)).endswith("(map index 1)")
    site.ran("ods.orders", at(10, 1), write(10), index=1, attempt=2)
    assert judge(site, read(10)) == "ready"


def test_a_producer_that_writes_the_day_before(site):
    daily(site, behind=1)
    assert judge(site, read(9)).endswith(no_run(at(10, 1)))
    assert judge(site, read(10)).endswith(no_run(at(11, 1)))


def test_a_producer_that_is_scheduled_later_than_its_consumer(site):
    daily(site, cron="0 5 * * *", hour=5)
    assert judge(site, read(10)).endswith(no_run(at(10, 5)))


def test_a_producer_with_data_intervals(site):
    site.dag("ods", DAILY, "orders", timetable="CronDataIntervalTimetable")
    site.ran("ods.orders", at(8, 1), write(8), "INSERT INTO rates SELECT 1", due=at(9, 1))
    for table in ("orders", "rates"):
        assert judge(site, read(9, table)).endswith(no_run(at(9, 1)))


def test_hourly_feeding_daily_needs_every_hour(site):
    hourly(site, [hour for hour in range(24) if hour not in (5, 23)])
    missing = [f"dw.orders dt={ds(9)}: {no_run(at(9, hour))}" for hour in (5, 23)]
    assert judge(site, read(9)) == f"waiting: {'; '.join(missing)}"
    assert judge(site, read(f"dt = '{ds(9)}' AND hr IN ('04', '06')")) == "ready"
    hourly(site, [5])
    site.ran("ods.orders", at(9, 23), state="skipped")
    assert judge(site, read(9)) == "ready"


def test_hourly_appends_to_a_day_are_not_done_after_the_first(site):
    hourly(site, [22], lambda day, hour: write(day))
    for hour in range(22):
        site.ran("ods.orders", at(9, hour), event=False)
    assert judge(site, read(9)) == f"waiting: dw.orders dt={ds(9)}: {no_run(at(9, 23))}"
    assert site.questions < 20


def test_an_hourly_reader_of_today_does_not_wait_for_the_whole_day(site):
    hourly(site, range(4))
    assert judge(site, read(9), at(9, 3), HOURLY) == "ready"
    assert judge(site, read(9), at(9, 4), HOURLY).endswith(no_run(at(9, 4)))


def test_an_hourly_reader_of_a_daily_table_waits_for_its_one_run(site):
    daily(site)
    for hour in (0, 15):
        assert judge(site, read(10), at(10, hour), HOURLY).endswith(no_run(at(10, 1)))


def test_partitions_in_local_time(site):
    def local(day, hour):
        return write(day + (hour + 8) // 24, hr=f"{(hour + 8) % 24:02d}")

    hourly(site, [13, 14], local, timezone="Asia/Shanghai")
    for hour in range(-8, 13):
        site.ran("ods.orders", at(9, hour), event=False)
    assert judge(site, read(9)) == f"waiting: dw.orders dt={ds(9)}: {no_run(at(9, 15))}"


@pytest.mark.parametrize(
    "condition",
    [
        f"dt BETWEEN '{ds(-19)}' AND '{ds(10)}'",
        f"dt > date_sub('{ds(10)}', 7)",
        f"dt >= '{ds(8)}' AND dt <= '{ds(40)}'",
        f"dt IN ('{ds(8)}', '{ds(10)}')",
    ],
)
def test_a_range_needs_its_last_day_and_no_failure_before(site, condition):
    daily(site)
    assert judge(site, read(condition)).endswith(no_run(at(10, 1)))
    daily(site, [10])
    assert judge(site, read(condition)) == "ready"
    site.ran("ods.orders", at(8, 1), state="failed", event=False)
    assert judge(site, read(condition)).endswith(f"failed in {run_id(at(8, 1))}")


def test_all_up_to_today(site):
    daily(site)
    assert judge(site, read(f"dt <= '{ds(10)}'")).endswith(no_run(at(10, 1)))


def test_yesterdays_partition_does_not_wait_for_todays_run(site):
    daily(site, [9])
    site.ran("ods.orders", at(10, 1), state="failed")
    assert judge(site, read(9)) == "ready"
    assert (judge(site, read(8), at(9, 2)), len(site.notes)) == ("ready", 1)  # before its first run


def test_a_backfill_waits_for_its_own_day_and_not_the_latest(site):
    daily(site, [9, 10])
    assert judge(site, read(3, day=3), at(3, 2)).endswith(no_run(at(3, 1)))
    site.ran("ods.orders", at(3, 1), write(3), run_id="backfill", started=at(11))
    assert judge(site, read(3, day=3), at(3, 2)) == "ready"


def test_its_own_earlier_partition_is_never_waited_for(site):
    sql = read(9, "sales")
    assert judge(site, sql, on_no_producer="fail") == "ready"
    site.dag("dws", "0 2 * * *", "sales")
    site.ran("dws.sales", at(8, 2), read(7, "sales", 8))
    site.ran("dws.sales", at(9, 2), state="failed")
    assert judge(site, sql) == "ready"


def test_without_partitions_it_waits_for_the_data_interval(site):
    hourly(site, [24, 25], lambda day, hour: "INSERT INTO orders SELECT n FROM raw")
    assert judge(site, read("true")) == f"waiting: dw.orders: {no_run(at(10, 2))}"
    site.ran("ods.orders", at(10, 2), event=False)
    site.ran("ods.orders", at(9, 2), state="failed", event=False)
    assert judge(site, read("true")) == "ready"
    site.ran("ods.orders", at(9, 3), state="failed", event=False)
    assert judge(site, read("true")).startswith("failed")


def test_only_the_last_rebuild_of_a_whole_table_matters(site):
    hourly(site, [26], lambda day, hour: "INSERT OVERWRITE TABLE orders SELECT n FROM raw")
    site.ran("ods.orders", at(10, 1), state="failed", event=False)
    assert judge(site, read("true")) == "ready"


def test_a_view_leads_to_the_tables_behind_it(site):
    daily(site)
    site.dag("ddl", None, "views")
    inner = "CREATE VIEW v1 AS SELECT n, dt AS d FROM orders"
    site.ran("ddl.views", at(1), inner, "CREATE VIEW v2 AS SELECT n, d AS dt FROM v1")
    behind = f"dw.orders dt={ds(10)} (behind dw.v2)"
    assert judge(site, read(10, "v2")) == f"waiting: {behind}: {no_run(at(10, 1))}"
    assert judge(site, read(9, "v2")) == "ready"


def test_of_several_producers_only_those_whose_partitions_are_read(site):
    for source in ("app", "web"):
        site.dag(source, DAILY, "orders")
        site.ran(f"{source}.orders", at(9, 1), write(9, source=source))
    site.ran("app.orders", at(10, 1), write(10, source="app"))
    assert judge(site, read(10)).endswith(no_run(at(10, 1), "web.orders"))
    assert judge(site, read(f"dt = '{ds(10)}' AND source = 'app'")) == "ready"


def test_a_repair_dag_beside_the_regular_one_holds_nothing_up(site):
    daily(site, [9, 10])
    site.dag("repair", None, "orders")
    site.ran("repair.orders", at(5), write(5))
    assert judge(site, read(10)) == "ready"
    site.ran("repair.orders", at(10, 2), state="running")
    assert "repair.orders is running" in judge(site, read(10))


def test_a_producer_with_no_schedule_owes_the_partitions(site):
    site.dag("ods", None, "orders", timetable="AssetTriggeredTimetable")
    for hour in range(3):
        site.ran("ods.orders", at(9, hour), write(9, hr=f"0{hour}"), dated=False)
    assert judge(site, read(f"dt = '{ds(9)}' AND hr <= '02'")) == "ready"
    assert judge(site, read(f"dt = '{ds(9)}' AND hr <= '03'")).endswith(f"wrote {ds(9)}T03 yet")


def test_a_producer_with_neither_schedule_nor_partitions(site):
    site.dag("ods", None, "orders")
    site.ran("ods.orders", at(9, 2), "INSERT INTO orders SELECT n FROM raw", started=at(19))
    assert judge(site, read("true"), cron=None).endswith("has no run for this data interval yet")
    assert judge(site, read("true"), at(15), cron=None) == "ready"  # it has long been idle
    site.ran("ods.orders", at(10, 2), state="failed", event=False)
    assert judge(site, read("true"), cron=None).startswith("failed")


def test_a_run_without_a_logical_date_goes_by_when_it_was_triggered(site):
    daily(site)
    sql, when = read("dt = '${ds}'"), at(10, 9) + timedelta(seconds=7)
    assert judge(site, sql, when, dated=False).endswith(no_run(at(10, 1)))
    daily(site, [10])
    assert judge(site, sql, when, dated=False) == "ready"


def test_history_stands_in_for_code_that_cannot_be_read(site):
    assert judge(site, "", doubt="is Python code") == "ready"
    assert "is Python code, and no history names" in site.notes[0]
    daily(site, [7, 8])
    site.dag("dws", "0 2 * * *", "sales")
    schema = "CREATE TABLE orders (n int) PARTITIONED BY (dt string)"
    site.ran("dws.sales", at(8, 2), schema, read(7, day=8))
    assert judge(site, "", doubt="is Python code") == f"waiting: dw.orders: {no_run(at(9, 1))}"


@pytest.mark.parametrize(
    ("policy", "condition", "status"),
    [
        ("auto", 10, "waiting"),
        ("auto", 9, "ready"),
        ("auto", "true", "ready"),
        ("wait", "true", "waiting"),
        ("warn", 10, "ready"),
        ("fail", "true", "failed"),
    ],
)
def test_the_policy_for_an_input_with_no_producer(site, policy, condition, status):
    assert judge(site, read(condition), on_no_producer=policy).startswith(status)
    assert bool(site.notes) == (status == "ready")
    assert judge(site, read(condition), on_no_producer=policy, ignored=["DW.ord*"]) == "ready"


def test_a_write_from_outside_airflow_will_do(site):
    assert judge(site, read(10)).startswith("waiting")
    assert site.watch.words() == ["orders"]
    event = engine("flink.orders", 10, ["dw.raw"], ["dw.orders"])
    site.queue(event)
    assert judge(site, read(10)) == "ready"


def test_producers_in_its_own_dag(site):
    site.dag("dws", "0 2 * * *", "sales", "orders")
    site.ran("dws.orders", at(9, 2), write(9))
    site.ran("dws.orders", at(10, 2), state="running")
    assert "dws.orders is running" in judge(site, read(10), tasks=["sales", "orders"])
    assert judge(site, read(9), tasks=["sales", "orders"]) == "ready"
    ordered = [{"taskId": "sales", "upstream": ["orders"]}, "orders"]
    assert judge(site, read(10), tasks=ordered) == "ready"
    assert judge(site, read(10), tasks=["sales", "orders"], later={"sales", "orders"}) == "ready"


def test_a_later_task_that_has_never_run_is_not_waited_for(site):
    assert judge(site, read(10), later_writes=lambda: {"dw.orders"}) == "ready"


def test_a_producer_that_waits_for_the_consumer_is_not_waited_for(site):
    sensor = {"taskId": "wait", "waitsFor": [{"dagId": "dws", "taskIds": ["sales"]}]}
    site.dag("ods", "0 2 * * *", sensor, {"taskId": "orders", "upstream": ["wait"]})
    site.dag("dws", "0 2 * * *", "sales")
    site.ran("dws.sales", at(9, 2), read("true", day=9))
    site.ran("ods.orders", at(9, 2), "INSERT OVERWRITE TABLE orders SELECT n FROM sales")
    assert judge(site, read("true")) == "ready"
    assert site.notes == ["dw.orders: not waiting for ods.orders, which waits for dws.sales"]


def test_two_tasks_behind_sensors_do_not_wait_for_each_other(site):
    sensor = {"taskId": "wait", "role": "sensor", "waitsForInputs": {"taskIds": ["orders"]}}
    tasks = [sensor, {"taskId": "orders", "upstream": ["wait"]}, "sales"]
    site.dag("dws", "0 2 * * *", *tasks)
    site.ran("dws.sales", at(9, 2), read("true", day=9))
    site.ran("dws.orders", at(9, 2), "INSERT OVERWRITE TABLE orders SELECT n FROM sales")
    assert judge(site, read("true"), tasks=tasks) == "ready"
    assert "which waits for dws.sales" in site.notes[0]
