"""Inside a real API server, whose `base_url` has a path."""

import json
from contextlib import ExitStack, closing
from urllib.parse import urljoin

import httpx
import pytest

from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.transport.spool import Spool
from tests.servers.airflow_home import AIRFLOW_3
from tests.servers.api_server import ROLES, airflow_api_server
from tests.servers.serving import TOKEN, WITH_TOKEN
from tests.servers.site import wait_for
from tests.warehouse import task
from tests.web.browsing import OWN_PAGE, ask, every_route, names, secrets_seen
from tests.web.sample import QUESTIONS, SECRETS, fill

pytestmark = [
    pytest.mark.servers,
    pytest.mark.once,
    pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has no API server"),
]

TAG = {"name": "dw.orders.phone", "tag": "phone"}
CHANGES = [(method, path) for method, path in every_route() if method != "GET"]
READS = [path for method, path in every_route() if method == "GET"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("airflow")
    with closing(open_store(f"sqlite:///{folder}/ctrip_lineage/lineage.db")) as store:
        fill(store)
    with airflow_api_server(folder, WITH_TOKEN, path="/flow") as running:
        yield running


@pytest.fixture(scope="module")
def clients(server):
    """By user. They have the cookie that a browser has."""
    with ExitStack() as stack:

        def client(**options):
            made = httpx.Client(
                base_url=server.lineage_url, timeout=300, trust_env=False, **options
            )
            return stack.enter_context(made)

        known = {user: client(cookies={"_token": server.token(user)}) for user in ROLES}
        yield known | {None: client()}


def statuses(client, **options):
    return {route: client.request(*route, **options).status_code for route in every_route()}


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer made.up.token"}, {"Cookie": "_token=made.up.token"}]
)
def test_every_route_turns_a_stranger_away(clients, headers):
    found = statuses(clients[None], headers=OWN_PAGE | headers)
    assert found == dict.fromkeys(every_route(), 401)


def test_the_events_token_opens_nothing_else(clients):
    found = statuses(clients[None], headers={"Authorization": f"Bearer {TOKEN}"})
    opened = {path for (_, path), status in found.items() if status != 401}
    assert opened == {"api/v1/lineage", "api/v1/lineage/"}


def test_a_viewer_reads_everything(clients):
    for path in READS:
        question = QUESTIONS.get(path.removeprefix("api/v1/"), [{}])[0]
        assert clients["viewer"].get(path, params=question).status_code == 200, path
    session = ask(clients["viewer"], "session")
    assert (session["user"], session["may_write"], session["airflow"]) == ("viewer", False, True)


@pytest.mark.parametrize(("method", "path"), CHANGES)
def test_a_viewer_changes_nothing(clients, method, path):
    answer = clients["viewer"].request(method, path, params=TAG, json=TAG, headers=OWN_PAGE)
    assert answer.status_code == (401 if path.startswith("api/v1/lineage") else 403)


def test_an_account_that_may_not_use_airflow_reads_nothing(clients):
    assert {clients["newcomer"].get(path).status_code for path in READS} == {403}


def test_an_admin_changes_tags_but_not_from_another_site(clients, server):
    admin = clients["admin"]
    for headers in ({}, OWN_PAGE | {"Sec-Fetch-Site": "cross-site"}):
        assert admin.put("api/v1/tags", json=TAG, headers=headers).status_code == 403
    assert admin.put("api/v1/tags", json=TAG, headers=OWN_PAGE).json()["changed"]
    [tag] = ask(clients["viewer"], "table/tags", name="dw.booking.phone")["tags"]
    assert tag["user"] == "admin"
    bearer = {"Authorization": f"Bearer {server.token('admin')}"}
    assert clients[None].delete("api/v1/tags", params=TAG, headers=bearer).json()["changed"]


@pytest.mark.parametrize(
    ("user", "seen"),
    [
        ("outsider", set()),
        ("analyst", {"reporting"}),
        ("viewer", {"warehouse", "reporting", "file"}),
        ("admin", set(SECRETS)),
    ],
)
def test_sql_follows_the_permission_on_each_dag(clients, user, seen):
    assert secrets_seen(clients[user]).keys() == seen


def test_the_menu_and_the_tabs_lead_to_the_page(clients, server):
    viewer = clients["viewer"]
    plugins = viewer.get(f"{server.url}/api/v2/plugins").json()["plugins"]
    [views] = [plugin["external_views"] for plugin in plugins if plugin["name"] == "ctrip_lineage"]
    assert {view["destination"] for view in views} == {"nav", "dag", "task", "task_instance"}
    for link in {view[key] for view in views for key in ("href", "icon", "icon_dark_mode")}:
        assert link.startswith("/flow/ctrip-lineage/")
        answer = viewer.get(urljoin(server.url, link))
        assert answer.is_success and "frame-ancestors" in answer.headers["Content-Security-Policy"]
    assert viewer.get("openapi.json").json()["servers"] == [{"url": "/flow/ctrip-lineage"}]


@pytest.mark.parametrize("query", ["", "?dag=a%20b&task=c"])
def test_the_address_without_its_slash_leads_to_the_page(clients, server, query):
    page = server.lineage_url.rstrip("/")
    answer = clients["viewer"].get(page + query, follow_redirects=True)
    assert (answer.status_code, str(answer.url)) == (200, f"{page}/{query}")
    assert "static/main.js" in answer.text


def test_a_shared_link_tells_a_stranger_to_log_in(clients):
    answer = clients[None].get("", headers={"Accept": "text/html"})
    assert answer.status_code == 401
    assert "Log in to Airflow" in answer.text


def test_with_no_writer_the_page_still_shows_what_tasks_reported(clients, server):
    event = task("new.task", 19, "INSERT INTO dw.new SELECT x FROM dw.old")
    Spool(server.home.folder / "ctrip_lineage/spool").add(json.dumps(event).encode())
    viewer = clients["viewer"]
    wait_for(lambda: "being stored" not in str(ask(viewer, "status")["advice"]), "the writer")
    assert ask(viewer, "status")["advice"] is None
    assert names(ask(viewer, "tree", name="dw.new", direction="upstream")) == ["dw.old"]
