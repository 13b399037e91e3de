"""The tree table, its details and its graph, under `serve`."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from tests.page.browser import expect
from tests.page.warehouse import HUB_CONSUMERS

pytestmark = [pytest.mark.servers, pytest.mark.once]

MARTS = [f"mart.m{number:02}" for number in range(HUB_CONSUMERS)]


def test_a_row_has_its_task_engine_last_write_tags_and_heat(visitor):
    visitor.open("lineage", name="ods.orders", direction="downstream")

    assert_cells = expect(visitor.row("dwd.booking").get_by_role("gridcell")).to_have_text
    heat = re.compile(r"^[1-9]\d?$")
    assert_cells(
        [
            re.compile("^dwd.booking"),
            "warehouse.booking",
            "hive",
            re.compile("h ago"),
            "phone",
            heat,
        ]
    )


def test_selecting_a_column_shows_the_expression_the_evidence_and_the_sql(visitor):
    visitor.open("lineage", name="dwd.booking.amount", direction="upstream")
    visitor.select("ods.orders.nights")

    expect(visitor.details).to_contain_text("amount = price * nights")
    expect(visitor.details).to_contain_text("evidence: run")
    expect(visitor.details.locator("pre")).to_contain_text("INSERT OVERWRITE TABLE dwd.booking")
    expect(visitor.details.locator("mark")).to_have_text("nights")


def test_the_keyboard_alone_searches_opens_traces_and_reaches_the_task(visitor):
    visitor.open()
    visitor.press("/")
    # At once: key by key, the answer to "summary sh" could pass for the last one.
    visitor.page.keyboard.insert_text("summary share")
    expect(visitor.role("listbox").get_by_role("option")).to_have_count(1)
    visitor.press("ArrowDown")
    expect(visitor.search).to_have_attribute("aria-activedescendant", "result-0")
    visitor.press("Enter")
    expect(visitor.row("ads.summary.share").first).to_be_focused()

    visitor.press("ArrowDown", "ArrowRight")
    expect(visitor.row("tmp.stage.amount")).to_have_attribute("aria-level", "3")
    visitor.press("ArrowRight")
    expect(visitor.row("tmp.stage.amount")).to_be_focused()
    expect(visitor.row("tmp.stage.amount")).to_have_attribute("aria-selected", "true")
    expect(visitor.row("tmp.stage.amount")).to_have_css("outline-style", "solid")
    visitor.press("ArrowLeft", "ArrowLeft")
    expect(visitor.row("dws.city_sales.revenue")).to_have_attribute("aria-expanded", "false")

    visitor.press("Enter")
    expect(visitor.role("heading", "dws.city_sales.revenue").first).to_have_js_property(
        "tagName", "H1"
    )
    visitor.press("ArrowDown", "t")
    expect(visitor.role("heading", "warehouse.city_sales")).to_be_visible()


def test_a_cycle_is_marked_and_does_not_open(visitor):
    visitor.open("lineage", name="dw.ping", direction="upstream")
    visitor.role("button", "Open all").click()

    visitor.sees_tree("dw.ping", "dw.pong", "dw.ping")
    expect(visitor.row("dw.ping").last.get_by_text("cycle")).to_be_visible()
    assert visitor.row("dw.ping").last.get_attribute("aria-expanded") is None


def test_a_table_that_is_reached_twice_is_marked_where_it_is_further(visitor):
    visitor.open("lineage", name="ads.summary", direction="upstream")
    for name in ("dws.member_spend", "dws.city_sales", "tmp.stage"):
        visitor.unfold(name)

    expect(visitor.row("dwd.booking")).to_have_count(2)
    expect(visitor.row("dwd.booking").last.get_by_text("repeat")).to_be_hidden()
    expect(visitor.row("dwd.booking").first.get_by_text("repeat")).to_be_visible()


def test_filters_see_through_temporary_tables_and_hide_ad_hoc_edges(visitor):
    visitor.open("lineage", name="dwd.booking", direction="downstream")
    expect(visitor.row("lab.copy")).to_contain_text("ad hoc")
    expect(visitor.row("tmp.stage")).to_contain_text("temporary")

    visitor.role("checkbox", "Temporary").click()
    expect(visitor.row("dws.city_sales")).to_contain_text("via temporary")
    expect(visitor.role("checkbox", "Temporary")).to_be_focused()
    visitor.role("checkbox", "Ad hoc").click()

    visitor.sees_tree("dwd.booking", "dws.city_sales", "dws.member_spend")
    visitor.sees("1 ad hoc")


def test_indirect_edges_show_on_request(visitor):
    visitor.open("lineage", name="ods.orders.status", direction="downstream")
    visitor.sees("Hidden by the filters: 1 indirect")

    visitor.role("checkbox", "Indirect").click()

    expect(visitor.row("dwd.booking")).to_contain_text("indirect")


def test_as_of_gives_the_edges_and_the_sql_of_that_date_and_says_so(visitor):
    today = datetime.now(timezone.utc).date()
    past = str(today - timedelta(days=8))
    visitor.open("lineage", name="dwd.booking.amount", direction="upstream")

    visitor.root.get_by_label("As of").fill(past)

    visitor.sees(f"These are the edges of {past} 00:00 UTC")
    visitor.sees_tree("dwd.booking.amount", "ods.orders.price")
    visitor.select("ods.orders.price")
    expect(visitor.details.locator("pre")).to_contain_text("phone, price FROM")
    assert [row["expression"] for row in visitor.export("Export all levels")] == ["price"]

    visitor.root.get_by_label("As of").fill(str(today - timedelta(days=25)))
    visitor.sees("No edge is known of that time")

    visitor.role("link", "Back to now").click()
    visitor.sees_tree("dwd.booking.amount", "ods.orders.nights", "ods.orders.price")


@pytest.mark.parametrize(("status", "outcome"), [(200, "phone"), (503, "unknown")])
def test_tags_that_are_not_known_yet_never_look_like_none(visitor, status, outcome):
    def cut_short(route):
        items = [one | {"tags": [], "partial": True} for one in route.fetch().json()["items"]]
        route.fulfill(json={"items": items})

    visitor.expected_refusals, held = {status}, []
    exact = re.compile(r"/badges\?name=")
    visitor.page.route(re.compile(r"/badges\?quick="), cut_short)
    visitor.page.route(exact, lambda route: held.append(route))
    with visitor.page.expect_request(exact):
        visitor.open("lineage", name="ods.orders", direction="downstream")
    *_, tags, heat = visitor.row("dwd.booking").get_by_role("gridcell").all()
    expect(tags).to_have_text("…")
    expect(heat).to_have_text(re.compile(r"^\d+…$"))

    def answer(route):
        route.continue_() if status == 200 else route.fulfill(status=status, json={})

    visitor.page.route(exact, answer)
    for route in held:
        answer(route)

    expect(tags).to_have_text(outcome)


def test_a_wide_level_says_that_it_is_a_part_and_exports_whole(visitor):
    visitor.open("lineage", name="dim.calendar", direction="downstream")
    visitor.sees(f"Showing 50 of {HUB_CONSUMERS}")
    expect(visitor.row("dim.calendar")).to_contain_text(f"50 of {HUB_CONSUMERS}")
    assert [row["name"] for row in visitor.export()] == MARTS

    visitor.row("dim.calendar").press("End")
    visitor.press("Enter")
    visitor.sees_tree("dim.calendar", *MARTS)
    expect(visitor.row("mart.m50")).to_be_focused()
    expect(visitor.row("dim.calendar")).not_to_contain_text(f"of {HUB_CONSUMERS}")

    visitor.role("searchbox", "Filter").fill("m57")
    visitor.sees_tree("dim.calendar", "mart.m57")


def test_the_export_of_all_levels_needs_no_open_row(visitor):
    visitor.open("lineage", name="dws.city_sales.revenue", direction="upstream")

    rows = visitor.export("Export all levels")

    assert sorted((row["depth"], row["source"], row["expression"]) for row in rows) == [
        ("1", "tmp.stage.amount", "sum(amount)"),
        ("2", "dwd.booking.amount", "amount"),
        ("3", "ods.orders.nights", "price * nights"),
        ("3", "ods.orders.price", "price * nights"),
    ]


def test_the_panes_give_their_room_to_the_tree(visitor):
    visitor.open("lineage", name="dim.calendar", direction="downstream")
    expect(visitor.row("mart.m18")).not_to_be_in_viewport()

    visitor.role("button", "Graph and details").click()

    expect(visitor.row("mart.m18")).to_be_in_viewport()


def test_the_graph_folds_a_fan_out(visitor):
    visitor.open("lineage", name="dim.calendar")
    expect(visitor.graph.get_by_role("link")).to_have_text(["dim.calendar", *MARTS[:4]])

    visitor.role("button", f"+ {HUB_CONSUMERS - 4} more").click()

    expect(visitor.role("button", f"+ {HUB_CONSUMERS - 24} more")).to_be_focused()
    expect(visitor.graph.locator("path")).to_have_count(24)


def test_the_graph_highlights_the_path_of_one_column(visitor):
    visitor.open("lineage", name="dwd.booking")
    visitor.graph.get_by_role("combobox").select_option("phone")

    on_path = visitor.graph.locator(".box.on-path a:first-child")
    expect(on_path).to_have_text(["ods.orders", "dwd.booking", "dws.member_spend"])
    expect(visitor.graph.locator(".box:not(.on-path)")).to_contain_text(["tmp.stage"])


def test_indirect_edges_do_not_crowd_a_columns_path_out_of_the_graph(visitor):
    visitor.open("lineage", name="dw.keys.id", indirect="yes")

    expect(visitor.graph.locator(".box.on-path a:first-child")).to_have_text(["dw.keys", "dw.z"])


def test_a_shared_link_has_the_open_rows_the_selection_and_the_filters(visitor):
    visitor.open("lineage", name="ads.summary.share", direction="upstream", temporary="no")
    visitor.unfold("dws.city_sales.revenue")
    visitor.unfold("dwd.booking.amount")
    visitor.select("ods.orders.price")
    link = visitor.copy("Copy link")

    visitor.page.goto("about:blank")
    visitor.page.goto(link)

    expect(visitor.row("ods.orders.price")).to_have_attribute("aria-selected", "true")
    expect(visitor.row("ods.orders.price")).to_have_attribute("aria-level", "4")
    expect(visitor.details).to_contain_text("price * nights")


def test_back_returns_to_the_tree_as_it_was_left(visitor):
    visitor.open("lineage", name="ads.summary", direction="upstream")
    visitor.unfold("dws.city_sales")
    visitor.row("tmp.stage").get_by_role("link").click()
    expect(visitor.role("heading", "warehouse.city_sales")).to_be_visible()

    visitor.page.go_back()
    visitor.sees_tree("ads.summary", "dws.city_sales", "tmp.stage", "dws.member_spend")
    visitor.page.go_forward()
    expect(visitor.role("heading", "warehouse.city_sales")).to_be_visible()


def test_a_level_that_fails_can_be_tried_again(visitor):
    visitor.expected_refusals = {503}
    visitor.open("lineage", name="ads.summary", direction="upstream")
    level = re.compile(r"/tree\?.*city_sales.*limit=50")
    visitor.page.route(level, lambda route: route.fulfill(status=503, json={"detail": "busy"}))
    visitor.unfold("dws.city_sales")
    expect(visitor.role("treegrid")).to_contain_text("busy")

    visitor.page.unroute(level)
    visitor.role("treegrid").get_by_role("button", name="Try again").click()

    expect(visitor.row("tmp.stage")).to_be_visible()
