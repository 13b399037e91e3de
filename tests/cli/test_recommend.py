import json

import pytest

from tests.dependencies.site import at, dag, load, scan_events, task
from tests.warehouse import day

ODS = dag("ods", at(1), task("orders", load("ods.orders")), task("py", python=True))
DW = dag("dw.v2", at(3), task("g.sales", load("dw.sales", "ods.orders"), group="g"))


@pytest.fixture
def recommend(cli, ingest):
    ingest(*(json.loads(event) for spec in (ODS, DW) for event in scan_events(spec, day(1))))
    return lambda *arguments: cli("recommend", *arguments)


def test_json_and_text(recommend):
    result = recommend("--format", "json")
    (finding,) = result.json["findings"]
    assert (result.code, result.json["tasks"], result.json["unchecked"]) == (1, 3, ["ods.py"])
    assert [finding[key] for key in ("kind", "task", "upstream", "tables")] == [
        "missing",
        "dw.v2.g.sales",
        "ods.orders",
        ["ods.orders"],
    ]
    lines = recommend().out.splitlines()
    assert lines[0] == f"missing: {finding['message']}"
    assert '    ) >> dag.get_task("g.sales")' in lines
    assert lines[-2:] == ["Checked 3 tasks: 1 missing.", "No tables are known of ods.py."]


def test_a_task_can_say_that_it_has_no_tables(cli, ingest):
    marks = {"all": ["*"], "named": ["unchecked"], "other": ["needless"]}
    spec = dag("d", at(1), *(task(name, python=True, silenced=own) for name, own in marks.items()))
    ingest(*map(json.loads, scan_events(spec, day(1))))
    assert cli("recommend", "--format", "json").json["unchecked"] == ["d.other"]


def test_a_dag_a_group_or_a_task(recommend):
    names = ("dw.v2", "dw.v2.g", "dw.v2.g.sales", "ods", "ods.orders")
    assert [recommend(name).code for name in names] == [1, 1, 1, 0, 0]
    unknown = recommend("ods.order")
    assert (unknown.code, unknown.out) == (2, "")
    assert "  ods.orders" in unknown.err


def test_an_empty_store_says_how_to_begin(cli):
    result = cli("recommend", "--format", "json")
    assert (result.code, result.json["findings"]) == (0, [])
    assert "scan --dags" in result.err
