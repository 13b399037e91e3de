"""All views but the tree, under `serve`."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from airflow_ctrip_lineage.cli.views.csv_output import csv_bytes
from tests.page.browser import expect
from tests.page.warehouse import HOURS, HUB_CONSUMERS, LONG_TABLE, MARKUP, MARKUP_TABLE, NIGHTS

pytestmark = [pytest.mark.servers, pytest.mark.once]

BOOKING = {"name": "dwd.booking"}
# A view, its parameters, a text that it shows, and cells of one row of its export.
VIEWS = [
    ("", {}, "Showing the first 50", {"name": "mart.m59", "type": "table"}),
    ("", {"q": "member_spend"}, "warehouse.member_spend", {"type": "task"}),
    ("lineage", BOOKING, "ods.orders", {"source": "ods.orders", "tags": "phone"}),
    ("columns", BOOKING, "目的地城市", {"column": "city", "comment": "目的地城市"}),
    ("producers", BOOKING, "warehouse.booking", {"engine": "hive", "tables": "ods.orders"}),
    ("consumers", BOOKING, "warehouse.stage", {"tables": "dws.member_spend"}),
    ("partitions", BOOKING, "120,000", {"job": "warehouse.booking", "rows": "120000"}),
    ("runs", BOOKING, "warehouse.stage", {"access": "write", "rows": "120000"}),
    ("loads", {"name": "ads.summary"}, "later than usual", {"anomalies": "late"}),
    ("changes", BOOKING, "price * nights", {"change": "changed", "was": "price"}),
    ("tags", BOOKING, "from ods.orders.phone", {"name": "dwd.booking.phone", "inherited": "yes"}),
    ("dag", {"dag": "warehouse"}, "tmp.stage", {"relation": "writes", "table": "dwd.booking"}),
    ("task", {"dag": "reporting", "task": "summary"}, "does not wait", {"relation": "missing"}),
    ("findings", {}, "does not wait", {"kind": "missing", "upstream": "warehouse.city_sales"}),
    ("sensitive", {}, "dws.member_spend.phone", {"name": "ods.orders.phone", "inherited": "no"}),
    ("hot", {}, "dwd.booking", {"name": "dwd.booking", "jobs": "2"}),
    ("unused", {"verdict": "unknown"}, "dw.lonely", {"name": "dw.lonely", "verdict": "unknown"}),
    ("late", {}, "ads.summary", {"table": "ads.summary", "kind": "late"}),
    ("health", {}, "odd.broken", {"kind": "dead_letters", "count": "1"}),
]


@pytest.mark.parametrize(("view", "params", "text", "cells"), VIEWS, ids=[one[0] for one in VIEWS])
def test_a_view_opens_from_its_link_and_exports(visitor, view, params, text, cells):
    visitor.open(view, **params)
    visitor.sees(text)

    assert cells in [{key: row[key] for key in cells} for row in visitor.export()]


def test_a_slow_answer_never_replaces_that_to_a_later_search(visitor):
    visitor.open("health")
    held = []
    visitor.page.route(re.compile(r"search\?q=mart"), lambda route: held.append(route))
    with visitor.page.expect_request(re.compile("q=mart")):
        visitor.search.fill("mart")

    with visitor.page.expect_event("requestfailed", lambda request: "q=mart" in request.url):
        visitor.search.fill("lonely")

    expect(visitor.role("listbox").get_by_role("option")).to_have_text(["dw.lonelytable"])


def test_a_mistyped_name_gets_suggestions(visitor):
    visitor.expected_refusals = {404}
    visitor.open("columns", name="dwd.boking")

    visitor.role("alert").get_by_role("link", name="dwd.booking").click()

    visitor.sees("after coupons")


def test_the_charts_have_each_load_and_point_out_the_late_one(visitor):
    visitor.open("loads", name="ads.summary")

    ready = visitor.role("img", "Ready time (UTC)")
    expect(ready.locator("circle")).to_have_count(NIGHTS)
    expect(visitor.role("img", "Row count").locator("rect")).to_have_count(NIGHTS)
    heights = ready.locator("circle").evaluate_all("dots => dots.map(dot => dot.cy.baseVal.value)")
    assert heights[-1] < min(heights[:-1])
    expect(ready.locator("circle").last).to_have_class("odd")


def test_an_hourly_table_is_charted_by_its_delay(visitor):
    visitor.open("loads", name="dw.clicks")

    visitor.sees("usually ready 10 min past the hour")
    ready = visitor.role("img", "Ready time, after the logical date")
    expect(ready.locator("circle")).to_have_count(HOURS)
    expect(ready.locator("text")).to_contain_text(
        ["15 min", "60 min", re.compile(r"-\d\d \d\d:10")]
    )
    *usual, last = ready.locator("circle").evaluate_all("all => all.map(c => c.cy.baseVal.value)")
    assert last < min(usual) == max(usual)


@pytest.mark.parametrize(
    ("view", "text"), [("runs", "Older ones are left out"), ("loads", f"last {NIGHTS} loads")]
)
def test_a_history_that_was_cut_says_so_and_so_does_its_export(visitor, view, text):
    def cut(route):
        route.fulfill(json=route.fetch().json() | {"truncated": True})

    visitor.page.route(f"**/api/v1/table/{view}?*", cut)
    visitor.open(view, **BOOKING)
    visitor.sees(text)

    visitor.export()
    visitor.sees(text, ".toast")


def test_runs_are_narrowed_to_the_writes(visitor):
    visitor.open("runs", **BOOKING)

    visitor.role("combobox", "Show").select_option("writes")

    expect(visitor.role("table", "runs").locator("td:nth-child(3)")).to_have_text(
        ["write"] * NIGHTS
    )


def test_consumers_are_filtered_by_their_tables_too(visitor):
    visitor.open("consumers", **BOOKING)

    visitor.role("searchbox", "Filter by name").fill("tmp")

    jobs = visitor.role("table", "consumers").locator("td:first-child")
    expect(jobs).to_have_text(["warehouse.stage"])
    assert [row["job"] for row in visitor.export()] == ["warehouse.stage"]


def test_a_long_list_says_on_its_first_screen_that_it_is_a_part(visitor):
    visitor.open(q="mart", type="table")
    expect(visitor.root.get_by_text("Showing the first 50")).to_be_in_viewport()

    visitor.role("button", "Show more").click()

    expect(visitor.role("table", "Results").get_by_role("link")).to_have_count(HUB_CONSUMERS)


def test_changes_are_those_between_the_two_dates(visitor):
    today = datetime.now(timezone.utc).date()
    visitor.open("changes", **BOOKING, since=today - timedelta(days=10))
    expect(visitor.role("table", "Changes")).to_contain_text("ods.orders.nights")

    visitor.root.get_by_label("To", exact=True).fill(str(today - timedelta(days=8)))

    visitor.sees("Nothing changed between these dates")


def test_a_tag_is_set_flows_downstream_and_is_removed(visitor):
    visitor.open("tags", name="dim.calendar")
    visitor.role("combobox", "On").select_option("dim.calendar.d")
    visitor.role("combobox", "Tag").fill("holiday")
    visitor.role("button", "Set tag").click()
    expect(visitor.role("table", "Tags")).to_contain_text("holiday")
    visitor.open("columns", name="mart.m07")
    visitor.sees("holiday")

    visitor.open("tags", name="dim.calendar")
    visitor.role("button", "Remove holiday from dim.calendar.d").click()

    visitor.sees("It has no tags")


def test_code_is_copied_without_a_secure_context(visitor):
    visitor.page.add_init_script("delete Navigator.prototype.clipboard")
    visitor.open("dag", dag="reporting")

    code = visitor.copy("Copy the code")

    assert 'external_dag_id="warehouse"' in code
    assert code == visitor.root.locator(".card pre").first.text_content()


def test_markup_in_names_comments_sql_and_events_stays_text(visitor):
    def stays_text(text, within="main"):
        visitor.sees(text, within)
        assert visitor.root.locator("body :is(img, b, script, [href^=javascript])").count() == 0

    visitor.open("columns", name=MARKUP_TABLE)
    expect(visitor.role("cell", MARKUP)).to_be_visible()
    stays_text("<b>bold</b>")
    visitor.search.fill("<img")
    stays_text(MARKUP_TABLE, ".popup")
    visitor.open("lineage", name=MARKUP_TABLE)
    visitor.select("dw.s")
    stays_text(f"SELECT '{MARKUP}'", ".pane pre")
    stays_text(MARKUP_TABLE, ".graph")
    visitor.open("health")
    stays_text("<script>alert(1)</script>")
    visitor.open("lineage", name="ads.summary", direction="downstream")
    visitor.root.locator("tr[aria-level='2']").press("Enter")
    stays_text("javascript:alert(1)")


def test_an_export_has_no_formula_and_opens_in_excel(visitor):
    visitor.open("columns", name=MARKUP_TABLE)
    assert [row["column"] for row in visitor.export()] == ["'=1+1", "<b>bold</b>"]

    visitor.open("lineage", name="数仓.酒店订单.金额")
    content = visitor.export_bytes()
    assert content.startswith(b"\xef\xbb\xbfdirection,")
    assert "数仓.酒店订单.金额".encode() in content


def test_the_page_writes_csv_as_the_commands_do(visitor):
    cells = ["=1", " +1", "a;@b", "a\r\n-b", "'=x", "＝1", 'say "a,b"', "\x00\x1b", "x" * 40_000]
    cells += [None, True, -3, 0.5, "酒店"]
    visitor.open("health")

    content = visitor.page.evaluate(
        """async (cells) => {
            const { csvText } = await import("./static/core/csv.js");
            const text = csvText({ a: (cell) => cell, b: () => 1 }, cells);
            return [...new TextEncoder().encode(text)];
        }""",
        cells,
    )

    assert bytes(content) == csv_bytes("ab", [(cell, 1) for cell in cells])


@pytest.mark.parametrize("view", ["lineage", "columns", "producers"])
def test_a_long_name_widens_nothing_in_a_dag_tab(visitor, view):
    visitor.page.set_viewport_size({"width": 1030, "height": 560})
    visitor.open(view, name=LONG_TABLE)
    visitor.sees("dw.s")

    assert visitor.root.locator("main").evaluate("main => main.scrollWidth") <= 1030


def test_it_follows_the_systems_theme(visitor):
    visitor.open("health")
    expect(visitor.root.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")

    visitor.page.emulate_media(color_scheme="dark")

    expect(visitor.root.locator("body")).to_have_css("background-color", "rgb(22, 29, 45)")
