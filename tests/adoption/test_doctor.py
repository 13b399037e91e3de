"""Each fault is made for real. Where it is cheap, the advice is followed, and the check passes."""

import json
import os
import socket
import sqlite3
import sys
from contextlib import closing

import pytest

from airflow_ctrip_lineage.cli.commands import COMMANDS
from airflow_ctrip_lineage.cli.doctor import site
from airflow_ctrip_lineage.cli.handlers import doctor as handler
from airflow_ctrip_lineage.model.facts import Upkeep
from airflow_ctrip_lineage.store import shelves
from airflow_ctrip_lineage.store.opening import open_store
from airflow_ctrip_lineage.store.protocol import Changes
from airflow_ctrip_lineage.store.sql.databases import Sqlite
from airflow_ctrip_lineage.store.sql.upgrade import upgrade
from airflow_ctrip_lineage.transport.spool import Spool
from airflow_ctrip_lineage.writer import rules, writer
from airflow_ctrip_lineage.writer.outgoing import outbox
from tests.warehouse import task

PREFIX = "AIRFLOW__CTRIP_LINEAGE__"
WITHOUT_AIRFLOW = [name for name in handler.CHECKS if name != "listener"]
LOAD = task("load", 1, "INSERT INTO t SELECT a FROM s")


@pytest.fixture
def url(home):
    return f"sqlite:///{home}/ctrip_lineage/lineage.db"


def test_a_sound_set_up_has_nothing_to_mend_and_is_left_as_it_was(doctor, ingest, home):
    ingest(task("ddl", 1, "CREATE TABLE s (a int)"))
    Spool(home / "ctrip_lineage/spool").add(json.dumps(LOAD).encode())
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    found = doctor(*WITHOUT_AIRFLOW)
    assert (found.code, found.troubles) == (0, {})
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before


def test_nothing_is_created(doctor, home):
    assert doctor(*WITHOUT_AIRFLOW).troubles == {"catalog": "warning"}
    assert [path.name for path in home.iterdir()] == ["airflow.cfg"]


def test_each_check_can_be_chosen():
    (command,) = (command for command in COMMANDS if command.name == "doctor")
    assert command.arguments[0].options["choices"] == tuple(handler.CHECKS)


def test_text_gives_the_remedy_under_the_fault(cli, doctor, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}SPOLL", "x")
    assert cli("doctor", "--only", "settings")[:2] == (
        1,
        f"settings    fault    {PREFIX}SPOLL is no setting\n"
        f"                     Rename it to {PREFIX}SPOOL.\n",
    )


class TestSettings:
    @pytest.mark.parametrize(
        ("wrong", "advice"),
        [
            ("[ctrip_lineage]\nevent_token = s3cr3t", "Rename it to events_token."),
            ("[ctrip-lineage]\nevents_token = s3cr3t", "Rename it to [ctrip_lineage]."),
            ("[ctrip_lineage]\nxyzzy = s3cr3t", "Remove it."),
            ("events_token = s3cr3t", "each line in a [section]"),
            ("[ctrip_lineage]\nsensitivity_file = absent.yaml", "Correct it"),
            ("[ctrip_lineage]\nname_mapping = {", "Correct it"),
        ],
    )
    def test_in_the_file(self, doctor, write, wrong, advice):
        write("airflow.cfg", wrong)
        found = doctor("settings")
        assert (found.code, found.troubles) == (1, {"settings": "fault"})
        assert advice in found.text
        write("airflow.cfg", "[DEFAULT]\nother = 1\n[ctrip_lineage]\nevents_token = s3cr3t")
        assert doctor("settings").troubles == {}

    @pytest.mark.parametrize(
        "name", ["AIRFLOW_CTRIP_LINEAGE_STORE", "AIRFLOW__CTRIP_LINAGE__STORE", f"{PREFIX}store"]
    )
    def test_a_misspelt_variable(self, doctor, monkeypatch, name):
        monkeypatch.setenv(name, "postgresql://u:s3cr3t@db/lineage")
        assert f"Rename it to {PREFIX}STORE." in doctor("settings").text

    def test_all_bad_values_are_told_and_the_other_checks_run(self, doctor, monkeypatch):
        for key in ("ENABLED", "HISTORY_DAYS", "REMOTE_FOLDERS"):
            monkeypatch.setenv(PREFIX + key, "soon")
        found = doctor("settings", "spool")
        assert [check["status"] for check in found.checks] == ["fault", "fault", "fault", "ok"]

    def test_an_unreadable_file_is_one_fault(self, doctor, write):
        write("airflow.cfg", "s3cr3t")
        assert doctor(*WITHOUT_AIRFLOW).troubles == {"settings": "fault"}

    def test_what_only_airflow_reads_and_what_is_not_there(self, doctor, write, home):
        folders = json.dumps({"/etl": str(home / "absent")})
        write(
            "airflow.cfg",
            f"[ctrip_lineage]\nevents_token_cmd = echo s3cr3t\nremote_folders = {folders}",
        )
        assert [check["status"] for check in doctor("settings").checks] == ["warning"] * 2
        (home / "airflow.cfg").unlink()
        assert "set AIRFLOW_HOME" in doctor("settings").text


