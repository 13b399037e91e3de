"""Large, deep and hostile input. Times are measured in ``benchmarks/``, not here."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from airflow_ctrip_lineage import analyze_sql
from airflow_ctrip_lineage.extract.deep_nesting import room_for_deep_nesting
from airflow_ctrip_lineage.model.limits import MAX_NESTING, MAX_SCRIPT_BYTES
from tests.extract import large_scripts

GOOD = "insert into o (x) select a from s"
NESTINGS = {
    "subqueries": lambda n: "select a from (" * n + "select a from s" + ") x" * n,
    "scalar subqueries": lambda n: "select (" * n + "select a from s" + ") as a" * n,
    "filters": lambda n: "select a from s where a in (" * n + "select a from s" + ")" * n,
    "parentheses": lambda n: "select " + "(" * n + "a" + ")" * n + " from s",
    "calls": lambda n: "select " + "nvl(1, " * n + "a" + ")" * n + " as a from s",
    "arrays": lambda n: "select " + "array(" * n + "a" + ")" * n + " as a from s",
    "casts": lambda n: "select " + "cast(" * n + "a" + " as date)" * n + " as a from s",
    "cases": lambda n: "select " + "case when 1 then " * n + "a" + " end" * n + " as a from s",
}


def messages(analysis):
    return [problem.message for problem in analysis.problems]


@pytest.mark.parametrize("shape", NESTINGS)
def test_nesting_works_up_to_the_limit_and_no_further(shape):
    limit = sys.getrecursionlimit()
    within = analyze_sql(f"create table o as {NESTINGS[shape](MAX_NESTING)}", "spark", "")
    beyond = analyze_sql(
        f"create table p as {NESTINGS[shape](MAX_NESTING + 1)}; {GOOD}", "spark", ""
    )

    assert (within.to_dict()["columns"], messages(within)) == ({"o.a": ["s.a"]}, [])
    assert beyond.to_dict()["columns"] == {"o.x": ["s.a"]}
    assert messages(beyond) == ["the statement is nested more than 200 levels deep"]
    assert sys.getrecursionlimit() == limit


def test_the_first_analysis_to_end_leaves_the_others_their_room():
    limit, first = sys.getrecursionlimit(), ExitStack()
    first.enter_context(room_for_deep_nesting())
    raised = sys.getrecursionlimit()
    with room_for_deep_nesting():
        first.close()
        assert sys.getrecursionlimit() == raised
    assert sys.getrecursionlimit() == limit


def test_brackets_in_strings_and_comments_are_not_nesting():
    deep = "(" * 1000
    assert analyze_sql(f"{GOOD} where b = '{deep}' -- {deep}").problems == ()


def test_extreme_nesting_does_not_crash_the_process():
    # In a process of its own, since the compiled parser fails with a segmentation fault.
    program = """
import json, sys
from airflow_ctrip_lineage import analyze_sql
for head, unit in json.load(sys.stdin):
    print(len(analyze_sql(head + unit * 25_000 + " a", "spark").problems))
"""
    units = ["(select ", "not ", "- ", "case when ", "a[", "a = not ", "interval ", "any ", "if "]
    shapes = [("select ", unit) for unit in units]
    shapes += [("select a::", "array<"), ("select a::", "map<int,"), ("", "with x as (select 1) ")]
    done = subprocess.run(
        [sys.executable, "-c", program], input=json.dumps(shapes), capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.split()) == (0, ["1"] * len(shapes))


def test_a_script_over_the_size_limit_is_refused():
    analysis = analyze_sql(GOOD + " -- " + "汉" * (MAX_SCRIPT_BYTES // 3))
    assert (analysis.writes, messages(analysis)) == ((), ["the script is larger than 16 MiB"])


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("set a=xxxxxxxx;" + "set a=${a}${a};" * 40, "variables expand"),
        ("select " + "array[" * 60 + "1" + "]" * 60 + " x y z", "parse"),
        ("select `(.*)*(.*)*x` from (select 1 a) t", "too intricate"),
        (
            "with c0 as (select 1 a)"
            + "".join(f", c{i + 1} as (select * from c{i} x, c{i} y)" for i in range(40))
            + " select * from c40",
            "more than 100,000 columns",
        ),
        (f"insert into {'x' * 2000} select 1", "longer than 1,000 bytes"),
    ],
    ids=["variables", "backtracking", "pattern", "stars", "name"],
)
def test_input_that_would_explode_costs_only_itself(sql, cause):
    analysis = analyze_sql(f"{sql}; {GOOD}", default_database="")
    assert cause in messages(analysis)[0]
    assert analysis.to_dict()["columns"] == {"o.x": ["s.a"]}


@pytest.mark.parametrize(
    ("build", "size", "column", "sources"),
    [
        (large_scripts.wide, 3000, "o.d2999", 1),
        (large_scripts.unions, 3000, "o.b", 3000),
        (large_scripts.predicate, 20_000, "o.a", 1),
        (large_scripts.temporary_chain, 2400, "o1200.a", 1),
        (large_scripts.doubling_ctes, 40, "o.a", 2),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_large_scripts(build, size, column, sources):
    sql, schemas = build(size)
    result = analyze_sql(sql, "hive", "", schemas).to_dict()
    assert (len(result["columns"][column]), result["problems"]) == (sources, [])
    assert max(len(edge["expression"]) for edge in result["edges"]) <= 300
