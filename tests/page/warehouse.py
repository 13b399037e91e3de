"""A small warehouse with something for every view of the page.

Its DAGs last ran six hours ago, whatever the time is, so the same load is always the late one.
"""

import json
from contextlib import closing

from airflow_ctrip_lineage.events import facets
from airflow_ctrip_lineage.events.task_events import dag_event
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.moments import DAY, HOUR, MINUTE, as_datetime, format_moment
from airflow_ctrip_lineage.store.opening import open_store
from tests.warehouse import Warehouse, dataset, engine, scanned, task

NIGHTS, HOURS = 16, 30
HUB_CONSUMERS = 60
MARKUP = "<img src=x onerror=alert(1)>"
MARKUP_TABLE = f"dw.{MARKUP}"
LONG_TABLE = "dw." + "_".join(["hotel_order_detail_with_member_and_coupon"] * 4)
SOURCE = "mysql://shop-db.example:3306"

DDL = f"""
CREATE TABLE ods.orders (order_id BIGINT, city STRING, phone STRING, price DOUBLE, nights INT,
  status STRING) PARTITIONED BY (dt STRING);
CREATE TABLE dwd.booking (order_id BIGINT, city STRING COMMENT '目的地城市', phone STRING,
  amount DOUBLE COMMENT 'after coupons') PARTITIONED BY (dt STRING);
CREATE TABLE dws.city_sales (city STRING, revenue DOUBLE) PARTITIONED BY (dt STRING);
CREATE TABLE dws.member_spend (phone STRING, city STRING, spend DOUBLE) PARTITIONED BY (dt STRING);
CREATE TABLE ads.summary (city STRING, share DOUBLE) PARTITIONED BY (dt STRING);
CREATE TABLE dw.lonely (x INT);
CREATE TABLE `dw`.`{MARKUP}` (`=1+1` STRING COMMENT '{MARKUP}', `<b>bold</b>` STRING);
"""
BOOKING = """INSERT OVERWRITE TABLE dwd.booking PARTITION (dt = '{ds}')
SELECT order_id, city, phone, {amount}
FROM ods.orders WHERE dt = '{ds}' AND status <> 'test'"""
DAGS = {
    "warehouse": {
        "booking": BOOKING,
        "stage": "INSERT OVERWRITE TABLE tmp.stage SELECT city, amount FROM dwd.booking"
        " WHERE dt = '{ds}'",
        "city_sales": "INSERT OVERWRITE TABLE dws.city_sales PARTITION (dt = '{ds}')\n"
        "SELECT city, sum(amount) FROM tmp.stage GROUP BY city",
        "member_spend": "INSERT OVERWRITE TABLE dws.member_spend PARTITION (dt = '{ds}')\n"
        "SELECT phone, city, sum(amount) FROM dwd.booking WHERE dt = '{ds}' GROUP BY phone, city",
    },
    # It does not wait for the other DAG.
    "reporting": {
        "summary": "INSERT OVERWRITE TABLE ads.summary PARTITION (dt = '{ds}')\n"
        "SELECT c.city, max(m.spend) / max(c.revenue) -- the best member's share\n"
        "FROM dws.city_sales c JOIN dws.member_spend m ON c.city = m.city\n"
        "WHERE c.dt = '{ds}' AND m.dt = '{ds}' GROUP BY c.city"
    },
}


def dag_files():
    """The same DAGs and tasks, for Airflow to list."""
    header = "from airflow.sdk import DAG\n"
    header += "from airflow.providers.standard.operators.empty import EmptyOperator\n"
    source = "with DAG({!r}):\n    for name in {!r}:\n        EmptyOperator(task_id=name)\n"
    return {f"{dag}.py": header + source.format(dag, list(tasks)) for dag, tasks in DAGS.items()}