class TestSpool:
    def test_under_a_file(self, doctor, write):
        blocker = write("ctrip_lineage", "")
        found = doctor("spool", "store")
        assert found.troubles == {"spool": "fault", "store": "fault"}
        blocker.unlink()
        assert doctor("spool", "store").troubles == {}

    def test_old_events(self, doctor, cli, home):
        spool = Spool(home / "ctrip_lineage/spool")
        spool.add(json.dumps(LOAD).encode())
        os.utime(spool.waiting()[0], (0, 0))
        found = doctor("spool")
        assert (found.code, found.troubles) == (0, {"spool": "warning"})
        assert cli(*found.advised_command).code == 0
        assert doctor("spool").troubles == {}

    def test_old_events_that_kafka_has_not_taken(self, doctor, home, monkeypatch):
        monkeypatch.setenv(f"{PREFIX}KAFKA_CONN_ID", "kafka")
        spool = Spool(home / "ctrip_lineage/spool")
        spool.add(json.dumps(LOAD).encode())
        os.utime(spool.waiting()[0], (0, 0))
        found = doctor("spool")
        assert (found.troubles, found.advised_command) == ({"spool": "fault"}, ["flush"])

    def test_events_of_another_user(self, doctor, home, monkeypatch):
        Spool(home / "ctrip_lineage/spool").add(json.dumps(LOAD).encode())
        monkeypatch.setattr(os, "access", lambda *_: False)  # no mode would keep root out
        assert "as the user that runs the tasks" in doctor("spool").text

    def test_an_event_that_was_too_large(self, doctor, home):
        spool = Spool(home / "ctrip_lineage/spool")
        spool.add(b"{}")
        spool.set_aside(*spool.waiting())
        assert doctor("spool").troubles == {"spool": "warning"}
        next(spool.folder.glob("*.oversized")).unlink()
        assert doctor("spool").troubles == {}


