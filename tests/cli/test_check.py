"""What `check` finds. Each change is judged against git and against the store."""

import os
import shutil
import subprocess
import sys
from unittest import mock

import pytest

from airflow_ctrip_lineage.cli.main import main
from airflow_ctrip_lineage.cli.views.check_report import with_short_paths
from tests.cli.changes import FILES, apply, commit, export_job, summary

NO_PRICE = {"ddl/ods.sql": ("price int, ", "")}
BACKUP_WITHOUT_PRICE = {"ddl/dw.sql": ("price int, ", "")}
BI_SALE, BI_TOP = "mysql://bi:3306/bi.sale", "mysql://bi:3306/bi.top"

BREAKING = {
    "a dropped column": (
        NO_PRICE | BACKUP_WITHOUT_PRICE,
        {"dropped_column ods.orders.price": ["loose/fill.sql", "sale.sql"]},
    ),
    "a renamed column that only filters": (
        {"ddl/ods.sql": ("status", "state")},
        {"dropped_column ods.orders.status": ["sale.sql"]},
    ),
    "a column renamed by a migration": (
        {"z/001.sql": "alter table ods.orders change status state string;"},
        {"dropped_column ods.orders.status": ["sale.sql"]},
    ),
    "a column renamed under a view's star": (
        {"ddl/dw.sql": ("total", "amount")},
        {"dropped_column dw.sale.total": ["city.sh"]},
    ),
    "a column that a table loses through AS SELECT *": (
        {"ctas/1.sql": (", city", "")},
        {"dropped_column dw.c1.city": ["ctas/3.sql"]},
    ),
    "a column that a view leaves out": (
        {"ddl/ads.sql": ("select *", "select id, city")},
        {"dropped_column ads.all_sales.total": ["city.sh"]},
    ),
    "a column that Sqoop exports by name": (
        {"ddl/ads.sql": ("best", "most")},
        {"dropped_column ads.top.best": ["sqoop.sh"]},
    ),
    "a column that DataX exports by position": (
        {
            "ddl/dw.sql": ("(id int, city int, total", "(city int, total"),
            "sale.sql": ("o.id, ", ""),
        },
        {f"shifted_insert {BI_SALE}": ["export.json"]},
    ),
    "a dropped table": (
        {"z/001.sql": "drop table ads.city;"},
        {"dropped_table ads.city": ["city.sh", "top.sh"]},
    ),
    "a renamed table": (
        {
            "z/001.sql": "alter table ads.city rename to ads.town;",
            "city.sh": ("ads.city", "ads.town"),
        },
        {"dropped_table ads.city": ["top.sh"]},
    ),
    "a table renamed in its DDL": (
        {"ddl/ads.sql": ("ads.city", "ads.town"), "city.sh": ("ads.city", "ads.town")},
        {"dropped_table ads.city": ["top.sh"]},
    ),
    "a deleted view": (
        {"ddl/ads.sql": ("create view ads.all_sales as select * from dw.sale;", "")},
        {"dropped_table ads.all_sales": ["city.sh"]},
    ),
    "a deleted job": ({"city.sh": None}, {"lost_writer ads.city": ["top.sh"]}),
    "a job that writes elsewhere": (
        {"sale.sql": ("dw.sale", "dw.sale_2")},
        {"lost_writer dw.sale": ["ddl/ads.sql", "export.json"]},
    ),
    "a deleted file that a script runs": (
        {"sql/top.hql": None},
        {"deleted_file sql/top.hql": ["top.sh"], "lost_writer ads.top": ["sqoop.sh"]},
    ),
    "a column that is no longer written": (
        {"sql/top.hql": "insert into ads.top (city) select city from ads.city"},
        {"lost_writer ads.top.best": ["sqoop.sh"]},
    ),
    "a column dropped from a table with no schema": (
        {"loose/fill.sql": (", price", "")},
        {"lost_writer tmp.loose.price": ["loose/use.sql"]},
    ),
    "a misspelled column": (
        {"sql/top.hql": ("gmv", "gvm")},
        {"unresolved_column gvm": ["top.sh"]},
    ),
    "a column added to the DDL alone": (
        {"ddl/ads.sql": ("city int, gmv", "city int, orders int, gmv")},
        {"shifted_insert ads.city": ["city.sh"]},
    ),
    "columns swapped in the DDL": (
        {"ddl/ads.sql": ("city int, gmv int", "gmv int, city int")},
        {"shifted_insert ads.city": ["city.sh"]},
    ),
    "columns swapped in the select list": (
        {"sale.sql": ("o.city, o.price * 2", "o.price * 2, o.city")},
        {"shifted_insert dw.sale": ["sale.sql"]},
    ),
    "a column added at different places": (
        {
            "ddl/ads.sql": ("gmv int", "gmv int, orders int"),
            "city.sh": ("city, sum", "city, count(*), sum"),
        },
        {"shifted_insert ads.city": ["city.sh"]},
    ),
    "a column added under a star": (
        {"ddl/ods.sql": ("status string", "status string, note string")},
        {"shifted_insert dw.backup": ["backup.sql"]},
    ),
    "columns swapped under a star": (
        {"ddl/ods.sql": ("city int, price int", "price int, city int")},
        {"shifted_insert dw.backup": ["backup.sql"]},
    ),
    "a column put before one that DataX exports": (
        {
            "ddl/dw.sql": ("city int, total", "city int, tax int, total"),
            "sale.sql": ("o.city,", "o.city, o.price / 9,"),
        },
        {f"shifted_insert {BI_SALE}": ["export.json"]},
    ),
    "columns swapped for a table with no schema": (
        {"loose/fill.sql": ("city, price", "price, city")},
        {"shifted_insert tmp.loose": ["loose/fill.sql"]},
    ),
    "columns swapped in one branch of a UNION": (
        {"union.sql": ("id, city from dw", "city, id from dw")},
        {"shifted_insert dw.both": ["union.sql"]},
    ),
    "a new job with crossed columns": (
        {"new.sql": "insert into dw.backup select city, id, price, status from ods.orders"},
        {"shifted_insert dw.backup": ["new.sql"]},
    ),
    "a break in a file that also moved": (
        {"sale.sql": None, "b/s.sql": FILES["sale.sql"].replace("o.id, o.city", "o.city, o.id")},
        {"shifted_insert dw.sale": ["b/s.sql"]},
    ),
}

