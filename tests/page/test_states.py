"""What the page says when there is nothing to show, or no answer."""

import pytest

from tests.page.browser import expect
from tests.page.visitor import visiting
from tests.servers.airflow_home import AirflowHome
from tests.servers.serving import serving

pytestmark = [pytest.mark.servers, pytest.mark.once]

TOKEN = "0123-token-of-the-page-tests"


@pytest.fixture(scope="module")
def new_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new-site")
    home = AirflowHome(folder, folder / "dags")
    with serving(home, AIRFLOW__CTRIP_LINEAGE__API_TOKEN=TOKEN) as server:
        yield server


@pytest.fixture
def newcomer(browser, new_site):
    with visiting(browser, new_site.url) as visitor:
        visitor.expected_refusals = {401, 404}
        visitor.open()
        yield visitor


def give_token(visitor, token):
    visitor.root.get_by_label("Token").fill(token)
    visitor.press("Enter")


def test_the_token_is_asked_for_once(newcomer):
    give_token(newcomer, "wrong")
    expect(newcomer.role("alert")).to_contain_text("token")

    give_token(newcomer, TOKEN)
    newcomer.sees("There is no lineage yet")

    newcomer.page.reload()
    newcomer.sees("There is no lineage yet")


def test_with_an_empty_store_each_view_says_what_to_do(newcomer):
    give_token(newcomer, TOKEN)
    newcomer.sees("ctrip-lineage scan")
    advice = {
        "Findings": "Look again after new tasks have run",
        "Sensitive": "ctrip-lineage tag set NAME TAG",
        "Hot": "Let a DAG run",
        "Unused": "Choose fewer days",
        "Late": "Choose a longer time",
        "Health": "Everything was understood",
    }
    for section, text in advice.items():
        newcomer.follow(section, text)
    newcomer.open("task", dag="new", task="load")
    newcomer.sees("There is no lineage of new.load")
    newcomer.sees("scan")


def test_each_view_of_an_untouched_table_says_what_to_do(visitor):
    visitor.open("lineage", name="dw.lonely")
    visitor.sees("run or scan that job")
    advice = {
        "Producers": "let it run once",
        "Consumers": "lineage hook",
        "Partitions": "once a run has written them",
        "Runs": "Let one of its tasks run",
        "Loads": "Choose a longer time",
        "Changes": "Pick an earlier date",
        "Tags": "Set one above",
    }
    for tab, text in advice.items():
        visitor.follow(tab, text)
        assert visitor.export() == []


@pytest.mark.parametrize(
    ("status", "body", "text"),
    [
        (503, {"detail": "the store is locked"}, "not availableThe store is locked."),
        (401, {"detail": "expired", "login": "airflow"}, "Your Airflow login may have expired"),
        (0, None, "The server does not answer"),
    ],
)
def test_a_failure_names_its_cause_and_can_be_tried_again(visitor, status, body, text):
    visitor.expected_refusals = {status}
    visitor.page.route(
        "**/api/v1/status",
        lambda route: route.fulfill(status=status, json=body) if status else route.abort(),
    )
    visitor.open("health")
    expect(visitor.role("alert")).to_contain_text(text)

    visitor.page.unroute("**/api/v1/status")
    visitor.role("button", "Try again").click()

    visitor.sees("Dead letters")


def test_a_view_that_waits_for_events_fills_when_they_are_stored(visitor):
    visitor.expected_refusals = {404}
    waiting = {"backlog": 3, "kafka": None, "advice": "3 events are waiting"}
    page = visitor.page
    page.route("**/api/v1/status*", lambda route: route.fulfill(json=waiting))
    page.route("**/api/v1/tasks?*", lambda route: route.fulfill(status=404, json={"detail": "no"}))
    visitor.open("dag", dag="warehouse")
    visitor.sees("3 events are waiting")

    page.unroute("**/api/v1/tasks?*")
    waiting.update(backlog=0, advice=None)

    expect(visitor.role("table", "Tasks")).to_contain_text("dwd.booking")


def test_a_link_to_no_view_leads_back(visitor):
    visitor.open("constructor")

    visitor.role("link", "Browse the tables").click()

    visitor.sees("dw.ping")