class TestStore:
    @pytest.mark.parametrize("scheme", ["postgresql", "ws"])
    @pytest.mark.parametrize(
        "listens", [False, pytest.param(True, marks=pytest.mark.servers)], ids=["dead", "silent"]
    )
    def test_a_server_that_is_away(self, doctor, monkeypatch, scheme, listens):
        with socket.socket() as reserved:
            reserved.bind(("127.0.0.1", 0))
            if listens:
                reserved.listen()
            url = f"{scheme}://etl:s3cr3t@127.0.0.1:{reserved.getsockname()[1]}/gremlin"
            monkeypatch.setenv(f"{PREFIX}STORE", url)
            found = doctor("schema", "hosts", timeout=1 if listens else 60)
        assert [check["status"] for check in found.checks] == ["fault", "skipped", "ok"]

    def test_a_file_that_is_no_database(self, doctor, write):
        write("ctrip_lineage/lineage.db", "not a database, though long enough to look like one" * 9)
        assert doctor("store").troubles == {"store": "fault"}

    def test_a_newer_one(self, doctor, cli, home):
        cli("init-store")
        with closing(sqlite3.connect(home / "ctrip_lineage/lineage.db")) as database, database:
            database.execute("UPDATE ctrip_lineage_version SET version_num = '9999'")
        found = doctor("schema")
        assert found.troubles == {"schema": "fault"}
        assert "Upgrade the package" in found.text

    def test_one_with_the_same_schema_and_newer_runs(self, doctor, ingest, monkeypatch):
        with monkeypatch.context() as newer:
            for module in (rules, writer):
                newer.setattr(module, "RESOLUTION_VERSION", 9999)
            ingest(LOAD)
            assert doctor("schema").troubles == {}
        found = doctor("schema")
        assert found.troubles == {"schema": "fault"}
        assert "Upgrade the package" in found.text

    def test_an_older_one(self, doctor, cli, url):
        database = Sqlite(url)
        upgrade(database, "0001")
        database.engine.dispose()
        found = doctor("catalog", "schema")
        assert [check["status"] for check in found.checks] == ["ok", "warning", "skipped"]
        assert cli(*found.advised_command).code == 0
        assert doctor("schema").troubles == {}

    def test_an_unfinished_import(self, doctor, url):
        with closing(open_store(url)) as store:
            store.apply(Changes(put=[shelves.UPKEEP.record(Upkeep(importing="checksum"), "")]))
        found = doctor("schema")
        assert (found.troubles, found.advised_command) == ({"schema": "fault"}, ["import"])

    def test_a_path_in_place_of_a_url(self, doctor, monkeypatch):
        monkeypatch.setenv(f"{PREFIX}STORE", "/data/lineage.db")
        found = doctor("store")
        assert found.troubles == {"store": "fault"}
        assert "sqlite:////path/lineage.db" in found.text

    def test_no_schema_until_ddl_is_scanned(self, doctor, cli, ingest, write):
        ingest(LOAD)
        assert doctor("catalog").troubles == {"catalog": "warning"}
        assert cli("scan", write("s.hql", "CREATE TABLE dw.s (a int)")).code == 0
        assert doctor("catalog").troubles == {}

    def test_dead_letters(self, doctor, cli, write):
        cli("ingest", write("events.jsonl", "{}"))
        assert doctor("writer").troubles == {"writer": "warning"}


def test_a_bad_transport(doctor, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}FORWARD_TO", '{"apiKey": "s3cr3t"}')
    assert doctor("forwarding").troubles == {"forwarding": "fault"}
    monkeypatch.setenv(f"{PREFIX}FORWARD_TO", '{"type": "console"}')
    assert doctor("forwarding").troubles == {}


def test_a_run_that_could_not_be_forwarded(doctor, ingest, url, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}FORWARD_TO", '{"type": "console"}')
    ingest(LOAD)
    with closing(open_store(url)) as store:
        outbox.postpone(store, next(store.shelved(shelves.FORWARDS.name)), "connection refused")
    found = doctor("forwarding")
    assert found.troubles == {"forwarding": "fault"}
    assert "connection refused" in found.text


def test_a_url_in_place_of_kafkas_connection(doctor, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}KAFKA_CONN_ID", "kafka://etl:s3cr3t@127.0.0.1:9092")
    found = doctor("writer")
    assert [check["status"] for check in found.checks] == ["fault", "ok", "skipped"]
    assert "airflow connections add" in found.text


def test_an_airflow_that_takes_too_long(doctor, monkeypatch):
    monkeypatch.setattr(site, "_TIMES_AS_LONG_FOR_AIRFLOW", 0.001)
    assert "Airflow does not load: no answer within" in doctor("listener", timeout=1).text


def test_several_hosts_and_nothing_shared(doctor, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", "CeleryExecutor")
    found = doctor("hosts")
    assert found.troubles == {"hosts": "fault"}
    assert found.checks[0]["remedy"].startswith("Set [ctrip_lineage] store to PostgreSQL")
    monkeypatch.setenv(f"{PREFIX}STORE", "postgresql://db.example.com/lineage")
    monkeypatch.setenv(f"{PREFIX}SPOOL", str(tmp_path_factory.mktemp("shared")))
    assert doctor("hosts").troubles == {}


def test_without_the_web_extra(doctor, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert doctor("web").troubles == {"web": "warning"}
    monkeypatch.setenv(f"{PREFIX}EVENTS_TOKEN", "s3cr3t")
    assert doctor("web").troubles == {"web": "fault"}


def test_a_check_that_breaks_hides_no_other(doctor, monkeypatch):
    monkeypatch.setitem(handler.CHECKS, "spool", lambda site: {}["s3cr3t"])
    assert [check["status"] for check in doctor("spool", "web").checks] == ["fault", "ok"]