HARMLESS = {
    "no change": {},
    "a reformatting": {
        "sale.sql": "-- Paid only.\r\nINSERT OVERWRITE TABLE `dw`.`sale` SELECT O.ID, o.city,\r\n"
        "\to.price*2 /* both ways */ FROM ods.orders o WHERE status='PAID'",
        "old_gap.sql": "INSERT INTO dw.copy\nSELECT *\nFROM ext.unknown\n",
        "old_fault.sql": "\n\n" + FILES["old_fault.sql"].upper(),
    },
    "another encoding": {"sale.sql": ("-- 订单\n" + FILES["sale.sql"]).encode("utf-16")},
    "moved files": {
        **dict.fromkeys(["sale.sql", "ddl/dw.sql", "old_gap.sql", "old_fault.sql"]),
        "订单 jobs/a.sql": FILES["sale.sql"],
        "zz.sql": FILES["ddl/dw.sql"],
        "b/gap.sql": FILES["old_gap.sql"],
        "b/fault.sql": FILES["old_fault.sql"],
    },
    "two jobs joined in one file": {
        "old_fault.sql": None,
        "backup.sql": FILES["backup.sql"] + FILES["old_fault.sql"],
    },
    "a rename with its readers mended": {
        "ddl/dw.sql": ("total", "amount"),
        "city.sh": ("total", "amount"),
    },
    "a rename of every column's source": {
        "ddl/ods.sql": ("price", "cost"),
        "sale.sql": ("price", "cost"),
        "loose/fill.sql": ("price", "cost as price"),
    },
    "a column added in both places, and its export mended": {
        "ddl/dw.sql": ("city int, total", "city int, tax int, total"),
        "sale.sql": ("o.city,", "o.city, o.price / 9,"),
        "export.json": export_job([0, 3]),
    },
    "columns moved in both places": {
        "ddl/ads.sql": ("city int, gmv int", "gmv int, city int"),
        "city.sh": ("select city, sum(total)", "select sum(total), city"),
    },
    "a term moved to a new column": {
        "union.sql": "create table dw.both (k int, v int, w int); insert into dw.both "
        "select id, city, 0 from ods.orders union all select id, 0, city from dw.backup"
    },
    "another formula": {"sale.sql": ("o.price * 2", "o.price * 3 + o.city")},
    "a swap that aliases own up to": {
        "sql/top.hql": ("city, gmv", "gmv as city, city as best"),
    },
    "an alias replaced by an expression": {"loose/fill.sql": ("price", "abs(price)")},
    "a chain retired whole": dict.fromkeys(["top.sh", "sql/top.hql", "sqoop.sh"]),
    "a writer replaced by another": {
        "city.sh": None,
        "city.sql": "insert into ads.city select city, max(total) from dw.sale group by city",
    },
    "a table that is dropped and made again": {
        "ddl/ads.sql": (
            "create table ads.top",
            "drop table if exists ads.top; create table ads.top",
        ),
    },
    "an edit beside an old fault": {"old_fault.sql": ("id,", "id + 1 as id,")},
}

