"""DAGs without Airflow: their structures, and the events of scanning and of running them.

In SQL, `{ds}`, `{yesterday}` and `{hour}` stand for the run's dates.
"""

import json
from datetime import timedelta

from airflow_ctrip_lineage.dag_scanner.sample_run import sample_run
from airflow_ctrip_lineage.events import facets
from airflow_ctrip_lineage.events.scan import ScannedJob, scan_event
from airflow_ctrip_lineage.events.task_events import dag_event
from airflow_ctrip_lineage.insights.dependencies import audit, load_warehouse
from airflow_ctrip_lineage.model import moments
from airflow_ctrip_lineage.model.digests import digest
from airflow_ctrip_lineage.model.moments import as_datetime
from airflow_ctrip_lineage.model.report import Script, Task
from tests import warehouse
from tests.warehouse import day

HOUR = 1 / 24
MANUAL = {"timetable": "NullTimetable"}
_NOT_STRUCTURE = ("sql", "dialect", "opaque")


def cron(expression, zone="UTC", kind="CronTriggerTimetable"):
    return {"timetable": kind, "crons": [expression], "timezone": zone}


def at(hour):
    return cron(f"0 {hour} * * *")


def on_assets(condition):
    return {"timetable": "AssetTriggeredTimetable", "assets": condition}


def load(target, *sources, into="dt = '{ds}'", where="dt = '{ds}'", verb="OVERWRITE"):
    selects = [f"SELECT x FROM {source}{f' WHERE {where}' if where else ''}" for source in sources]
    query = " UNION ALL ".join(selects) or "SELECT 1 AS x"
    return f"INSERT {verb} TABLE {target} {f'PARTITION ({into}) ' if into else ''}{query}"


def task(task_id, sql=None, after=(), **fields):
    upstream = after.split() if isinstance(after, str) else list(after)
    return {"taskId": task_id, "operator": "X", "upstream": upstream, "sql": sql} | fields


def sensor(task_id, dag_id, *task_ids, hours=0, after=(), **target):
    wait = {"dagId": dag_id, "taskIds": task_ids, "deltaSeconds": hours * 3600} | target
    return task(task_id, after=after, role="sensor", waitsFor=[wait])


def dag(dag_id, schedule, *tasks):
    return {"dagId": dag_id, "schedule": schedule, "tasks": tasks}


def structure_of(spec):
    tasks = [{k: v for k, v in one.items() if k not in _NOT_STRUCTURE} for one in spec["tasks"]]
    return json.loads(json.dumps(spec | {"tasks": tasks}))


def rendered(sql, logical_date):
    date = as_datetime(logical_date)
    yesterday = date - timedelta(days=1)
    return sql.format(ds=f"{date:%F}", yesterday=f"{yesterday:%F}", hour=f"{date:%H}")


def _scripts(sql, dialect):
    return (Script(sql, dialect=dialect, database="dw"),) if sql else ()


def _scan_event(job, time, **details):
    event = scan_event(job, "default", time, **details)
    name = f"{job.name} {time - day(0)} {[script.text for script in job.scripts]}"
    return json.dumps(warehouse.with_run_id(event, name)).encode()


def scan_events(spec, time):
    structure = structure_of(spec)
    version, date = digest(structure), sample_run(structure).logical_date
    yield dag_event("default", version, structure)
    for one in spec["tasks"]:
        sql, dialect = one["sql"] or "", one.get("dialect", "hive")
        job = ScannedJob(
            f"{spec['dagId']}.{one['taskId']}",
            f"/dags/{spec['dagId']}.py",
            _scripts(sql.format(ds="${ds}", yesterday="${ds}", hour="${ds}"), dialect),
            task=Task(spec["dagId"], one["taskId"], logical_date=date, dag_digest=version),
            opaque=one.get("opaque", False),
            sample=_scripts(rendered(sql, date), dialect),
        )
        yield _scan_event(job, time)


def run_events(spec, logical, start, end, kind="scheduled", only=None, **more):
    """The times are in days, as `tests.warehouse.day` counts them."""
    structure, date = structure_of(spec), moments.format_moment(day(logical))
    version = digest(structure)
    yield dag_event("default", version, structure)
    for one in spec["tasks"]:
        if not one.get("empty") and only in (None, one["taskId"]):
            texts = [rendered(one["sql"], day(logical))] if one["sql"] else []
            sql = [{"text": text, "dialect": one.get("dialect", "hive")} for text in texts]
            event = warehouse.task("x", end, *sql, run=f"{kind}__{date}", **more)
            name = f"{spec['dagId']}.{one['taskId']}"
            event["job"]["name"] = name
            event["run"]["runId"] = digest([name, event["run"]["runId"]])
            event["run"]["facets"][facets.SCRIPTS]["opaque"] = one.get("opaque", False)
            event["run"]["facets"][facets.TASK] |= {
                "dagId": spec["dagId"],
                "taskId": one["taskId"],
                "logicalDate": date,
                "startTime": moments.format_moment(day(start)),
                "dagDigest": version,
            }
            yield json.dumps(event).encode()


def _time_of_day(spec):
    return sample_run(spec).logical_date % moments.DAY / moments.DAY


class Site(warehouse.Warehouse):
    def define(self, *tables, partitions="dt STRING"):
        ddl = (f"CREATE TABLE {t} (x INT) PARTITIONED BY ({partitions});" for t in tables)
        self.feed(warehouse.scanned(f"/ddl/{tables[0]}.hql", -400, "".join(ddl)))

    def scan(self, *specs, when=19):
        self.feed(*(event for spec in specs for event in scan_events(spec, day(when))))

    def scan_gone(self, spec, when=19.5):
        jobs = (ScannedJob(f"{spec['dagId']}.{one['taskId']}", "/x") for one in spec["tasks"])
        self.feed(*(_scan_event(job, day(when), gone=True) for job in jobs))

    def run(self, spec, on=18, start=None, minutes=10, **more):
        """The run that its schedule gives the day, or with a fraction, that logical date."""
        if isinstance(on, int):
            on += _time_of_day(spec)
        start = on if start is None else start
        self.feed(*run_events(spec, on, start, start + minutes * HOUR / 60, **more))

    def run_all(self, specs, on=18):
        dates = [(spec, on + _time_of_day(spec)) for spec in specs]
        self.feed(*(e for spec, date in dates for e in run_events(spec, date, date, date + 0.01)))

    def audit(self, days=0):
        return audit(load_warehouse(self.store, self.rules.mapping), races_days=days)

    def findings(self, days=0):
        return [(one.kind, one.task, one.upstream or one.table) for one in self.audit(days)]
