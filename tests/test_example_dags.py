import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.servers.airflow_home import AIRFLOW_3, AirflowHome

ROOT = Path(__file__).parents[1]
DAG_BAG = "airflow.dag_processing.dagbag" if AIRFLOW_3 else "airflow.models.dagbag"
DESCRIBE_DAGS = f"""
import json, pathlib
from {DAG_BAG} import DagBag
from airflow_ctrip_lineage.listeners.dag_structure import dag_structure

bag = DagBag()
tasks = [task for dag in bag.dags.values() for task in dag.tasks]
pathlib.Path("dags.json").write_text(json.dumps({{
    "errors": bag.import_errors,
    "dags": [dag_structure(dag) for dag in bag.dags.values()],
    "scripts": [getattr(task, "hql", None) or getattr(task, "sql", "") for task in tasks],
}}))
"""
TRACE = [
    "mysql://hotel-db:3306/hotel.orders.total_price",
    "ods.hotel_order.amount",
    "dwd.hotel_booking.paid_cny",
    "dws.city_sales_1d.gmv_cny",
    "ads.destination_ranking.gmv_cny",
    "mysql://report-db:3306/report.destination_ranking.gmv",
]
REPORTS = "mysql://report-db:3306/report"
CONTACT_COLUMNS = ("accounts_on_mobile", "mobile", "mobile_hash")


@pytest.fixture
def home(tmp_path):
    return AirflowHome(tmp_path, ROOT / "dags")


def test_the_dags_import_find_their_sql_and_wait_for_tasks_that_exist(home):
    home.run(sys.executable, "-c", DESCRIBE_DAGS)
    found = json.loads((home.folder / "dags.json").read_text())
    assert found["errors"] == {}
    assert not [script for script in found["scripts"] if script.endswith((".sql", ".hql"))]
    tasks = {(dag["dagId"], task["taskId"]): task for dag in found["dags"] for task in dag["tasks"]}
    waits = [wait for task in tasks.values() for wait in task.get("waitsFor", ())]
    awaited = {(wait["dagId"], task_id) for wait in waits for task_id in wait["taskIds"]}
    assert awaited
    assert awaited <= tasks.keys()
    ours = [task for (dag_id, _), task in tasks.items() if dag_id.startswith("ctrip_lineage_")]
    assert {(task["switchedOff"], *task["silenced"]) for task in ours} == {(True, "unchecked")}


def path_between(answer, source, target):
    """The one chain of edges from `source` to `target`, as its nodes and its jobs."""
    steps = {edge["source"]: edge for edge in answer["edges"]}
    nodes, jobs = [source], []
    while nodes[-1] != target:
        (job,) = steps[nodes[-1]]["jobs"]
        jobs.append(job["job"])
        nodes.append(steps[nodes[-1]]["target"])
    return nodes, jobs


@pytest.mark.parametrize(
    "dags", [False, pytest.param(True, marks=pytest.mark.servers)], ids=["files", "dags"]
)
def test_one_trace_runs_from_mysql_through_four_engines_to_a_report(home, dags):
    warehouse = ROOT / "dags/warehouse"
    summary = home.ask("scan", warehouse, *(["--dags", warehouse] if dags else []))
    assert (summary["problems"], summary["missing_schemas"]) == ([], [])

    nodes, jobs = path_between(home.ask("upstream", TRACE[-1]), TRACE[0], TRACE[-1])
    assert nodes == TRACE
    assert [job.removeprefix(f"file:{warehouse.resolve()}/") for job in jobs] == [
        ("datax/hotel_order.json", "travel_ods.hotel_order")[dags],
        ("dwd/hotel_booking.hql", "travel_dwd.hotel_booking")[dags],
        ("dws/city_sales_1d.spark.sql", "travel_dws.city_sales_1d")[dags],
        ("ads/destination_ranking.presto.sql", "travel_ads.destination_ranking")[dags],
        ("datax/destination_ranking.json", "travel_ads.export_destination_ranking")[dags],
    ]
    # Through Sqoop, a shell script's Hive, Spark, Presto and Sqoop again.
    mobile = home.ask("downstream", "mysql://crm-db:3306/crm.member.mobile")["nodes"]
    assert [node["name"] for node in mobile] == [
        "ods.member.mobile",
        *(f"ads.member_contact.{column}" for column in CONTACT_COLUMNS),
        "dwd.dim_member.mobile_masked",
        "dws.member_spend_30d.mobile_masked",
        *(f"{REPORTS}.member_contact.{column}" for column in CONTACT_COLUMNS),
        "ads.top_member.mobile_masked",
        "mysql://report-db:3306/report.top_member.mobile_masked",
    ]
    # Through DataX as a shell script starts it.
    (country,) = home.ask("upstream", "ods.city.country")["edges"]
    assert country["source"] == "mysql://hotel-db:3306/hotel.country.name"
    assert [entry["job"] for entry in summary["opaque"]] == ["travel_ods.exchange_rate"] * dags


@pytest.mark.servers
def test_the_demo_prints_both_trees_and_the_planted_faults(demo):
    output = demo.output
    with closing(sqlite3.connect(demo.clone / ".demo/tours.db")) as database:
        revenue = dict(database.execute("SELECT city, revenue FROM city_revenue"))
    assert revenue == {"Beijing": 1700, "Shanghai": 240}
    assert [name for name in TRACE if name not in output] == []
    assert "ticket.discount" in output
    assert "day_tours.tour_sale" in output
    assert "missing: travel_ads.destination_ranking does not wait for travel_ods.city" in output
    assert "needless: travel_dws.city_sales_1d waits for travel_dwd.dim_member" in output
    assert "1 missing, 1 needless." in output
    assert "has no rows" in output
    assert f"{REPORTS}.member_contact.mobile " in output
    assert "count stops phone" in output
    assert "sha256 stops phone" in output
    assert "1 violation of 1 policy." in output


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


@pytest.mark.servers
@pytest.mark.once
def test_the_audit_dag_fails_until_the_planted_faults_are_mended(tmp_path):
    dags = shutil.copytree(ROOT / "dags/warehouse", tmp_path / "warehouse")
    running = shutil.copytree(ROOT / "dags/sqlite", tmp_path / "running")
    shutil.copy(ROOT / "dags/lineage_audit.py", running)
    tours = {"conn_type": "sqlite", "host": str(tmp_path / "tours.db")}
    home = AirflowHome(tmp_path, running, connections={"day_tours": tours})
    home.make_database()
    home.ask("scan", dags, "--dags", dags)
    failed = home.run("airflow", "dags", "test", "ctrip_lineage_audit", check=False)
    assert failed.returncode == 1
    assert "does not wait for travel_ods.city" in failed.stdout + failed.stderr

    found = home.run("ctrip-lineage", "recommend", "--format", "json", check=False).stdout
    missing, _ = json.loads(found)["findings"]
    with (dags / "travel_ads.py").open("a") as file:
        file.write(missing["code"])
    edit(dags / "travel_dws.py", "members >> city_sales", "")
    edit(running / "daily_refund.sql", "'CANCELED'", "'CANCELLED'")
    home.ask("scan", dags, "--dags", dags)
    home.run("airflow", "dags", "test", "day_tours")
    assert home.ask("recommend")["findings"] == []
    home.run("airflow", "dags", "test", "ctrip_lineage_audit")