UNCHECKED = {
    "SQL that no longer parses": (
        {"sale.sql": "insert overwrite table dw.sale selec (("},
        "sale.sql",
    ),
    "DDL that no longer parses": ({"ddl/dw.sql": "create table dw.sale (id int,, ("}, "ddl/dw.sql"),
    "a job file that is cut short": ({"export.json": FILES["export.json"][:-40]}, "export.json"),
    "a job file that is emptied": ({"export.json": ""}, "export.json"),
    "a binary file": ({"sale.sql": bytes(range(256))}, "sale.sql"),
    "a writer that becomes a program": (
        {"city.sh": "#!/bin/bash\nrun_city_job --all\n"},
        "city.sh",
    ),
    "an edit to a job with an old gap": ({"old_gap.sql": ("unknown", "unknown2")}, "old_gap.sql"),
    "an ALTER with no schema": ({"z.sql": "alter table tmp.loose change price p int"}, "z.sql"),
    "a column put in the middle with no schema": (
        {"loose/fill.sql": ("id, ", "id, status, ")},
        "loose/fill.sql",
    ),
}


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    """The files, committed, and scanned into a store from a folder that is no test's own."""
    folder = tmp_path_factory.mktemp("deployed")
    commit(folder / "etl", FILES)
    with mock.patch.dict(os.environ, {"AIRFLOW_HOME": str(folder)}):
        assert main(["scan", str(folder / "etl"), "--format", "json"]) == 1  # the old fault and gap
    return folder


# The second pass needs no server, but is left out of the quick tests for its time.
@pytest.fixture(
    params=["git", pytest.param("store", marks=[pytest.mark.servers, pytest.mark.once])]
)
def check(request, deployed, home, cli, monkeypatch):
    shutil.copytree(deployed / "etl", home / "etl", ignore=shutil.ignore_patterns(".git"))
    (home / "etl/.git").write_text(f"gitdir: {deployed}/etl/.git")
    monkeypatch.setenv("AIRFLOW_HOME", str(deployed))
    monkeypatch.chdir(home / "etl")
    base = ["--base", "HEAD"] if request.param == "git" else []

    def check_edits(edits, format="json"):
        apply(".", edits)
        return cli("check", ".", *base, "--format", format)

    return check_edits