def fill(home):
    """Fills the default store of an `AirflowHome`, and gives its URL."""
    (home.folder / "ctrip_lineage").mkdir(parents=True, exist_ok=True)
    url = f"sqlite:///{home.folder}/ctrip_lineage/lineage.db"
    last_due = moments.now() // MINUTE * MINUTE - 360 * MINUTE
    if as_datetime(last_due).hour == 23:  # or the second DAG would read the next day's partitions
        last_due -= 60 * MINUTE
    with closing(open_store(url)) as store:
        warehouse = Warehouse(store)
        warehouse.feed(scanned("/ddl.hql", -30, DDL), *_nights(last_due), *_oddities(last_due))
        warehouse.feed(*_hours(last_due // HOUR * HOUR))
        warehouse.send(b'{"eventType": "<script>alert(1)</script>"')
    reports = home.folder / "reports.csv"
    reports.write_text("name,owner,url,tables\nDaily sales,bi,javascript:alert(1),ads.summary\n")
    home.run("ctrip-lineage", "report", "import", reports)
    home.run("ctrip-lineage", "tag", "set", "ods.orders.phone", "phone")
    return url


def _nights(last_due):
    for dag_id, tasks in DAGS.items():
        due = last_due + (60 * MINUTE if dag_id == "reporting" else 0)
        yield _structure(dag_id, list(tasks), "{0.minute} {0.hour} * * *".format(as_datetime(due)))
        for ago in range(NIGHTS):
            for position, task_id in enumerate(tasks):
                yield _run(dag_id, task_id, position, due - ago * DAY, ago)


def _hours(last_due):
    """Each load is ready ten minutes past its hour, but for the last, which takes 55."""
    yield _structure("hourly", ["clicks"], "0 * * * *")
    script = {"text": "INSERT INTO dw.clicks SELECT x FROM dw.log", "rows": 500}
    for ago in range(HOURS):
        due = last_due - ago * HOUR
        yield _scheduled("hourly", "clicks", script, due, due, 10 if ago else 55)


def _structure(dag_id, task_ids, cron):
    structure = {
        "dagId": dag_id,
        "schedule": {"timetable": "CronTriggerTimetable", "crons": [cron], "timezone": "UTC"},
        "tasks": [
            {"taskId": task_id, "operator": "HiveOperator", "upstream": task_ids[:position][-1:]}
            for position, task_id in enumerate(task_ids)
        ],
    }
    return json.loads(dag_event("default", dag_id, structure))


def _run(dag_id, task_id, position, due, ago):
    amount = "price * nights" if ago < 3 else "price"
    sql = DAGS[dag_id][task_id].format(ds=f"{as_datetime(due):%F}", amount=amount)
    script = {"text": sql, "rows": (120_000 - 900 * ago + ago * 37 % 5 * 2000) // 10**position}
    if dag_id == "reporting":
        script |= {"dialect": "spark"}
    start = due + 12 * position * MINUTE
    minutes = 240 if (task_id, ago) == ("summary", 0) else 6 + ago * 7 % 5
    return _scheduled(dag_id, task_id, script, due, start, minutes)


def _scheduled(dag_id, task_id, script, due, start, minutes):
    event = task(f"{dag_id}.{task_id}", 0, script, run=f"scheduled__{format_moment(due)}")
    event["run"]["facets"][facets.TASK] |= {
        "logicalDate": format_moment(due),
        "startTime": format_moment(start),
        "dagDigest": dag_id,
    }
    return event | {"eventTime": format_moment(start + minutes * MINUTE)}


def _oddities(time):
    fan_out = (f"INSERT INTO mart.m{n:02} SELECT d FROM dim.calendar" for n in range(HUB_CONSUMERS))
    filtered = (f"INSERT INTO dw.f{n} SELECT x FROM dw.keys WHERE id > 0" for n in range(4))
    events = [
        engine("import_orders", 0, [dataset("shop.orders", SOURCE)], ["ods.orders"]),
        engine("ann", 0, adhoc=True, sql="CREATE TABLE lab.copy AS SELECT city FROM dwd.booking"),
        task("odd.ping", 0, "INSERT INTO dw.ping SELECT x FROM dw.pong"),
        task("odd.pong", 0, "INSERT INTO dw.pong SELECT x FROM dw.ping"),
        task("odd.fan_out", 0, *fan_out),
        task("odd.keys", 0, *filtered, "INSERT INTO dw.z SELECT id FROM dw.keys"),
        task("odd.markup", 0, f"INSERT INTO `dw`.`{MARKUP}` SELECT '{MARKUP}' || x, x FROM dw.s"),
        task("odd.chinese", 0, "INSERT INTO `数仓`.`酒店订单` SELECT x AS `金额` FROM dw.s"),
        task("odd.long", 0, f"INSERT INTO {LONG_TABLE} SELECT x FROM dw.s"),
        task("odd.broken", 0, "INSERT INTO dw.broken SELEC x FORM"),
    ]
    return [event | {"eventTime": format_moment(time)} for event in events]