@pytest.mark.parametrize(("edits", "expected"), BREAKING.values(), ids=BREAKING)
def test_a_breaking_change_is_found(check, edits, expected):
    result = check(edits)
    assert (summary(result.json), result.json["unchecked"], result.code) == (expected, [], 1)


@pytest.mark.parametrize("edits", HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_reports_nothing(check, edits):
    result = check(edits)
    assert (result.json["findings"], result.json["unchecked"], result.code) == ([], [], 0)


@pytest.mark.parametrize(("edits", "path"), UNCHECKED.values(), ids=UNCHECKED)
def test_what_cannot_be_analyzed_is_said_and_breeds_no_finding(check, edits, path):
    result = check(edits)
    assert (result.json["findings"], result.code) == ([], 1)
    assert path in [remark["path"] for remark in result.json["unchecked"]]


def test_a_finding_is_followed_through_views_and_exports(check):
    (finding,) = check(NO_PRICE | BACKUP_WITHOUT_PRICE).json["findings"]
    assert finding["cause"] == {"job": "file:ddl/ods.sql", "path": "ddl/ods.sql"}
    assert {remark["path"]: remark["line"] for remark in finding["broken"]}["sale.sql"] == 2
    assert finding["tables"] == []
    assert finding["columns"] == [
        *("ads.all_sales.total", "ads.city.gmv", "ads.top.best", "dw.sale.total"),
        *(f"{BI_SALE}.total", f"{BI_TOP}.best", "tmp.loose.price", "tmp.use.price"),
    ]
    assert "file:backup.sql" not in finding["jobs"]
    assert {"file:city.sh", "file:export.json", "file:sqoop.sh"} <= set(finding["jobs"])


def test_a_filter_reaches_whole_tables(check):
    (finding,) = check({"ddl/ods.sql": ("status", "state")}).json["findings"]
    assert finding["message"] == "The column ods.orders.status is renamed to state"
    assert finding["tables"] == ["ads.all_sales", "ads.city", "ads.top", "dw.sale", BI_SALE, BI_TOP]


def test_the_text_says_what_moved_and_what_was_not_understood(check):
    lines = check({"sql/top.hql": ("city, gmv", "gmv, city")}, "text").out.splitlines()
    assert lines[:4] == [
        "Values land in the wrong columns of ads.top",
        "  Changed in  top.sh",
        "  Breaks      top.sh: city gets ads.city.gmv, which belongs in best",
        "  Breaks      top.sh: best gets ads.city.city, which belongs in city",
    ]
    assert "Not wholly understood, so not wholly checked: old_gap.sql" in lines


def test_users_text_stays_text_in_markdown(check):
    markdown_it = pytest.importorskip("markdown_it")
    name = "``<img src=x> @team [a](b) *c* | #1\n# d.sql"
    edits = {name: "select `<b>@x_y_</b>`, `www.example.com` from ods.orders", "city.sh": None}
    tokens = markdown_it.MarkdownIt().parse(check(edits, "markdown").out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert not set("<@[*|#`_") & set("".join(c.content for c in inline if c.type == "text"))
    code = [child.content for child in inline if child.type == "code_inline"]
    assert {"<b>@x_y_</b>", "www.example.com", name.replace("\n", " ") + ":1"} <= set(code)


def test_the_command_starts_without_airflow(deployed):
    program = (
        "import sys; from airflow_ctrip_lineage.cli.main import main; "
        "code = main(['check', '.', '--base', 'HEAD']); assert 'airflow' not in sys.modules; "
        "sys.exit(code)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=deployed / "etl", capture_output=True
    )
    assert (done.returncode, done.stdout[:11]) == (0, b"No findings")


def test_no_kind_of_job_shows_the_working_folder(home):
    names = [f"{kind}{home.resolve()}/dags/a.py" for kind in ("", "file:", "dag-file:")]
    assert with_short_paths(names) == ["dags/a.py", "file:dags/a.py", "dag-file:dags/a.py"]
